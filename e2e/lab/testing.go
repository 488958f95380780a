package lab

import "testing"

// StartFor brings up a lab that ends with the test.
func StartFor(t *testing.T, options Options) *Lab {
	t.Helper()
	options.Logf = t.Logf
	l, err := Start(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Finish(t.Failed()) })
	return l
}

// Finish is Close, except that after a failure it keeps the logs and says where.
func (l *Lab) Finish(failed bool) {
	if !failed {
		l.Close()
		return
	}
	l.Stop()
	l.options.Logf("the lab's logs are in %s", l.Dir)
}
