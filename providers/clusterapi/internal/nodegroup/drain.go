package nodegroup

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/annotations"
)

// maxDrainBackoff is the longest that a node is left alone after drains that were in vain.
const maxDrainBackoff = 24 * time.Hour

// backOffDrains leaves a node alone, for longer each time, once a second drain of it has been in vain.
// The first may only have met a burst, but after that something keeps undoing them.
func (g *Group) backOffDrains() {
	if len(g.Stored.Drained) == 0 {
		return
	}
	for _, m := range g.Members {
		attempts := g.Stored.Drained[m.name()]
		inVain := attempts.Count + attempts.CalledOff/2 // One that evicted nothing did less harm.
		if inVain < 2 {
			continue
		}
		length := g.tracker.InitialBackoff
		for i := 2; i < inVain && length < maxDrainBackoff; i++ {
			length *= 4
		}
		if until := attempts.Last.Add(min(length, maxDrainBackoff)); !g.passed(until) {
			m.NoDrainUntil = until
		}
	}
}

// drainedToStore drops the attempts of machines that have gone.
func (g *Group) drainedToStore() map[string]annotations.Attempts {
	drained := maps.Clone(g.Stored.Drained)
	maps.DeleteFunc(drained, func(name string, _ annotations.Attempts) bool {
		return !slices.ContainsFunc(g.Members, func(m *Member) bool { return m.name() == name && m.State != Deleting })
	})
	return drained
}

// AfterDraining returns the attempts to store when a drain begins to evict, or is called off before that. Those of long ago are forgotten.
func (g *Group) AfterDraining(machine string, evicts bool, now time.Time) map[string]annotations.Attempts {
	drained := map[string]annotations.Attempts{}
	maps.Copy(drained, g.drainedToStore())
	attempts := drained[machine]
	if now.Sub(attempts.Last) >= 2*maxDrainBackoff {
		attempts = annotations.Attempts{}
	}
	if attempts.Last = now.UTC(); evicts {
		attempts.Count++
	} else {
		attempts.CalledOff++
	}
	drained[machine] = attempts
	return drained
}

// Draining reports whether the group's stored state lists a drain of the machine.
func (m *Member) Draining() bool {
	return m.Machine != nil && m.Group != nil && m.Group.Stored.Draining.Has(m.Name)
}

// Sound reports whether nothing has happened to the machine's node, apart from Headroom's own taint.
func (m *Member) Sound() bool { return m.Node != nil && !m.facts.broken }

// undrained returns the machine's node as it would be if its drain were called off.
func (m *Member) undrained() *corev1.Node {
	node := *m.Node
	node.Spec.Taints = slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(t corev1.Taint) bool { return t.Key == crds.TaintLeaving })
	return &node
}
