// Package pipeline connects the stages that turn a CapacityBuffer into room:
//
//	informers -> [validate] -> [resolve] -> [translate] -> [actuate] -> [provider]
//	                               \__________________________\______-> [status]
//
// Each is a rate-limited workqueue of keys, and leaves an immutable result for
// the next. An event enters at the first stage that it can affect.
package pipeline

import (
	"cmp"
	"context"
	"maps"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/observability"
	"github.com/headroom-operator/headroom/pipeline/internal/actuate"
	"github.com/headroom-operator/headroom/pipeline/internal/caches"
	"github.com/headroom-operator/headroom/pipeline/internal/csi"
	"github.com/headroom-operator/headroom/pipeline/internal/inputs"
	"github.com/headroom-operator/headroom/pipeline/internal/queue"
	"github.com/headroom-operator/headroom/pipeline/internal/resolve"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
	"github.com/headroom-operator/headroom/pipeline/internal/status"
	"github.com/headroom-operator/headroom/pipeline/internal/translate"
	"github.com/headroom-operator/headroom/pipeline/internal/usage"
	"github.com/headroom-operator/headroom/pipeline/internal/validate"
	"github.com/headroom-operator/headroom/pipeline/internal/workload"
	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/fit"
)

// Workers of the stages that wait on the API server. The others need one.
const (
	translateWorkers = 4
	statusWorkers    = 8
)

// Config is what a pipeline is made from.
type Config struct {
	// Env is passed on to the providers, with Replan filled in.
	Env     providers.Env
	Buffers *crds.Client
	Dynamic dynamic.Interface

	Strategies providers.Strategies
	// Providers must have a factory for every provider that Strategies names.
	Providers map[string]providers.Factory

	AdmissionDryRun       bool
	MaxBufferPerNamespace corev1.ResourceList
	// BufferPriorityClasses names the PriorityClasses that put one buffer before another.
	BufferPriorityClasses []string
	// ScaleDownDelay is how long room that is no longer wanted is taken to stay.
	ScaleDownDelay time.Duration
	// HistoryClock, if set, is an annotation that holds the time of a buffer's history. It is for tests.
	HistoryClock string
}

// Pipeline holds the caches, the stages and their queues.
type Pipeline struct {
	caches  *caches.Caches
	results *result.Stores
	usage   *usage.Tracker
	env     providers.Env

	validateQueue, resolveQueue *queue.Queue[result.Key]

	validate  *validate.Stage
	resolve   *resolve.Stage
	translate *translate.Stage
	actuate   *actuate.Stage
	status    *status.Stage
}

// New wires a pipeline up. It does no I/O.
func New(config Config) *Pipeline {
	env, cluster := config.Env, fit.NewCluster()
	p := &Pipeline{
		caches: caches.New(env.Kube, config.Buffers, env.Namespace), results: &result.Stores{}, env: env,
		validateQueue: queue.New[result.Key]("validate", env.Clock, env.Metrics),
		resolveQueue:  queue.New[result.Key]("resolve", env.Clock, env.Metrics),
	}
	translateQueue, statusQueue := queue.New[string]("translate", env.Clock, env.Metrics), queue.New[result.Key]("status", env.Clock, env.Metrics)

	p.caches.BufferAnnotations = validate.Annotations

	storage := csi.NewSource(p.caches)
	cluster.SetStorage(storage)
	read := inputs.NewIndex(translateQueue.AddAfter)
	p.usage = &usage.Tracker{
		Caches: p.caches, Cluster: cluster, Events: env.Events, Clock: env.Clock, ScaleDownDelay: config.ScaleDownDelay, ClockAnnotation: config.HistoryClock,
		Store: statusQueue.Wake, Resize: func(key result.Key) {
			read.Changed(inputs.Key{Kind: inputs.History, Namespace: key.Namespace, Name: key.Name}, 0, nil)
		},
	}
	p.actuate = &actuate.Stage{
		Placed: p.usage.Placed, PodSeen: p.usage.PodChanged,
		Caches: p.caches, CSI: storage, Cluster: cluster, Planner: fit.NewPlanner(cluster), Schedulers: env.Schedulers, Results: p.results,
		Providers: map[string]providers.Provider{}, Clock: env.Clock, Metrics: env.Metrics,
		Plans: queue.New[string]("actuate", env.Clock, env.Metrics), Acts: queue.New[string]("provider", env.Clock, env.Metrics),
		Status:           func(ctx context.Context, key result.Key, after time.Duration) { p.status.Enqueue(ctx, key, after) },
		TemplatesChanged: func() { p.translate.NodesChanged() },
	}
	env.Replan = p.actuate.Replan
	traits := map[string]providers.Traits{}
	for _, name := range config.Strategies.InUse() {
		provider := config.Providers[name](env)
		p.actuate.Providers[name], traits[name] = provider, provider.Traits()
	}
	p.validate = &validate.Stage{Buffer: p.caches.Buffers.Get, Results: p.results, Metrics: env.Metrics, Next: p.resolveQueue.Add}
	p.resolve = &resolve.Stage{
		Strategies: config.Strategies, Traits: traits, Results: p.results, Events: env.Events, Translate: translateQueue.Add, Status: statusQueue.Add,
	}
	p.translate = &translate.Stage{
		Reader: &workload.Reader{
			Caches: p.caches, CSI: storage, Cluster: cluster, Inputs: read,
			Kube: env.Kube, Dynamic: config.Dynamic, Metrics: env.Metrics, AdmissionDryRun: config.AdmissionDryRun,
		},
		Results: p.results, Clock: env.Clock, Queue: translateQueue, Next: p.actuate.Translated, NamespaceCap: config.MaxBufferPerNamespace,
		PriorityClasses: config.BufferPriorityClasses, Usage: p.usage,
	}
	p.status = &status.Stage{
		Caches: p.caches, Results: p.results, Buffers: config.Buffers, Templates: env.Kube.CoreV1(), Events: env.Events, Clock: env.Clock,
		Usage: p.usage, Queue: statusQueue, Replan: p.actuate.Replan,
	}

	p.caches.Buffers.OnChange(p.bufferChanged)
	p.caches.PodTemplates.OnChange(p.templateChanged)
	p.translate.Watch()
	p.actuate.Watch(p.translate.PodChanged, p.translate.NodesChanged)
	p.caches.OnStale(func() {
		p.translate.StaleChanged()
		p.actuate.Replan(context.Background(), 0)
	})
	env.Metrics.ObserveBuffers(p.sample)
	env.Metrics.ObserveCosts(p.sampleCosts)
	env.Metrics.ObservePodsOverBudget(p.podsOverBudget)
	env.Metrics.ObserveLeading(p.actuate.Settled)
	return p
}

