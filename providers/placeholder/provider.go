// Package placeholder keeps room with pause pods that any real pod preempts. A
// preempted one is made again, stays Pending, and so makes any node autoscaler
// add a node. They live in Headroom's own namespace, and use no tenant's quota.
package placeholder

import (
	"context"
	"fmt"
	"sync"
	"time"

	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/fit"
	"github.com/headroom-operator/headroom/providers/informer"
)

// PriorityClass is the class of all placeholders. It comes with the install.
const PriorityClass = "headroom-placeholder"

// Config says what placeholders are made of.
type Config struct {
	Image string
	// MaxPerBuffer caps one buffer's pods, whatever its count.
	MaxPerBuffer int64
	// Dynamic, if set, reads the prices on Karpenter's NodePools.
	Dynamic dynamic.Interface
}

type provider struct {
	providers.Env
	config  Config
	classes *informer.Informer[schedulingv1.PriorityClass]

	mu              sync.Mutex
	states          map[types.UID]*bufferState // By buffer.
	decisions       *onDemand[decision]
	nodePools       *onDemand[nodePool]
	noAdoptionUntil time.Time
	// karpenter says that the cluster has shown signs of Karpenter.
	karpenter bool
	hosts     hostIndex
}

// New returns the provider.
func New(env providers.Env, config Config) providers.Provider {
	p := &provider{Env: env, config: config, states: map[types.UID]*bufferState{}}
	p.classes = informer.New("priorityclasses.scheduling.k8s.io", informer.Named(env.Kube.SchedulingV1().PriorityClasses(), PriorityClass),
		func(class *schedulingv1.PriorityClass) *schedulingv1.PriorityClass { return class })
	p.classes.OnChange(func(_, _ *schedulingv1.PriorityClass) { p.replan() })
	p.classes.OnState(p.replan)
	p.decisions, p.nodePools = newOnDemand(env, p.watchDecisions), newOnDemand(env, p.watchNodePools)
	return p
}

func (p *provider) replan() { p.Replan(context.Background(), 0) }

func (p *provider) Traits() providers.Traits {
	return providers.Traits{Strategy: crds.StrategyPlaceholderPods, Mode: fit.Pinned}
}

func (p *provider) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { p.decisions.run(ctx) })
	running.Go(func() { p.nodePools.run(ctx) })
	p.classes.Run(ctx, p.Metrics)
}

// classProblem says why no placeholder may be made, or "". At any other priority
// they would keep real pods out, or go unanswered by autoscalers.
func (p *provider) classProblem() string {
	class := p.classes.Get("", PriorityClass)
	switch {
	case class == nil && p.classes.Err() != nil:
		return p.classes.Err().Error()
	case class == nil:
		return fmt.Sprintf("the PriorityClass %s is missing: apply it from Headroom's install", PriorityClass)
	case class.Value != fit.PlaceholderPriority || class.PreemptionPolicy == nil || *class.PreemptionPolicy != "Never":
		return fmt.Sprintf("the PriorityClass %s must have the value %d and preemptionPolicy Never: delete it, and apply it from Headroom's install",
			PriorityClass, fit.PlaceholderPriority)
	default:
		return ""
	}
}
