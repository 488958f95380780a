// Package lab runs a real Kubernetes control plane as child processes: etcd,
// the API server, the scheduler, the controller manager and Cluster API's
// manager. Only machines and their kubelets are simulated, by package sim. On
// top of that it builds node groups, installs Headroom's manifests and runs the
// built operator under the rights that they grant. Several labs can run at once.
package lab

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/headroom-operator/headroom/e2e/lab/sim"
	"github.com/headroom-operator/headroom/e2e/process"
	"github.com/headroom-operator/headroom/e2e/tools"
)

// Options chooses the parts of a lab. The zero value is etcd and an API server.
type Options struct {
	Scheduler bool
	// Controllers runs kube-controller-manager.
	Controllers bool
	// Kubelet runs the pods that are bound to simulated nodes.
	Kubelet bool
	// ClusterAPI runs Cluster API's manager and the simulated cloud.
	ClusterAPI bool
	// SeparateManagement keeps machines in an API server of their own.
	SeparateManagement bool

	// Kubeconfig names an existing cluster to use instead of starting a control
	// plane. If it lacks Cluster API, its API server must be able to reach the
	// lab's manager, on loopback or at the IP address in HEADROOM_LAB_HOST.
	Kubeconfig string

	// Logf receives progress lines. It may be nil.
	Logf tools.Logf
}

// Full returns the options for one cluster with every part.
func Full() Options {
	return Options{Scheduler: true, Controllers: true, Kubelet: true, ClusterAPI: true}
}

// A Lab is a running set of clusters. Its methods may be called concurrently.
type Lab struct {
	// Cluster is the workload cluster, which has the nodes, pods and buffers.
	*Cluster
	// Management has the machines. It is Cluster unless SeparateManagement is set.
	Management *Cluster
	// Dir holds the kubeconfigs, and a log for each process.
	Dir string

	options     Options
	credentials credentials
	ports       process.Ports
	cloud       *sim.Cloud
	simLog      *slog.Logger
	standIns    sync.Map // the look-alikes that have controllers, by group and version

	// lifetime ends with Stop, unlike the context that Start was given.
	lifetime   context.Context
	end        context.CancelFunc
	goroutines sync.WaitGroup

	mu        sync.Mutex
	processes []*process.Process
}

// Start brings up a lab, which runs until Close.
func Start(ctx context.Context, options Options) (*Lab, error) {
	if options.Logf == nil {
		options.Logf = func(string, ...any) {}
	}
	dir, err := os.MkdirTemp("", "headroom-lab-")
	if err != nil {
		return nil, err
	}
	l := &Lab{Dir: dir, options: options}
	l.lifetime, l.end = context.WithCancel(context.WithoutCancel(ctx))
	if err := l.start(ctx); err != nil {
		l.Close()
		return nil, fmt.Errorf("start the lab: %w", err)
	}
	return l, nil
}

func (l *Lab) start(ctx context.Context) (err error) {
	if l.credentials, err = newCredentials(l.Dir); err != nil {
		return err
	}
	simLog, err := os.Create(l.path("sim.log"))
	if err != nil {
		return err
	}
	context.AfterFunc(l.lifetime, func() { simLog.Close() })
	l.simLog = slog.New(slog.NewTextHandler(simLog, nil))

	if l.options.Kubeconfig != "" {
		l.Cluster, err = connect(l.options.Kubeconfig)
	} else {
		l.Cluster, err = l.startControlPlane(ctx, "workload", l.options.Scheduler, l.options.Controllers)
	}
	if err != nil {
		return err
	}
	l.Management = l.Cluster
	if l.options.SeparateManagement {
		// Its garbage collector is what deletes a node group's machines.
		if l.Management, err = l.startControlPlane(ctx, "management", false, true); err != nil {
			return err
		}
	}

	if l.options.Kubelet {
		l.background(func(ctx context.Context) { sim.RunKubelet(ctx, l.Kube, l.simLog) })
	}
	if l.options.ClusterAPI {
		return l.startClusterAPI(ctx)
	}
	return nil
}

// Stop ends every process and goroutine, but leaves Dir for its logs.
func (l *Lab) Stop() {
	l.end()
	l.goroutines.Wait()

	l.mu.Lock()
	defer l.mu.Unlock()
	// No state is worth keeping, so nothing gets a graceful shutdown.
	for _, p := range slices.Backward(l.processes) {
		p.Kill()
	}
	l.ports.Release()
}

// Close stops the lab and removes its files.
func (l *Lab) Close() {
	l.Stop()
	if err := os.RemoveAll(l.Dir); err != nil {
		l.options.Logf("%v", err)
	}
}

// Spawn starts a program that ends with the lab at the latest.
func (l *Lab) Spawn(command process.Command) (*process.Process, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.lifetime.Err(); err != nil {
		return nil, fmt.Errorf("start %s in a stopped lab: %w", command.Path, err)
	}
	p, err := command.Start()
	if err != nil {
		return nil, err
	}
	l.processes = append(l.processes, p)
	return p, nil
}

// Port returns a loopback port that stays reserved until the lab stops.
func (l *Lab) Port(ctx context.Context) (process.Port, error) {
	var port process.Port
	err := l.ports.Reserve(ctx, &port)
	return port, err
}

// background runs a function whose context ends when the lab stops.
func (l *Lab) background(run func(context.Context)) {
	l.goroutines.Go(func() { run(l.lifetime) })
}

func (l *Lab) path(name string) string { return filepath.Join(l.Dir, name) }