// bufferChanged starts the trace of a change. A change of status alone goes straight to the status stage.
func (p *Pipeline) bufferChanged(before, after *crds.CapacityBuffer) {
	if before != nil && after != nil && before.UID == after.UID && before.Generation == after.Generation &&
		maps.Equal(before.Annotations, after.Annotations) && before.DeletionTimestamp.Equal(after.DeletionTimestamp) {
		p.status.Queue.Wake(result.KeyOf(after), 0)
		return
	}
	key := result.KeyOf(cmp.Or(after, before))
	ctx, span := observability.StartSpan(context.Background(), "watch "+crds.Kind)
	defer span.End()
	span.SetAttributes(observability.AttrKey.String(key.String()))
	p.validateQueue.Add(ctx, key)
}

// templateChanged wakes the status stage, which undoes an edit or deletion of a managed PodTemplate.
func (p *Pipeline) templateChanged(before, after *corev1.PodTemplate) {
	for _, template := range [...]*corev1.PodTemplate{before, after} {
		if template == nil {
			continue
		}
		if owner := metav1.GetControllerOfNoCopy(template); owner != nil && owner.Kind == crds.Kind {
			p.status.Queue.Wake(result.Key{Namespace: template.Namespace, Name: owner.Name}, 0)
		}
	}
}

// Watch keeps the caches until ctx ends. A standby runs it too, so that it can take over at once.
func (p *Pipeline) Watch(ctx context.Context) {
	defer p.startProviders(ctx).Wait()
	p.caches.Run(ctx, p.env.Metrics)
}

func (p *Pipeline) startProviders(ctx context.Context) *sync.WaitGroup {
	var running sync.WaitGroup
	for _, provider := range p.actuate.Providers {
		running.Go(func() { provider.Run(ctx) })
	}
	return &running
}

// Ready returns nil if the caches are filled and being kept up, and otherwise why not.
func (p *Pipeline) Ready() error { return p.caches.Err() }

// Work runs the stages until stop is closed, and then drains them in order. If
// ctx ends, it abandons whatever is left. It may be called once, beside Watch.
func (p *Pipeline) Work(ctx context.Context, stop <-chan struct{}) {
	defer p.drain()
	until, cancel := context.WithCancel(wait.ContextForChannel(stop))
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	if !p.caches.WaitForSync(until) {
		return
	}
	buffers := p.caches.Buffers.All()
	observability.Log(ctx).V(1).Info("Caches are filled", "buffers", len(buffers))
	p.actuate.Await(buffers)
	p.translate.Starting = func() bool { return !p.actuate.Settled() }

	p.validateQueue.Start(ctx, 1, p.validate.Sync)
	p.resolveQueue.Start(ctx, 1, p.resolve.Sync)
	p.translate.Queue.Start(ctx, translateWorkers, p.translate.Sync)
	p.actuate.Plans.Start(ctx, 1, p.actuate.Sync)
	p.actuate.Acts.Start(ctx, len(p.actuate.Providers), p.actuate.Act)
	p.status.Queue.Start(ctx, statusWorkers, p.status.Sync)
	p.actuate.Replan(ctx, 0)
	<-until.Done()
}

func (p *Pipeline) drain() {
	p.validateQueue.Drain()
	p.resolveQueue.Drain()
	p.translate.Queue.Drain()
	p.translate.Stop()
	p.actuate.Plans.Drain()
	p.actuate.Acts.Drain()
	p.status.Queue.Drain()
}
