package scaledown

import (
	"cmp"
	"time"

	"github.com/headroom-operator/headroom/providers/clusterapi/internal/annotations"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/markers"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/nodegroup"
	"github.com/headroom-operator/headroom/providers/fit"
)

// maxLeaving bounds one give-back, and with it how long its checks take.
const maxLeaving = 32

// TrackUnneeded keeps, for each node that could go back or be drained, since when it has not been needed. Call it
// whenever the group, or its part of the plan, has changed.
func (c *Controller) TrackUnneeded(g *nodegroup.Group, plan *fit.Plan) {
	c.clocks.Update(g.UID, func(k *clocks) {
		since := map[string]time.Time{}
		for _, m := range g.Members {
			switch {
			case !m.Ours || m.Node == nil || m.Draining():
			case unneeded(m, plan) || drainable(m, plan):
				since[m.Name] = cmp.Or(k.unneeded[m.Name], g.Now)
			case plan.Drains[m.Node.Name] != nil && plan.Drains[m.Node.Name].Passing && !k.unneeded[m.Name].IsZero():
				since[m.Name] = k.unneeded[m.Name] // Or each drain would start the delay again for all nodes under the same budget.
			}
		}
		k.unneeded = since
	})
}

// unneeded reports whether the machine's node is empty, holds no room, and may go back.
func unneeded(m *nodegroup.Member, plan *fit.Plan) bool {
	if m.Node == nil || m.Pods > 0 {
		return false
	}
	if m.State == nodegroup.Leaving {
		// The planner sees it as a machine on the way, after those that really are.
		return m.Ours && !markers.PinnedByOthers(m.Node) && plan.Awaited[m.Group.ID] <= m.Group.Incoming
	}
	_, needed := plan.Needed[m.Node.Name]
	return m.Removable() && !needed
}

// failedPurchase reports whether the machine may go back at once, for never having been usable.
func failedPurchase(m *nodegroup.Member) bool {
	return m.State == nodegroup.Failed && m.Ours && m.Pods == 0 && !markers.PinnedByOthers(m.Node)
}

// allowance returns how many replicas may go: no more than were added, and not below the minimum.
func (c *Controller) allowance(g *nodegroup.Group) int64 {
	if !c.Enabled || !g.Writable() || g.Stored.Added == 0 || g.GiveBackForbidden() != "" {
		return 0
	}
	return max(min(g.Stored.Added, g.Replicas-g.Settings.Min), 0)
}

// Shrinkable returns how many replicas may go besides those that are leaving already.
func (c *Controller) Shrinkable(g *nodegroup.Group) int64 {
	if l := g.Stored.Leaving; l != nil && !l.Decremented {
		return max(c.allowance(g)-int64(len(l.Machines)), 0)
	}
	return c.allowance(g)
}

// choose picks the machines to give back now, failed ones first. It also says when more may be due.
func (c *Controller) choose(g *nodegroup.Group, plan *fit.Plan) (chosen *annotations.Leaving, due time.Time) {
	most := int(min(c.allowance(g), maxLeaving))
	if most == 0 || g.Stored.Leaving != nil {
		return nil, due
	}
	now := c.Clock.Now()
	var failed, drained, idle []string
	c.clocks.Update(g.UID, func(k *clocks) {
		for _, m := range g.Members {
			if failedPurchase(m) {
				failed = append(failed, m.Name)
			}
			if m.Draining() && m.Pods == 0 {
				drained = append(drained, m.Name)
			}
			if m.State == nodegroup.Leaving || !unneeded(m, plan) || k.unneeded[m.Name].IsZero() {
				continue
			}
			if at := k.unneeded[m.Name].Add(c.Delay); !now.Before(at) {
				idle = append(idle, m.Name)
			} else if due.IsZero() || at.Before(due) {
				due = at
			}
		}
	})
	// What a drain has been begun for is kept for it.
	idle = idle[:min(len(idle), max(most-len(g.Stored.Draining), 0))]
	chosen = &annotations.Leaving{Machines: append(drained, idle...), Since: now.UTC()}
	if len(failed) > 0 {
		chosen.Machines, chosen.Failed = failed, true
	}
	if chosen.Machines = chosen.Machines[:min(len(chosen.Machines), most)]; len(chosen.Machines) == 0 || cached(g).unstable(0) != "" {
		return nil, due
	}
	return chosen, due
}
