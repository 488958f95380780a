// Package trace reads the CSV file of `headroom replay`: one pod a row, with the columns start and end.
package trace

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/headroom-operator/headroom/pipeline"
)

const (
	// maxBytes bounds a file, before and after it is unpacked.
	maxBytes    = 256 << 20
	maxRows     = 3_000_000
	maxColumns  = 16_384 // As in a spreadsheet.
	maxRowBytes = 1 << 20
	// maxDays bounds the time from the first start to the last, since a replay decides every few minutes of it.
	maxDays = 2000
)

var errTooLarge = fmt.Errorf("it is larger than %d MiB, which is the limit: keep only the columns start and end, or fewer weeks", maxBytes>>20)

// Trace is what was read.
type Trace struct {
	// Pods are in the order of the file. There is at least one.
	Pods []pipeline.Lifetime
	// First and Last are the earliest and the latest start.
	First, Last int64
	// Notes say what was assumed.
	Notes []string
}

// Read reads a file, or stdin if the path is "-".
func Read(path string, stdin io.Reader) (t *Trace, err error) {
	if path == "-" {
		path = "standard input"
		t, err = decode(stdin)
	} else {
		file, openErr := os.Open(path)
		if openErr != nil {
			return nil, openErr
		}
		defer file.Close()
		t, err = unpack(file)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

func unpack(file *os.File) (*Trace, error) {
	if info, err := file.Stat(); err == nil && info.Size() > maxBytes {
		return nil, errTooLarge
	}
	if !strings.EqualFold(filepath.Ext(file.Name()), ".gz") {
		return decode(file)
	}
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		return nil, fmt.Errorf("its name ends in .gz, but it cannot be unpacked (%w): rename it if it is plain text", err)
	}
	return decode(unpacked)
}

// decode never holds more than a row of the text, since a small file can unpack to a large one.
func decode(in io.Reader) (*Trace, error) {
	decoded := transform.NewReader(&bounded{Reader: in}, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	text := bufio.NewReaderSize(&lineFeeds{Reader: decoded}, maxHeaderBytes)
	top, err := text.Peek(maxHeaderBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	h, err := findHeader(top)
	if err != nil {
		return nil, err
	}
	_, _ = text.Discard(h.offset) // That much is buffered.
	return h.readRows(text)
}

// bounded fails after maxBytes.
type bounded struct {
	io.Reader
	read int
}

func (b *bounded) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if b.read += n; b.read > maxBytes {
		return 0, errTooLarge
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("it cannot be read to its end: %w", err)
	}
	return n, err
}

// lineFeeds ends every line in LF. encoding/csv does not end one at a lone CR, which Excel's Macintosh format has.
type lineFeeds struct {
	io.Reader
	afterCR bool
}

func (l *lineFeeds) Read(p []byte) (int, error) {
	n, err := l.Reader.Read(p)
	kept := p[:0]
	for _, c := range p[:n] {
		if c == '\r' {
			kept = append(kept, '\n')
		} else if c != '\n' || !l.afterCR {
			kept = append(kept, c)
		}
		l.afterCR = c == '\r'
	}
	return len(kept), err
}
