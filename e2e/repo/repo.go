// Package repo finds files in the Headroom checkout, whichever of its folders
// a test or command was started in.
package repo

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Path returns the absolute form of a slash-separated path that is relative to
// the top of the checkout.
func Path(relative string) (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", fmt.Errorf("find the checkout: %w", err)
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "e2e", "go.mod")); err == nil {
			return filepath.Join(dir, filepath.FromSlash(relative)), nil
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", errors.New("the working directory is not inside a Headroom checkout")
		}
		dir = parent
	}
}

// Read returns the text of a file, given as for Path.
func Read(relative string) (string, error) {
	path, err := Path(relative)
	if err != nil {
		return "", err
	}
	text, err := os.ReadFile(path)
	return string(text), err
}
