package clusterapi

import (
	"cmp"
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/explain"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/nodegroup"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/watch"
	"github.com/headroom-operator/headroom/providers/fit"
)

// survey is the node groups as they stood when a plan was made. It does not change once the plan is finished.
type survey struct {
	explain.Explainer
	provider *provider
	supply   fit.Supply
	// epoch is the scaler's from before the caches were read.
	epoch int64
	// rung is the alarm's count from then too.
	rung         int64
	observations map[types.UID]*observation
	// budgetsFilling says that the plan wanted the PodDisruptionBudgets before they had been read.
	budgetsFilling bool
}

// Gardener's kinds have the names of Cluster API's, but it chooses the machine to delete by another annotation.
const gardenerGroup = "machine.sapcloud.io"

var errGardener = errors.New("the API group " + gardenerGroup + " is Gardener's, which Headroom refuses: it ignores delete-machine, so a busy node " +
	"could be deleted. Use the strategy " + crds.StrategyPlaceholderPods + " there")

var _ providers.Reporter = (*survey)(nil)

// Survey reads the caches, sorts their objects into groups, works out the state of each that has changed, and offers their machines to the planner.
func (p *provider) Survey(ctx context.Context, view fit.View, buffers []*providers.Buffer) providers.Survey {
	now, epoch := p.Clock.Now(), p.scaler.Epoch()
	rung := p.alarm.check(now)
	contents := p.caches.Read(len(buffers) > 0 || p.config.Policy.BuyForPods == fit.ForAllPods)
	if p.config.Group == gardenerGroup {
		contents = watch.Contents{Problem: errGardener}
	}
	snapshot, last := nodegroup.NewSnapshot(buffers), cmp.Or(p.surveyed, &survey{})
	s := &survey{provider: p, epoch: epoch, rung: rung, observations: map[types.UID]*observation{}, Explainer: explain.Explainer{
		Snapshot: snapshot, Keys: p.client.Keys, DryRun: p.DryRun, API: contents.Served, KeepsFailing: p.buyer.KeepsFailing, WhyKept: p.scaleDown.WhyKept,
		MaxHourlyCost: ptr.Deref(p.config.Policy.MaxHourlyCost, 0),
	}}
	p.surveyed = nil // What a panic has interrupted is not used again.
	if snapshot.Pending, snapshot.Problem = contents.Pending(), contents.Problem; contents.Served != nil {
		for i, o := range contents.Scalables {
			contents.Scalables[i] = p.scaler.Newest(o)
		}
		s.observe(ctx, view, now, p.inventory.Build(view, contents.Scalables, contents.Machines, contents.Clusters), last)
	}
	snapshot.Index(view, last.Snapshot)
	s.supply = s.gatherSupply()
	s.supply.Policy.Disruption, p.surveyed = s.checkBudgets, s
	return s
}

func (s *survey) checkBudgets(pods []*fit.Pod) string {
	why, filling := s.provider.scaleDown.Budgets.Check(pods)
	s.budgetsFilling = s.budgetsFilling || filling
	return why
}

// Report implements providers.Reporter.
func (s *survey) Report(plan *fit.Plan) providers.Fleet {
	fleet := s.Explainer.Report(plan)
	fleet.Pending = fleet.Pending || s.budgetsFilling
	return fleet
}

func (s *survey) Supply() fit.Supply { return s.supply }
