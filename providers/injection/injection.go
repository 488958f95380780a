// Package injection has Cluster Autoscaler keep the room. Its injector reads a
// buffer's status and managed PodTemplate, which the pipeline writes for every
// provider; so all that this one does is put the default strategy in that status.
package injection

import (
	"context"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/fit"
)

type provider struct{ dryRun bool }

// New returns the provider.
func New(env providers.Env) providers.Provider { return provider{dryRun: env.DryRun} }

func (p provider) Traits() providers.Traits {
	if p.dryRun {
		return providers.Traits{Strategy: crds.StrategyClusterAutoscaler, Mode: fit.Found} // The injector skips this string.
	}
	return providers.Traits{Strategy: crds.StrategyActiveCapacity, Mode: fit.Found, FeedsInjector: true}
}

func (provider) Run(context.Context) {}

func (p provider) Survey(context.Context, fit.View, []*providers.Buffer) providers.Survey { return p }

func (provider) Supply() fit.Supply { return fit.Supply{} }

func (provider) Act(context.Context, *fit.Plan) error { return nil }

func (p provider) Explain(b *providers.Buffer, outcome *fit.Outcome) providers.Verdict {
	switch {
	case outcome.Ready >= b.Count:
		return providers.Verdict{}
	case p.dryRun:
		return providers.Verdict{Reason: crds.ReasonWaitingForNodes, Detail: "but for --dry-run, Cluster Autoscaler would be asked for the rest"}
	case b.Shape.Priority < fit.PlaceholderPriority:
		return providers.Verdict{Reason: crds.ReasonInfeasible, Detail: "Cluster Autoscaler adds no nodes for pods below priority -10: raise the pod's priority"}
	default:
		return providers.Verdict{Reason: crds.ReasonWaitingForNodes, Detail: "waiting for Cluster Autoscaler to add nodes " +
			"(it needs --capacity-buffer-pod-injection-enabled; its events on this buffer say what it decided)"}
	}
}
