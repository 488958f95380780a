// Package tools provides the pinned programs that the lab and the Makefile run.
// A program comes from a directory in HEADROOM_LAB_BIN, else from conda-forge
// where micromamba is installed, else it is built from one of the Go modules in
// the folders beside this file. Installs are cached under the user's cache
// directory, and any number of processes may ask for the same one at once.
package tools

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// BinEnv lists directories, separated as in PATH, that are searched first.
	BinEnv = "HEADROOM_LAB_BIN"
	// FromSourceEnv, when not empty, builds from source even where micromamba is installed.
	FromSourceEnv = "HEADROOM_LAB_FROM_SOURCE"
)

// ErrUnavailable says that this machine has no way to get a tool.
var ErrUnavailable = errors.New("has no build from source")

// Logf receives progress lines. Nothing is logged for a tool that is cached.
type Logf func(format string, args ...any)

// Path returns the executable of the named tool, installing it if need be.
func Path(ctx context.Context, name string, logf Logf) (string, error) {
	t, known := catalog[name]
	if !known {
		return "", fmt.Errorf("unknown tool %q: choose from %s", name, strings.Join(slices.Sorted(maps.Keys(catalog)), ", "))
	}
	if path, ok := supplied(name); ok {
		return path, nil
	}
	buildable := t.source != goPackage{}
	preferSource := buildable && os.Getenv(FromSourceEnv) != ""
	if t.conda != (condaPackage{}) && hasMicromamba() && !preferSource {
		path, err := t.conda.install(ctx, name, logf)
		if err == nil || !buildable || ctx.Err() != nil {
			return path, err
		}
		logf("%v; falling back to a build from source", err)
	}
	if !buildable {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
		return "", fmt.Errorf("%s %w: put it on the PATH, or in a directory named in %s", name, ErrUnavailable, BinEnv)
	}
	return t.source.build(ctx, name, logf)
}

func supplied(name string) (string, bool) {
	for _, dir := range filepath.SplitList(os.Getenv(BinEnv)) {
		path, err := filepath.Abs(filepath.Join(dir, name))
		if err != nil {
			continue
		}
		if _, err := exec.LookPath(path); err == nil {
			return path, true
		}
	}
	return "", false
}
