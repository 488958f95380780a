package planner

import (
	"slices"

	"github.com/headroom-operator/headroom/providers/fit/internal/constraint"
	"github.com/headroom-operator/headroom/providers/fit/internal/ledger"
	"github.com/headroom-operator/headroom/providers/fit/internal/shape"
)

// DependsOn reports whether a pod that has come, or else gone, may well cost a buffer its room or call for a machine. The pod may be nil.
func (r *Result) DependsOn(cache *constraint.Cache, pod *ledger.Pod, came bool) bool {
	if pod == nil {
		return false
	}
	b, n := r.baseline, cache.Node(pod.Node)
	if b == nil || pod.Role != ledger.RoleWorkload {
		return true
	}
	for other := range b.byNamespace[pod.Shape.Namespace] {
		if other.Seats != nil {
			return true
		}
	}
	if pod.Node == "" && pod.UnschedulableSince == 0 {
		return false // The scheduler is about to bind it or to refuse it, and that is the event to go by.
	}
	if n == nil || !pod.Bound || !n.Usable() || cache.Recounts() {
		return true
	}
	return came && (b.nodes.Has(n) || slices.ContainsFunc(b.byNode[n], func(c settledChunks) bool { return !b.hasRoomElsewhere(cache, c) }))
}

// hasRoomElsewhere reports whether there is plainly room for the chunks, several times over, on nodes that nobody uses.
func (b *baseline) hasRoomElsewhere(cache *constraint.Cache, c settledChunks) bool {
	const margin, mostNodes = 4, 64
	if c.Mode != Bought || c.WholeNodes || c.short || shape.Constrained(c.Shape) {
		return false
	}
	var room int64
	nodes := cache.Admitting(c.Shape)
	for _, n := range nodes[max(len(nodes)-mostNodes, 0):] { // Plans fill the first ones first.
		if n.Usable() && n.Keepers() > 0 && len(b.byNode[n]) == 0 && !b.nodes.Has(n) {
			if room += n.Free().Holds(c.Shape.Requests); room >= margin*c.Chunks {
				return true
			}
		}
	}
	return false
}
