package suite

import (
	"os"
	"testing"

	"github.com/headroom-operator/headroom/e2e/lab"
)

// NeedsAutoscaler skips the test unless there is a Cluster Autoscaler to run.
// Call it first, so that a skipped test sets nothing up.
func NeedsAutoscaler(t *testing.T) {
	t.Helper()
	if os.Getenv(lab.AutoscalerEnv) == "" {
		t.Skipf("set %s to a Cluster Autoscaler binary", lab.AutoscalerEnv)
	}
}

// StartAutoscaler runs a real Cluster Autoscaler with extra flags until the test
// ends, or skips the test if there is none. It acts on every node group, so the
// test must be exclusive.
func (f *Fixture) StartAutoscaler(flags ...string) *lab.Autoscaler {
	f.T.Helper()
	NeedsAutoscaler(f.T)
	if !f.exclusive {
		f.T.Fatal("only a test that begins with Exclusive may start an autoscaler")
	}
	autoscaler, err := f.Lab.StartAutoscaler(f.T.Context(), flags...)
	f.Check(err)
	f.T.Cleanup(func() {
		if autoscaler.Exited() || f.T.Failed() {
			f.T.Logf("the end of Cluster Autoscaler's log:\n%s", autoscaler.Tail(30))
		}
		autoscaler.Kill()
	})
	return autoscaler
}
