// Package run is the operator's process: its start, its endpoints, its leadership and its end.
package run

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/observability"
	"github.com/headroom-operator/headroom/operator/internal/connect"
	"github.com/headroom-operator/headroom/operator/internal/leader"
	"github.com/headroom-operator/headroom/operator/internal/options"
	"github.com/headroom-operator/headroom/operator/internal/version"
	"github.com/headroom-operator/headroom/pipeline"
)

const (
	// drainTimeout leaves room for the rest of the shutdown within a pod's default 30 seconds.
	drainTimeout = 20 * time.Second
	flushTimeout = 2 * time.Second
)

var crdBackoff = wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Cap: 10 * time.Second, Steps: math.MaxInt}

// process is one run of the operator.
type process struct {
	builder *connect.Builder
	// election is nil without --leader-elect.
	election *leader.Election
	// ready is replaced as the start goes on.
	ready atomic.Pointer[func() error]
}

// Operator runs until ctx ends, and then drains.
func Operator(ctx context.Context, o *options.Run) error {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(70) // Most of the heap is caches that stay, and plans make little garbage.
	}
	p, err := newProcess(o)
	if err != nil {
		return err
	}
	log := observability.Log(ctx)
	telemetry, err := observability.Setup(ctx, version.String())
	if err != nil {
		return err
	}
	defer func() {
		flush, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
		defer cancel()
		if err := telemetry.Shutdown(flush); err != nil {
			log.Info("Some telemetry was not sent", "cause", err.Error())
		}
	}()
	p.notReady(errors.New("starting"))
	stopServing, err := serve(ctx, o.HTTPAddress, telemetry.Handler(func() error { return (*p.ready.Load())() }, o.Profiling))
	if err != nil {
		return err
	}
	defer stopServing()
	log.Info("Starting", "version", version.String(), "server", p.builder.Workload.Config.Host, "dryRun", o.DryRun)

	buffers, err := p.awaitCRD(ctx)
	if buffers == nil {
		return err
	}
	defer p.builder.Workload.RecordEvents(buffers)()
	defer p.builder.Management.RecordEvents(buffers)()
	return p.operate(ctx, p.builder.Build(buffers, telemetry.Metrics))
}

func newProcess(o *options.Run) (*process, error) {
	workloadConfig, err := connect.Workload(o.Kubeconfig, o.Context)
	if err != nil {
		return nil, err
	}
	managementConfig, err := connect.Management(workloadConfig, &o.Behaviour)
	if err != nil {
		return nil, err
	}
	p := &process{}
	if o.LeaderElect {
		if p.election, err = leader.New(workloadConfig, o); err != nil {
			return nil, err
		}
	}
	var clusters [2]*connect.Cluster
	for i, config := range []*rest.Config{workloadConfig, managementConfig} {
		config.QPS, config.Burst = o.QPS, o.Burst
		config.Wrap(observability.TraceAPICalls)
		if p.election != nil {
			config.Wrap(connect.Guard(p.election.Fence))
		}
		if clusters[i], err = connect.NewCluster(config); err != nil {
			return nil, err
		}
	}
	p.builder, err = connect.NewBuilder(clusters[0], clusters[1], &o.Behaviour, o.Namespace)
	return p, err
}

func (p *process) notReady(err error) { p.ready.Store(new(func() error { return err })) }

// awaitCRD returns a client once buffers are served, or nil if ctx ends first. It waits
// for a missing CRD or a server that is down, because /readyz explains more than a crash loop.
func (p *process) awaitCRD(ctx context.Context) (buffers *crds.Client, err error) {
	var logged string
	if crdBackoff.DelayFunc().Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		if buffers, err = p.builder.Workload.Buffers(ctx); err == nil || errors.Is(err, crds.ErrClusterScoped) {
			return true, nil
		}
		if p.notReady(err); err.Error() != logged && ctx.Err() == nil {
			logged = err.Error()
			observability.Log(ctx).Error(err, "Waiting for the CapacityBuffer API")
		}
		return false, nil
	}) != nil {
		return nil, nil // The process was asked to stop.
	}
	return buffers, err
}

// operate watches from the start, works while it leads, and ends in that order
// reversed: the lease is released only when nothing can write any more.
func (p *process) operate(ctx context.Context, pl *pipeline.Pipeline) error {
	log, lasting := observability.Log(ctx), context.WithoutCancel(ctx)
	term := lasting
	p.ready.Store(new(pl.Ready))
	if p.election != nil {
		p.ready.Store(new(func() error { return errors.Join(pl.Ready(), p.election.Err()) }))
		defer background(lasting, p.election.Run)()
	}
	defer background(lasting, pl.Watch)()
	if p.election != nil {
		select {
		case term = <-p.election.Won():
			log.Info("Leading")
		case <-ctx.Done():
			return nil
		}
	}
	work, abandon := context.WithCancel(term)
	defer abandon()
	defer context.AfterFunc(ctx, func() {
		log.Info("Draining")
		time.AfterFunc(drainTimeout, abandon)
	})()
	pl.Work(work, ctx.Done())
	if ctx.Err() == nil {
		return fmt.Errorf("%w; exiting so that a restart can rejoin", leader.ErrLost)
	}
	return nil
}

// background starts run, and returns a function that ends it and waits.
func background(ctx context.Context, run func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var wg wait.Group
	wg.StartWithContext(ctx, run)
	return func() {
		cancel()
		wg.Wait()
	}
}
