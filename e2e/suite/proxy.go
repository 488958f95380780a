package suite

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/headroom-operator/headroom/e2e/lab/proxy"
)

// proxyFor starts a proxy, and returns it with a copy of the kubeconfig that leads through it.
func (f *Fixture) proxyFor(kubeconfig string) (_ *proxy.Proxy, through string) {
	f.T.Helper()
	through = filepath.Join(f.T.TempDir(), "kubeconfig")
	p, err := proxy.Start(kubeconfig, through)
	f.Check(err)
	f.T.Cleanup(p.Close)
	return p, through
}

// awaitStopped waits until a rule has stopped a request.
func awaitStopped(f *Fixture, rule *proxy.Rule) {
	f.T.Helper()
	f.Eventually(func(context.Context) error {
		if !rule.Hit() {
			return errors.New("the request has not been made")
		}
		return nil
	})
}
