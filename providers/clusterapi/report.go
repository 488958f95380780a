package clusterapi

import (
	"fmt"
	"slices"
	"strings"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/fit"
)

var _ providers.Reporter = (*survey)(nil)

func (s *survey) Report(plan *fit.Plan) providers.Fleet {
	fleet := providers.Fleet{Pending: s.pending, API: s.served.String(), Problem: s.problem}
	for _, g := range s.groups {
		row := providers.NodeGroup{
			ID: g.id, Size: g.replicas, Min: g.settings.min, Max: g.settings.max, Added: g.books.added, Incoming: g.incoming,
			Buying: purchaseOf(plan, g.id).Machines, HourlyPrice: g.settings.price, Broken: g.defect(), Locked: g.locked, Failure: g.failure,
		}
		if g.backoff.holdsAt(s.now) {
			row.BackoffUntil = g.backoff.Until
		}
		for _, m := range g.members {
			if !m.ours {
				continue
			}
			kept := providers.Kept{Machine: m.Name}
			if kept.Why, kept.OnlyPods = s.whyKept(m, plan); m.node != nil {
				kept.Node = m.node.Name
			}
			row.Kept = append(row.Kept, kept)
		}
		fleet.Groups = append(fleet.Groups, row)
	}
	return fleet
}

func purchaseOf(plan *fit.Plan, group string) fit.Purchase {
	if i := slices.IndexFunc(plan.Purchases, func(p fit.Purchase) bool { return p.Group == group }); i >= 0 {
		return plan.Purchases[i]
	}
	return fit.Purchase{}
}

// whyKept gives the first of the conditions for a give-back that the machine does not meet.
func (s *survey) whyKept(m *member, plan *fit.Plan) (why string, onlyPods bool) {
	switch {
	case m.phase == gone || m.phase == returning:
		return "it is on its way back", false
	case m.phase == starting:
		return "it is still starting: " + m.why, false
	case m.phase == failed:
		return "it " + m.why, false
	case m.node == nil:
		return "its node is gone, which is for a MachineHealthCheck to mend", false
	}
	_, needed := plan.Needed[m.node.Name]
	held := s.whyGroupKeeps(m.group)
	switch {
	case needed && m.keepers > 0:
		return "it runs " + plural(int64(m.keepers), "pod") + " and holds " + s.roomOn(m.node.Name, plan), false
	case needed:
		return "it holds " + s.roomOn(m.node.Name, plan), false
	case pinnedByOthers(m.node):
		return "somebody else has set " + crds.AnnotationScaleDownDisabled + " on it", false
	case m.keepers > 0:
		return "it runs " + plural(int64(m.keepers), "pod") + ", and Headroom evicts none", held == ""
	case !m.usable:
		return "it is cordoned or not ready", false
	case held != "":
		return "it is empty, but " + held, false
	}
	if others := s.wouldTakeOthers(m.group, m.group.sets, m.group.machines(), &leaving{Machines: []string{m.Name}}); others != "" {
		return "it is empty, but " + others, false
	}
	return fmt.Sprintf("it is empty and not needed, and goes back once it has been so for %s (only the operator knows since when)", s.config.ScaleDownDelay), false
}

func (s *survey) whyGroupKeeps(g *group) string {
	switch {
	case !s.config.ScaleDown:
		return "--scale-down-enabled is off"
	case s.DryRun:
		return "--dry-run is on"
	case s.problem != nil:
		return s.problem.Error()
	case g.broken != nil:
		return "the group's " + g.broken.Error()
	case g.locked != "":
		return "the group is left alone, since " + g.locked
	case !g.settings.optedIn:
		return "the group is no longer opted in"
	case g.replicas <= g.settings.min:
		return fmt.Sprintf("the group is at its minimum of %d", g.settings.min)
	default:
		return ""
	}
}

func (s *survey) roomOn(node string, plan *fit.Plan) string {
	var names []string
	for _, b := range s.buffers {
		if o := plan.Outcomes[b.UID]; o != nil && slices.ContainsFunc(o.Nodes, func(h fit.Holding) bool { return h.Name == node }) {
			names = append(names, b.Object.Namespace+"/"+b.Object.Name)
		}
	}
	if len(names) == 0 {
		return "room for waiting pods, or for a buffer of another strategy"
	}
	return "room of " + some(names)
}

func (s *survey) Choices(b *providers.Buffer, plan *fit.Plan) []providers.Choice {
	outcome := plan.Outcomes[b.UID]
	var choices []providers.Choice
	for _, c := range s.causes(b, outcome) {
		choice := providers.Choice{Group: c.group, Why: c.why}
		choice.Suits = slices.ContainsFunc(outcome.Obstacles, func(o fit.Obstacle) bool { return o.Group == c.group && o.Why == "" })
		var facts []string
		if i := slices.IndexFunc(outcome.Coming, func(h fit.Holding) bool { return h.Name == c.group }); i >= 0 {
			room := plural(outcome.Coming[i].Chunks, "chunk")
			if purchase := purchaseOf(plan, c.group); slices.Contains(purchase.Buffers, b.UID) {
				facts = append(facts, fmt.Sprintf("chosen for %s: %s to buy", room, plural(purchase.Machines, "machine")))
			} else {
				facts = append(facts, "chosen for "+room+": its machines are on the way")
			}
		}
		if held := s.chunksIn(c.group, outcome); held > 0 {
			facts = append(facts, "its nodes hold "+plural(held, "chunk"))
		}
		choice.Suits = choice.Suits || len(facts) > 0
		switch {
		case c.why != "":
			facts = append(facts, c.why)
		case len(facts) > 0:
		case len(outcome.Coming) > 0:
			facts = append(facts, "it would do, but "+outcome.Coming[0].Name+" comes first, by machines on the way, priority or least waste")
		default:
			facts = append(facts, "it would do, but no room is missing")
		}
		choice.Why = strings.Join(facts, "; ")
		choices = append(choices, choice)
	}
	return choices
}

func (s *survey) chunksIn(group string, outcome *fit.Outcome) (chunks int64) {
	for _, holding := range outcome.Nodes {
		if m := s.byNode[holding.Name]; m != nil && m.group != nil && m.group.id == group {
			chunks += holding.Chunks
		}
	}
	return chunks
}
