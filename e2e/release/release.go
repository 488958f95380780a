// Package release knows which commits of Headroom were released, and what each
// of them promised. It describes a version's interface from the outside, and
// compares that with the baselines in testdata. The checks that need a cluster
// are in package suite, and docs/compatibility.md describes them all.
package release

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/headroom-operator/headroom/e2e/repo"
	"github.com/headroom-operator/headroom/e2e/tools"
)

// commits lists the releases, oldest first. After adding one, run `make record-release`.
var commits = []string{
	"c9330a6c6a0a12935ee6a76f2993bf4eab5fdf54",
}

var record = flag.Bool("record", false, "write the baselines that a release does not have yet")

// A Release is a released commit, in a test.
type Release struct {
	t      *testing.T
	commit string
}

// Each runs a subtest for every release.
func Each(t *testing.T, test func(*testing.T, Release)) {
	for _, commit := range commits {
		t.Run(commit[:7], func(t *testing.T) { test(t, Release{t, commit}) })
	}
}

// Oldest returns the commit of the first release.
func Oldest() string { return commits[0] }

// Checkout returns the directory of the release's files and the path of its
// binary. It skips the test in a checkout without git history.
func (r Release) Checkout() (dir, binary string) {
	r.t.Helper()
	dir, err := tools.Checkout(r.t.Context(), r.commit, r.t.Logf)
	if errors.Is(err, tools.ErrNoHistory) {
		r.t.Skipf("this test needs the release itself, but %v", err)
	}
	r.check(err)
	return dir, filepath.Join(dir, "bin", "headroom")
}

// Baseline returns the text of one of the release's baselines.
func (r Release) Baseline(name string) string {
	r.t.Helper()
	text, err := os.ReadFile(r.path(name))
	if err != nil {
		r.t.Fatalf("%v; for a new release, run `make record-release`", err)
	}
	return string(text)
}

// Record writes a baseline if the tests run with -record. It never replaces one, since a release does not change.
func (r Release) Record(name, text string) {
	r.t.Helper()
	path := r.path(name)
	if _, err := os.Stat(path); *record && errors.Is(err, os.ErrNotExist) {
		r.check(os.MkdirAll(filepath.Dir(path), 0o755))
		r.check(os.WriteFile(path, []byte(text), 0o644))
	}
}

func (r Release) path(name string) string {
	r.t.Helper()
	path, err := repo.Path("e2e/release/testdata/" + r.commit[:7] + "/" + name)
	r.check(err)
	return path
}

func (r Release) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}
