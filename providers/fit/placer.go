package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// slate is what one plan has done with a node. The planner wipes it first.
type slate struct {
	// open says that the node has room to give.
	open bool
	// left is free less everything placed so far.
	left Resources
	// unclaimed is free less the waiting pods: what the scheduler will find.
	unclaimed Resources
	// reserved is what claims that have yet to take their turn held here in the last plan.
	reserved Resources
	// placed counts everything placed here, and held the buffers' chunks among it.
	placed, held int64
	// withPorts are the claims placed here that have host ports.
	withPorts []*claim
	// whole says that one chunk has taken the entire node.
	whole bool
	// removable says that the node would go back if nothing were placed on it.
	removable bool
	wasHeld   bool
	// offer is set on a machine that is not a node yet, and number is its place among the offer's.
	offer  *offer
	number int
}

// placer follows one shape's constraints through a plan.
type placer struct {
	*Shape
	namespaces namespaceLabels
	claims     []*claim

	avoid, near []*tally
	skews       []*skew
	// marks are the tallies, of any placer, in which this shape's chunks count.
	marks []*tally
	// gathers says that the pods must be near each other and that there is none yet.
	gathers bool
	// doubt names what keeps the count from being certain.
	doubt string
	// certain is how many pods bind in whatever order the scheduler takes the nodes.
	certain int64
}

// room returns how many pods go onto an admitted node with that much free, spread aside.
func (p *placer) room(n *Node, free Resources) int64 {
	if !n.open || n.whole {
		return 0
	}
	most := p.reclaim(n, free).Holds(p.Requests)
	if most == 0 || len(p.near) > 0 && !p.drawn(n) {
		return 0
	}
	if len(p.ports) > 0 {
		if p.portTaken(n) {
			return 0
		}
		most = 1
	}
	return min(most, p.apart(n))
}

// reclaim adds to free what the shape can take from expendable pods.
func (p *placer) reclaim(n *Node, free Resources) Resources {
	for _, other := range n.notable {
		if p.displaces(other) {
			free = free.Plus(other.Requests, 1)
		}
	}
	return free
}

// portInUse is about pods; portTaken adds what the plan has placed.
func (p *placer) portInUse(n *Node) bool {
	return slices.ContainsFunc(n.notable, func(other *Shape) bool { return p.sharesPortWith(other) && !p.displaces(other) })
}

func (p *placer) portTaken(n *Node) bool {
	return p.portInUse(n) || slices.ContainsFunc(n.withPorts, func(c *claim) bool { return c.on[n] > 0 && p.sharesPortWith(c.Shape) })
}

// allowance returns how many pods topology spread lets onto the node now.
func (p *placer) allowance(n *Node) int64 {
	most := unbounded
	for _, k := range p.skews {
		most = min(most, k.allowance(n))
	}
	return most
}

// widestSkew returns a rule that the shape's own pods count towards, one over
// hostnames only if there is no other; or nil.
func (p *placer) widestSkew() *skew {
	var widest *skew
	for _, k := range p.skews {
		if k.self && (widest == nil || widest.key == corev1.LabelHostname) {
			widest = k
		}
	}
	return widest
}
