package scaledown

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/annotations"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/events"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/markers"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/nodegroup"
	"github.com/headroom-operator/headroom/providers/fit"
)

// A drain empties a node for a give-back. Its steps are stored too:
//
//  1. The group's stored state lists the machine as draining. From then on its node is no room.
//  2. The Node is tainted.
//  3. After a pause, and a plan that still finds room for its pods, live reads confirm that all may be evicted. Their UIDs are stored.
//  4. Those pods are evicted.
//  5. Once the node is empty, the machine moves to the list of those that are leaving.
//
// At any point, removing the machine from the list calls the drain off.

// drainTimeout is how long a node may take to empty. Nothing is ever deleted by force.
const drainTimeout = 10 * time.Minute

// drainClock is how far this process has taken the drain that began at since. After a restart the steps are safe to repeat.
type drainClock struct {
	since, taintedAt time.Time
	evicted          bool
	// refused is set once the API server has refused an eviction.
	refused string
}

// continueDrains returns the next step of a drain that has begun, or when one will be due.
func (c *Controller) continueDrains(g *nodegroup.Group, plan *fit.Plan) (_ *Step, due time.Time) {
	now := c.Clock.Now()
	for _, drain := range g.Stored.Draining {
		m, clock := memberNamed(g, drain.Machine), c.drainClock(g, drain)
		if why := cmp.Or(clock.refused, c.whyCallOff(g, m, drain, plan)); why != "" {
			return &Step{"call off a drain", func(ctx context.Context) error { return c.callOffDrain(ctx, g, drain, why) }}, time.Time{}
		}
		due = earliest(due, drain.Since.Add(drainTimeout))
		switch paused := clock.taintedAt.Add(MarkPause); {
		case clock.taintedAt.IsZero():
			return &Step{"taint a node to drain", func(ctx context.Context) error { return c.taint(ctx, m, drain) }}, time.Time{}
		case now.Before(paused):
			due = earliest(due, paused)
		case clock.evicted || m.Pods == 0 || !plan.TidiedAt.After(clock.taintedAt) || plan.Drains[m.Node.Name] == nil:
		case drain.Pods != nil || c.Right.Granted() && cached(g).wouldTakeOthers(&annotations.Leaving{Machines: []string{m.Name}}) == "":
			return &Step{"evict pods", func(ctx context.Context) error { return c.evict(ctx, m, drain, plan.Drains[m.Node.Name].Pods) }}, time.Time{}
		}
	}
	return nil, due
}

func memberNamed(g *nodegroup.Group, machine string) *nodegroup.Member {
	if i := slices.IndexFunc(g.Members, func(m *nodegroup.Member) bool { return m.Machine != nil && m.Name == machine }); i >= 0 {
		return g.Members[i]
	}
	return nil
}

func (c *Controller) drainClock(g *nodegroup.Group, drain annotations.Drain) (clock drainClock) {
	c.clocks.Update(g.UID, func(k *clocks) {
		if k.drains[drain.Machine].since.Equal(drain.Since) {
			clock = k.drains[drain.Machine]
		}
	})
	return clock
}

func (c *Controller) setDrainClock(g *nodegroup.Group, machine string, clock drainClock) {
	c.clocks.Update(g.UID, func(k *clocks) {
		drains := map[string]drainClock{machine: clock}
		for _, other := range g.Stored.Draining.Without(machine) {
			drains[other.Machine] = k.drains[other.Machine]
		}
		k.drains = drains
	})
}

// whyCallOff says why a drain must not go on, or returns "". m is nil if the machine has gone.
func (c *Controller) whyCallOff(g *nodegroup.Group, m *nodegroup.Member, drain annotations.Drain, plan *fit.Plan) string {
	if m == nil || m.State != nodegroup.Leaving || !m.Sound() {
		return "its node has gone, or is no longer in service"
	}
	_, needed := plan.Needed[m.Node.Name]
	switch found := plan.Drains[m.Node.Name]; {
	case needed:
		return "its room is needed"
	case !g.Settings.Consolidate:
		return "the group no longer has " + crds.AnnotationConsolidate
	case !m.Ours || c.Shrinkable(g) < int64(len(g.Stored.Draining)):
		return cmp.Or(c.whyGroupKeeps(g, nil), "the group may not shrink that far")
	case markers.PinnedByOthers(m.Node):
		return "somebody else has set " + crds.AnnotationScaleDownDisabled + " on it"
	case drain.Pods == nil && c.denied():
		return noRight
	case !c.Clock.Now().Before(drain.Since.Add(drainTimeout)):
		return fmt.Sprintf("it has not gone within %s", drainTimeout)
	case found == nil || found.Passing || !plan.TidiedAt.After(drain.Since):
		return ""
	case found.Why == "" && drain.Pods != nil && slices.ContainsFunc(found.Pods, func(p *fit.Pod) bool { return !p.Terminating && !slices.Contains(drain.Pods, p.UID) }):
		return "a new pod has reached it in spite of the taint"
	default:
		return found.Why
	}
}

// callOffDrain keeps the machine for another whole delay. Its taint is then removed, as no list accounts for it.
func (c *Controller) callOffDrain(ctx context.Context, g *nodegroup.Group, drain annotations.Drain, why string) error {
	machine := drain.Machine
	c.clocks.Update(g.UID, func(k *clocks) { delete(k.unneeded, machine) })
	stored := g.ToStore()
	if stored.Draining = stored.Draining.Without(machine); drain.Pods == nil {
		stored.Drained = g.AfterDraining(machine, false, c.Clock.Now())
	}
	if err := c.Scaler.Write(ctx, g.Scalable, g.Replicas, stored); err != nil {
		return err
	}
	c.Recorder.Record(ctx, g, corev1.EventTypeNormal, crds.EventDrainCalledOff, fmt.Sprintf("Called off the drain of %s on %s: %s", machine, g.ID, why))
	return nil
}

// taint is step 2.
func (c *Controller) taint(ctx context.Context, m *nodegroup.Member, drain annotations.Drain) error {
	if err := c.Markers.EditNode(ctx, m.Node.Name, func(n *markers.Node) { n.Leaving = true }); err != nil {
		return err
	}
	c.setDrainClock(m.Group, m.Name, drainClock{since: drain.Since, taintedAt: c.Clock.Now()})
	c.Replan(context.Background(), 0)
	return nil
}

// describeDrain says what a drain does, and why.
func (c *Controller) describeDrain(m *nodegroup.Member, drain *fit.Drain) string {
	why := fmt.Sprintf("lightly used for %s", c.Delay)
	if drain.MovesBack {
		why = "replaced by a preferred group's machines"
	}
	names := make([]string, len(drain.Pods))
	for i, pod := range drain.Pods {
		names[i] = pod.Shape.Namespace + "/" + pod.Name
	}
	return fmt.Sprintf("the node %s on %s, %s, by evicting %s", m.Node.Name, m.Group.ID, why, events.List(names))
}

func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
