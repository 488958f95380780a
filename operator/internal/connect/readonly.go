package connect

import (
	"fmt"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ReadOnly refuses every request that could store something. It backs up the
// promise of the commands that only look, whatever a provider comes to do.
func ReadOnly(next http.RoundTripper) http.RoundTripper { return readOnly{next} }

type readOnly struct{ next http.RoundTripper }

func (t readOnly) RoundTrip(r *http.Request) (*http.Response, error) {
	asks := r.URL.Query().Get("dryRun") == metav1.DryRunAll || strings.Contains(r.URL.Path, "/apis/authorization.k8s.io/")
	if r.Method == http.MethodGet || r.Method == http.MethodPost && asks {
		return t.next.RoundTrip(r)
	}
	if r.Body != nil {
		_ = r.Body.Close()
	}
	return nil, fmt.Errorf("this command only reads, and will not %s %s", r.Method, r.URL.Path)
}
