package injection

import (
	"strings"
	"testing"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/fit"
)

func TestTheInjectorIsFedExceptInADryRun(t *testing.T) {
	if traits := New(providers.Env{}).Traits(); traits.Strategy != crds.StrategyActiveCapacity || !traits.FeedsInjector {
		t.Errorf("traits %+v do not feed the injector", traits)
	}
	if traits := New(providers.Env{DryRun: true}).Traits(); traits.Strategy == crds.StrategyActiveCapacity || traits.FeedsInjector {
		t.Errorf("traits %+v feed the injector in a dry run", traits)
	}
}

func TestAShortBufferSaysWhatItWaitsFor(t *testing.T) {
	for name, c := range map[string]struct {
		dryRun         bool
		priority       int32
		ready          int64
		reason, detail string
	}{
		"full":              {ready: 3},
		"short":             {ready: 2, reason: crds.ReasonWaitingForNodes, detail: "--capacity-buffer-pod-injection-enabled"},
		"at the cut-off":    {priority: -10, reason: crds.ReasonWaitingForNodes, detail: "Cluster Autoscaler to add nodes"},
		"below the cut-off": {priority: -11, reason: crds.ReasonInfeasible, detail: "raise the pod's priority"},
		"dry run":           {dryRun: true, reason: crds.ReasonWaitingForNodes, detail: "--dry-run"},
	} {
		buffer := &providers.Buffer{Demand: fit.Demand{Count: 3, Shape: &fit.Shape{Priority: c.priority}}}
		got := New(providers.Env{DryRun: c.dryRun}).Survey(t.Context(), fit.View{}, nil).Explain(buffer, &fit.Outcome{Want: 3, Ready: c.ready})
		if got.Reason != c.reason || !strings.Contains(got.Detail, c.detail) {
			t.Errorf("%s: got %+v, want %q with %q", name, got, c.reason, c.detail)
		}
	}
}
