package options

import (
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

// DefaultNamespace is where the install puts Headroom.
const DefaultNamespace = "headroom-system"

// Run is everything that `headroom run` takes.
type Run struct {
	Behaviour

	Kubeconfig, Context string
	Namespace           string
	QPS                 float32
	Burst               int

	LeaderElect                               bool
	LeaseDuration, RenewDeadline, RetryPeriod time.Duration

	HTTPAddress string
	Profiling   bool
	LogFormat   string
	Verbosity   int
}

// AddFlags adds the operator's flags, those of its behaviour included.
func (r *Run) AddFlags(f *pflag.FlagSet) {
	r.Behaviour.AddFlags(f)
	f.StringVar(&r.Kubeconfig, "kubeconfig", "", "Kubeconfig of the cluster to keep room in (default $KUBECONFIG, ~/.kube/config, else the cluster that Headroom runs in)")
	f.StringVar(&r.Context, "context", "", "Context of that kubeconfig")
	f.StringVar(&r.Namespace, "namespace", ownNamespace(), "Headroom's own namespace, for its lease and placeholders")
	f.Float32Var(&r.QPS, "kube-client-qps", 500, "Most requests a second, per kind of client")
	f.IntVar(&r.Burst, "kube-client-burst", 1000, "Most requests in a burst, per kind of client")

	f.BoolVar(&r.LeaderElect, "leader-elect", true, "Act only while holding the lease, so that several replicas can run")
	f.DurationVar(&r.LeaseDuration, "leader-elect-lease-duration", 15*time.Second, "How long a standby waits for a silent leader")
	f.DurationVar(&r.RenewDeadline, "leader-elect-renew-deadline", 10*time.Second, "How long a leader goes on without renewing its lease")
	f.DurationVar(&r.RetryPeriod, "leader-elect-retry-period", 2*time.Second, "How often the lease is renewed or tried for")

	f.StringVar(&r.HTTPAddress, "http-address", ":8080", "Where to serve /healthz, /readyz and /metrics; empty for nowhere")
	f.BoolVar(&r.Profiling, "profiling", false, "Serve /debug/pprof/ there too")
	f.StringVar(&r.LogFormat, "log-format", "text", "text or json")
	f.IntVarP(&r.Verbosity, "v", "v", 0, "How much to log; 1 adds retries, 6 and up API calls")
}

func ownNamespace() string {
	if name, err := os.ReadFile("/var/run/secrets/kubernetes.io/serviceaccount/namespace"); err == nil {
		return strings.TrimSpace(string(name))
	}
	return DefaultNamespace
}
