// Package clusterapi keeps room by scaling Cluster API node groups, and gives
// back the machines that it added once they are empty and unneeded. It creates
// no pods, and evicts them only from groups that have opted in.
//
// Survey, in survey.go, tells the planner what there is. Act, in act.go, carries out
// the plan. Both only call the internal packages, each of which owns one idea.
//
// Whatever must survive a crash is in a group's annotations, written in one
// patch with its replicas. What a restart loses makes things slower, but not wrong.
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
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/annotations"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/disruption"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/events"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/inventory"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/markers"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/nodegroup"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/nodesync"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/objects"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/scaledown"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/scaler"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/scaleup"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/watch"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/whatif"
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
	// DrainBelow is --scale-down-utilization-threshold, and MaxDrains is --max-drain-parallelism.
	DrainBelow float64
	MaxDrains  int
	// Policy says how to buy. The provider sets its Disruption.
	Policy fit.Policy
	// StartupTaints and StatusTaints are keys that add to the well-known taints of each kind.
	StartupTaints, StatusTaints []string
}

// Scope is one --node-group-auto-discovery. Its terms must all hold; of several scopes, one must.
type Scope = inventory.Scope

// ParseScope reads clusterapi:namespace=a,clusterName=b,key=value.
func ParseScope(text string) (Scope, error) { return inventory.ParseScope(text) }

// Namespaces returns where the provider needs its rights; "" stands for everywhere.
func (c *Config) Namespaces() []string { return inventory.Scopes(c.Scopes).Namespaces() }

// provider connects the internal packages. Each of them keeps its own state.
type provider struct {
	providers.Env
	config Config

	client    *objects.Client
	watcher   *watch.Watcher
	caches    caches
	inventory *inventory.Builder
	tracker   *nodegroup.Tracker
	scaler    *scaler.Scaler
	markers   markers.Writer
	recorder  *events.Recorder
	buyer     *scaleup.Buyer
	scaleDown *scaledown.Controller

	// contain runs the work on one group, and returns its panic as an error. Tests replace it to cause one.
	contain func(context.Context, *objects.Scalable, func() error) error

	alarm *alarm
	// surveyed is Survey's last result, and acted Act's last argument. Each keeps its own.
	surveyed *survey
	acted    acted
	// latest is the last plan that was acted on. The two queues work from it.
	latest atomic.Pointer[nodesync.Syncer]
	groups *taskQueue[types.UID]
	nodes  *taskQueue[string]
}

// caches is the part of the watcher that a survey reads. A preview and tests replace it.
type caches = whatif.Source

// New returns the provider.
func New(env providers.Env, config Config) providers.Provider { return newProvider(env, config) }

func newProvider(env providers.Env, c Config) *provider {
	// The watcher, the scaler and the buyer need no alarm, since what they report shows in the objects or in the tracker.
	objectsEnv, alarm := env, &alarm{env: env}
	env.Replan = alarm.replan
	p := &provider{Env: env, config: c, alarm: alarm}
	p.client = &objects.Client{Dynamic: c.Dynamic, Discovery: c.Discovery, Server: c.Server, Group: c.Group, Version: c.Version, Keys: annotations.KeysOf(c.Group)}
	p.watcher = watch.New(objectsEnv, p.client, c.Namespaces())
	p.caches = p.watcher
	p.inventory = &inventory.Builder{Keys: p.client.Keys, Scopes: c.Scopes}
	p.tracker = &nodegroup.Tracker{
		ProvisionTimeout: c.ProvisionTimeout, InitialBackoff: c.InitialBackoff, MaxBackoff: c.MaxBackoff,
		Taints: nodegroup.Taints{Startup: c.StartupTaints, Status: c.StatusTaints}, KeepsMachines: !c.ScaleDown,
	}
	p.scaler = &scaler.Scaler{Client: p.client, Changed: func() { objectsEnv.Replan(context.Background(), watch.Gather) }, Missing: p.watcher.Rediscover}
	p.markers = markers.Writer{Kube: env.Kube, Objects: p.client}
	p.recorder = &events.Recorder{OnGroups: c.Events, OnBuffers: env.Events}
	p.buyer = &scaleup.Buyer{Env: objectsEnv, Scaler: p.scaler, Tracker: p.tracker, Recorder: p.recorder}
	p.scaleDown = &scaledown.Controller{
		Env: env, Enabled: c.ScaleDown, Delay: c.ScaleDownDelay, Scaler: p.scaler, Tracker: p.tracker, Markers: p.markers, Recorder: p.recorder,
		MaxDrains: max(c.MaxDrains, 1), Budgets: disruption.NewBudgets(env), Right: &disruption.Right{Env: env},
	}
	p.contain = func(ctx context.Context, _ *objects.Scalable, work func() error) error {
		return env.Metrics.Contain(ctx, "node groups", work)
	}
	p.groups = newTaskQueue("node groups", env, p.syncGroup)
	p.nodes = newTaskQueue("nodes", env, func(ctx context.Context, name string) error { return p.latest.Load().Sync(ctx, name) })
	return p
}

func (p *provider) Traits() providers.Traits {
	return providers.Traits{Strategy: crds.StrategyClusterAPI, Mode: fit.Bought, WholeNodes: true}
}

func (p *provider) Run(ctx context.Context) {
	var wg sync.WaitGroup
	wg.Go(func() { p.groups.run(ctx) })
	wg.Go(func() { p.nodes.run(ctx) })
	wg.Go(func() { p.scaleDown.Budgets.Run(ctx) })
	p.watcher.Run(ctx)
	wg.Wait()
}

// replanAt asks for a plan at that time, if there is one. The plan starts a trace of its own.
func (p *provider) replanAt(at time.Time) {
	if !at.IsZero() {
		p.Replan(context.Background(), at.Sub(p.Clock.Now()))
	}
}
