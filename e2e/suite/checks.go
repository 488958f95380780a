package suite

import (
	"context"
	"strings"

	"github.com/headroom-operator/headroom/e2e/lab"
)

// Check ends the test if there is an error.
func (f *Fixture) Check(err error) {
	f.T.Helper()
	if err != nil {
		f.T.Fatal(err)
	}
}

// Eventually waits until check returns nil. Its error should say what is so
// and what was wanted, since the last one is the test's failure message.
func (f *Fixture) Eventually(check func(context.Context) error) {
	f.T.Helper()
	ctx, cancel := context.WithTimeout(f.T.Context(), patience)
	defer cancel()
	f.Check(lab.Await(ctx, func(ctx context.Context) error {
		if !f.exclusive && f.Operator != nil && f.Operator.Exited() {
			cancel()
		}
		return check(ctx)
	}))
}

// WantMentions checks that a message has each of some words in it.
func (f *Fixture) WantMentions(message string, words ...string) {
	f.T.Helper()
	for _, word := range words {
		if !strings.Contains(message, word) {
			f.T.Errorf("%q does not mention %q", message, word)
		}
	}
}
