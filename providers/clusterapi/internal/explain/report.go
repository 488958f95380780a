package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/events"
	"github.com/headroom-operator/headroom/providers/fit"
)

// Report implements providers.Reporter.
func (e Explainer) Report(plan *fit.Plan) providers.Fleet {
	fleet := providers.Fleet{Pending: e.Snapshot.Pending, API: e.API.String(), Problem: e.Snapshot.Problem}
	for _, g := range e.Snapshot.Groups {
		row := providers.NodeGroup{
			ID: g.ID, Size: g.Replicas, Min: g.Settings.Min, Max: g.Settings.Max, Added: g.Stored.Added, Incoming: g.Incoming + g.Starting,
			Buying: g.PurchaseIn(plan).Machines, HourlyPrice: g.Settings.Price, Broken: g.Defect(), Locked: g.Locked, Failure: g.Failure, Ignored: g.Settings.Ignored,
			Billed: g.Billed(), Priced: g.Settings.Priced, Cost: plan.Costs[g.ID], BuyingCost: g.PurchaseIn(plan).Cost, Consolidates: g.Settings.Consolidate,
			OverBudget: e.PodsOverBudget(g, plan),
		}
		if g.Backoff.HoldsAt(g.Now) && g.Backoff.WhileMax == 0 {
			row.BackoffUntil = g.Backoff.Until
		}
		for _, m := range g.Members {
			if !m.Ours {
				continue
			}
			kept := providers.Kept{Machine: m.Name}
			if m.Node != nil {
				kept.Node = m.Node.Name
			}
			drain := plan.Drains[kept.Node]
			kept.Why, kept.OnlyPods = e.WhyKept(m, e.roomOn(kept.Node, plan), drain, e.Snapshot.Problem)
			if kept.Drainable = drain != nil && drain.Why == "" && m.Pods > 0; drain != nil && m.Pods > 0 && !g.Settings.Consolidate {
				kept.IfConsolidated = ifConsolidated(drain)
			}
			row.Kept = append(row.Kept, kept)
		}
		fleet.Groups = append(fleet.Groups, row)
	}
	return fleet
}

func ifConsolidated(drain *fit.Drain) string {
	const optIn = "with " + crds.AnnotationConsolidate + `: "true" on the group`
	if drain.Why == "" {
		return optIn + " it would be drained, and go back"
	}
	return "even " + optIn + " it would stay, since " + drain.Why
}

// roomOn says whose room the plan has put on a node, or "".
func (e Explainer) roomOn(node string, plan *fit.Plan) string {
	if _, needed := plan.Needed[node]; !needed {
		return ""
	}
	var names []string
	for _, b := range e.Snapshot.Buffers {
		if o := plan.Outcomes[b.UID]; o != nil && slices.ContainsFunc(o.Nodes, func(h fit.Holding) bool { return h.Name == node }) {
			names = append(names, b.Object.Namespace+"/"+b.Object.Name)
		}
	}
	if len(names) == 0 {
		return "room for waiting pods, for pods that will move, or for a buffer of another strategy"
	}
	return "room of " + events.List(names)
}

// Choices implements providers.Reporter.
func (e Explainer) Choices(b *providers.Buffer, plan *fit.Plan) []providers.Choice {
	outcome := plan.Outcomes[b.UID]
	var choices []providers.Choice
	for _, c := range e.causes(b, outcome) {
		choice := providers.Choice{Group: c.group, Why: c.why}
		choice.Suits = slices.ContainsFunc(outcome.Obstacles, func(o fit.Obstacle) bool { return o.Group == c.group && o.Why == "" })
		var facts []string
		if i := slices.IndexFunc(outcome.Coming, func(h fit.Holding) bool { return h.Name == c.group }); i >= 0 {
			room := events.Count(outcome.Coming[i].Chunks, "chunk")
			if purchase := e.Snapshot.ByID[c.group].PurchaseIn(plan); slices.Contains(purchase.Buffers, b.UID) {
				facts = append(facts, fmt.Sprintf("chosen for %s: %s to buy", room, events.Count(purchase.Machines, "machine")))
			} else {
				facts = append(facts, "chosen for "+room+": its machines are on the way")
			}
		}
		if held := e.chunksIn(c.group, outcome); held > 0 {
			facts = append(facts, "its nodes hold "+events.Count(held, "chunk"))
		}
		choice.Suits = choice.Suits || len(facts) > 0
		switch {
		case c.why != "":
			facts = append(facts, c.why)
		case len(facts) > 0:
		case len(outcome.Coming) > 0:
			facts = append(facts, "it would do, but "+outcome.Coming[0].Name+" comes first, by machines on the way or by --expander")
		default:
			facts = append(facts, "it would do, but no room is missing")
		}
		choice.Why = strings.Join(facts, "; ")
		choices = append(choices, choice)
	}
	return choices
}

func (e Explainer) chunksIn(group string, outcome *fit.Outcome) (chunks int64) {
	for _, holding := range outcome.Nodes {
		if m := e.Snapshot.Member(holding.Name); m != nil && m.Group != nil && m.Group.ID == group {
			chunks += holding.Chunks
		}
	}
	return chunks
}
