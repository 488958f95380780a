package connect

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/client-go/discovery"
	"k8s.io/utils/clock"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/observability"
	"github.com/headroom-operator/headroom/operator/internal/options"
	"github.com/headroom-operator/headroom/pipeline"
	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/clusterapi"
	"github.com/headroom-operator/headroom/providers/injection"
	"github.com/headroom-operator/headroom/providers/placeholder"
)

// Blueprint is a pipeline whose settings have been checked.
type Blueprint struct {
	Workload, Management *Cluster
	Strategies           providers.Strategies
	ClusterAPI           clusterapi.Config

	config pipeline.Config
}

// NewBlueprint checks the settings, so that a bad flag is reported before any waiting starts.
func NewBlueprint(workload, management *Cluster, b *options.Behaviour, ownNamespace string) (*Blueprint, error) {
	bp := &Blueprint{Workload: workload, Management: management, Strategies: providers.DefaultStrategies()}
	var err error
	if bp.ClusterAPI, err = b.ClusterAPI(); err != nil {
		return nil, err
	}
	bp.ClusterAPI.Dynamic, bp.ClusterAPI.Server = management.Dynamic, management.Config.Host
	bp.ClusterAPI.Discovery = discovery.ToDiscoveryInterfaceWithContext(management.Kube.Discovery())
	placeholders, err := b.Placeholder()
	if err != nil {
		return nil, err
	}
	bp.config = pipeline.Config{
		Env:     providers.Env{Kube: workload.Kube, Clock: clock.RealClock{}, Namespace: ownNamespace, DryRun: b.DryRun},
		Dynamic: workload.Dynamic, Strategies: bp.Strategies, AdmissionDryRun: b.AdmissionDryRun,
		// A new provider is one line here.
		Providers: map[string]providers.Factory{
			"clusterapi":  func(env providers.Env) providers.Provider { return clusterapi.New(env, bp.ClusterAPI) },
			"placeholder": func(env providers.Env) providers.Provider { return placeholder.New(env, placeholders) },
			"injection":   injection.New,
		},
	}
	for _, entry := range b.Strategies {
		if err := bp.Strategies.Apply(entry, slices.Sorted(maps.Keys(bp.config.Providers))); err != nil {
			return nil, fmt.Errorf("--strategy: %w", err)
		}
	}
	bp.config.MaxBufferPerNamespace, err = b.NamespaceCap()
	return bp, err
}

// Build makes the pipeline, which reports events to the clusters' recorders as they are now.
func (bp *Blueprint) Build(buffers *crds.Client, metrics *observability.Metrics) *pipeline.Pipeline {
	bp.ClusterAPI.Events = bp.Management.Events
	bp.config.Buffers, bp.config.Env.Events, bp.config.Env.Metrics = buffers, bp.Workload.Events, metrics
	return pipeline.New(bp.config)
}
