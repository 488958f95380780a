package lab

import (
	"context"
	"fmt"
	"net/http"
	"os"

	"github.com/headroom-operator/headroom/e2e/process"
)

// AutoscalerEnv names a Cluster Autoscaler binary that has the clusterapi provider.
const AutoscalerEnv = "CA_BIN"

// An Autoscaler is a real Cluster Autoscaler, with an administrator's rights.
type Autoscaler struct {
	*process.Process
	// URL is where its health and metrics endpoints are.
	URL string
}

// StartAutoscaler runs Cluster Autoscaler on every node group of the lab, with
// its waits cut to seconds. The flags come last, so they override the lab's own.
func (l *Lab) StartAutoscaler(ctx context.Context, flags ...string) (*Autoscaler, error) {
	binary := os.Getenv(AutoscalerEnv)
	if binary == "" {
		return nil, fmt.Errorf("set %s to a Cluster Autoscaler binary", AutoscalerEnv)
	}
	port, err := l.Port(ctx)
	if err != nil {
		return nil, err
	}
	args := []string{
		"--cloud-provider=clusterapi",
		"--kubeconfig=" + l.Kubeconfig,
		"--cloud-config=" + l.Management.Kubeconfig,
		"--address=" + port.Address(),
		"--leader-elect=false",
		"--scan-interval=1s",
		"--kube-client-qps=500",
		"--kube-client-burst=1000",
		"--scale-down-unneeded-time=2s",
		"--scale-down-delay-after-add=0s",
		"--scale-down-delay-after-failure=1s",
		"--unremovable-node-recheck-timeout=1s",
		"--node-delete-delay-after-taint=1s",
		"--v=2",
	}
	started, err := l.Spawn(process.Command{Path: binary, Args: append(args, flags...), LogFile: l.path("cluster-autoscaler-" + port.String() + ".log")})
	if err != nil {
		return nil, err
	}
	a := &Autoscaler{Process: started, URL: "http://" + port.Address()}
	if err := a.WaitReady(ctx, http.DefaultClient, a.URL+"/health-check"); err != nil {
		a.Kill()
		return nil, err
	}
	return a, nil
}
