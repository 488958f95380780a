// Package clusterapi keeps room by scaling Cluster API node groups, and gives
// back the machines that it added once they are empty and unneeded. It creates
// no pods and evicts none.
//
// Whatever must survive a crash is in a group's annotations, written in one
// patch with its replicas. Memory holds only clocks, whose loss makes things slower, never wrong.
package clusterapi

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/record"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/fit"
)

// DefaultGroup is Cluster API's own API group.
const DefaultGroup = "cluster.x-k8s.io"

// Config says where the node groups are, and how to treat them.
type Config struct {
	// Dynamic, Discovery and Events reach the management cluster, whose address is Server.
	Dynamic   dynamic.Interface
	Discovery discovery.DiscoveryInterfaceWithContext
	Events    record.EventRecorder
	Server    string

	// Group is the API group. Version pins its version; if empty, that is discovered.
	Group, Version string
	Scopes         []Scope
	// DefaultArch is the architecture of a group that states none.
	DefaultArch string

	ProvisionTimeout           time.Duration
	InitialBackoff, MaxBackoff time.Duration
	ScaleDown                  bool
	ScaleDownDelay             time.Duration
	// DrainBelow is Cluster Autoscaler's --scale-down-utilization-threshold.
	DrainBelow float64
}

type provider struct {
	providers.Env
	config Config
	keys   keys

	api   api
	infra infraTemplates

	// epoch counts our attempts to change replicas. A plan from an earlier epoch must not be bought.
	epoch  atomic.Int64
	latest atomic.Pointer[turn]
	// Giving back and marking nodes have workers of their own, so that neither delays a purchase.
	groupChores *chores[types.UID]
	nodeChores  *chores[string]

	mu sync.Mutex
	// memos is by group. proven holds the clusters that have been seen to own our nodes.
	memos  map[types.UID]*memo
	proven map[clusterID]bool
	// prompted holds the kinds whose absence has prompted discovery.
	prompted map[string]bool
}

// New returns the provider.
func New(env providers.Env, config Config) providers.Provider { return newProvider(env, config) }

func newProvider(env providers.Env, config Config) *provider {
	p := &provider{
		Env: env, config: config, keys: keysOf(config.Group),
		memos: map[types.UID]*memo{}, proven: map[clusterID]bool{}, prompted: map[string]bool{},
	}
	p.api.again = make(chan struct{}, 1)
	p.groupChores = newChores("node groups", env, p.tendGroup)
	p.nodeChores = newChores("nodes", env, p.markNode)
	return p
}

func (p *provider) Traits() providers.Traits {
	return providers.Traits{Strategy: crds.StrategyClusterAPI, Mode: fit.Bought, WholeNodes: true}
}

func (p *provider) Run(ctx context.Context) {
	var wg sync.WaitGroup
	wg.Go(func() { p.groupChores.run(ctx) })
	wg.Go(func() { p.nodeChores.run(ctx) })
	p.infra.open(ctx)
	p.follow(ctx)
	p.infra.close()
	wg.Wait()
}

// replan is for informers and timers, which belong to no trace.
func (p *provider) replan() { p.Replan(context.Background(), 0) }

// keys are the names that move with the API group.
type keys struct {
	min, max, drainBelow, deleteMachine, machine, clusterName, clusterNamespace, openShiftCluster string
}

func keysOf(group string) keys {
	return keys{
		min:              group + "/cluster-api-autoscaler-node-group-min-size",
		max:              group + "/cluster-api-autoscaler-node-group-max-size",
		drainBelow:       group + "/autoscaling-options-scaledownutilizationthreshold",
		deleteMachine:    group + "/delete-machine",
		machine:          group + "/machine",
		clusterName:      group + "/cluster-name",
		clusterNamespace: group + "/cluster-namespace",
		openShiftCluster: group + "/cluster-api-cluster",
	}
}
