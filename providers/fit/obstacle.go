package fit

import "fmt"

// Obstacle says why another machine of a group would not hold a buffer's chunk.
type Obstacle struct {
	Group string
	// Why is empty if it would.
	Why string
	// SoldOut says that the plan has taken all that the group had for sale.
	SoldOut bool
	// Aside says that the group is left out after a panic, and nothing else is known.
	Aside bool
}

func (r *run) obstacles(c *claim) []Obstacle {
	var obstacles []Obstacle
	for _, g := range r.groupsAside {
		if g.Provider == c.demand.Provider {
			obstacles = append(obstacles, Obstacle{Group: g.ID, Aside: true})
		}
	}
	if r.awaitsGroupAside() {
		return obstacles
	}
	for _, o := range r.offers {
		if o.Provider == c.demand.Provider {
			obstacles = append(obstacles, Obstacle{Group: o.ID, Why: c.obstacle(o.blank), SoldOut: o.soldOut()})
		}
	}
	return obstacles
}

// Unselected is the obstacle of a group that the shape does not ask for.
const Unselected = "its nodes do not match the pod's node selector or affinity"

func (c *claim) obstacle(n *Node) string {
	if !c.rules.selects(n.object) {
		return Unselected
	}
	if key := untolerated(c.rules.tolerations, n.object.Spec.Taints); key != "" {
		return "the pod does not tolerate its taint " + key
	}
	if !c.rules.reaches(n.object) {
		return "the pod's volumes cannot be used from its nodes"
	}
	for name, needs := range c.Requests.All() {
		if has := max(c.reclaim(n, n.free).Get(name), 0); has < needs {
			return fmt.Sprintf("a chunk needs %s %s and a node has %s to give", quantityOf(name, needs), name, quantityOf(name, has))
		}
	}
	for _, k := range c.skews {
		if _, ok := n.domain(k.key); !ok {
			return "its nodes lack the label " + k.key + " that the pod spreads over"
		}
	}
	switch {
	case c.portTaken(n):
		return "a DaemonSet uses the pod's host port"
	case len(c.near) > 0 && !c.drawn(n):
		return "the pod's affinity needs a pod that a new node would not be near"
	case c.apart(n) == 0:
		return "pod anti-affinity rules out a new node"
	case c.allowance(n) == 0:
		return "topology spread needs room in another domain first"
	case c.spare(n) == 0:
		return "its nodes are larger than those that the count was granted for"
	default:
		return ""
	}
}
