// Package manifest reads files as kubectl does, and turns them into the objects
// that the API server would store, as far as a plan depends on that.
package manifest

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/providers"
)

// maxMessage cuts off an error, in which a parser may quote any amount of the input.
const maxMessage = 2000

// Source says what to read.
type Source struct {
	// Paths are files, directories, or "-" for Stdin.
	Paths     []string
	Recursive bool
	Stdin     io.Reader
	// Namespace is for objects that name none. With Enforce, none may name another.
	Namespace string
	Enforce   bool
}

// Set is what was read.
type Set struct {
	Objects []metav1.Object
	// Custom holds the objects of other projects' kinds, among which a provider may know node groups.
	Custom []providers.Manifest
	// Skipped names the objects of built-in kinds that have no part in a plan, as kind/name.
	Skipped []string
}

type reader struct {
	Source
	Set
	read budget
	// index has the place in Objects by kind, namespace and name: as with kubectl apply, the last one wins.
	index map[[3]string]int
}

// Read reads all of the source, or fails with the file and the document that is wrong.
func Read(source Source) (*Set, error) {
	r := &reader{Source: source, index: map[[3]string]int{}}
	for _, path := range source.Paths {
		if err := r.path(path); err != nil {
			return nil, err
		}
	}
	if len(r.Objects)+len(r.Custom)+len(r.Skipped) == 0 {
		return nil, fmt.Errorf("no objects in %s (of a directory, only .json, .yaml and .yml files are read)", strings.Join(source.Paths, ", "))
	}
	return &r.Set, nil
}

func (r *reader) path(root string) error {
	if root == "-" {
		return r.stream("standard input", r.Stdin)
	}
	if strings.HasPrefix(root, "http://") || strings.HasPrefix(root, "https://") {
		return fmt.Errorf("%s: URLs are not read: download it, or pipe it to -f -", root)
	}
	info, err := os.Stat(root)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return r.file(root)
	}
	return fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", root, err)
		case entry.IsDir() && path != "." && !r.Recursive:
			return fs.SkipDir
		case entry.IsDir() || !slices.Contains([]string{".json", ".yaml", ".yml"}, strings.ToLower(filepath.Ext(path))):
			return nil
		default:
			return r.file(filepath.Join(root, path))
		}
	})
}

func (r *reader) file(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return r.stream(path, file)
}

func (r *reader) stream(name string, in io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(in, int64(maxBytes-r.read.bytes)+1))
	if err != nil {
		return fmt.Errorf("read %s: %w", name, err)
	}
	if err := r.read.add(size{bytes: len(data)}); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if data, err = plainText(data); err != nil {
		return fmt.Errorf("read %s: %w", name, err)
	}
	if err := r.read.add(size{values: sizeOf(data).values}); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	n := 0
	for d, err := range documents(data) {
		if n++; err == nil {
			err = r.document(d)
		}
		if err != nil {
			return fmt.Errorf("%s, document %d: %.*s", name, n, maxMessage, err.Error())
		}
	}
	return nil
}

// plainText returns UTF-8 without a byte order mark, whose lines end in LF. It copies only what it has to change.
func plainText(data []byte) (_ []byte, err error) {
	if !utf8.Valid(data) {
		if data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data); err != nil {
			return nil, err
		}
	}
	// A lone CR ends a line in YAML too, and a "---" may follow it.
	if data = bytes.TrimPrefix(data, []byte("\ufeff")); bytes.ContainsRune(data, '\r') {
		data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	return data, nil
}
