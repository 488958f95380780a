package constraint

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-operator/headroom/providers/fit/internal/ledger"
	"github.com/headroom-operator/headroom/providers/fit/internal/shape"
)

// Unselected is the obstacle of a group that the shape does not ask for.
const Unselected = "its nodes do not match the pod's node selector or affinity"

type admittedNodes struct {
	nodes    []*ledger.Node
	lastUsed int // The number of the plan.
}

// Admitting returns, by name, the nodes that pass the shape's node selector and affinity,
// tolerations and volumes, usable or not. Rules are asked about no others.
func (c *Cache) Admitting(s *shape.Shape) []*ledger.Node {
	f := shape.Filter(s)
	list := c.admitted[f]
	if list == nil {
		list = &admittedNodes{}
		for _, n := range c.Nodes() {
			if f.Admits(n.Object()) {
				list.nodes = append(list.nodes, n)
			}
		}
		c.admitted[f] = list
	}
	list.lastUsed = c.plans
	return list.nodes
}

// shareANode reports whether some node admits both shapes.
func (c *Cache) shareANode(a, b *shape.Shape) bool {
	pair := [2]*shape.NodeFilter{shape.Filter(a), shape.Filter(b)}
	shared, known := c.overlaps[pair]
	if !known {
		shared = slices.ContainsFunc(c.Admitting(a), func(n *ledger.Node) bool { return c.Admits(b, n) })
		c.overlaps[pair] = shared
	}
	return shared
}

// Admits reports whether the node is among those that Admitting returns.
func (c *Cache) Admits(s *shape.Shape, n *ledger.Node) bool {
	_, found := slices.BinarySearchFunc(c.Admitting(s), n.Index(), func(other *ledger.Node, index int) int { return other.Index() - index })
	return found
}

func nodeFilterObstacle(f *shape.NodeFilter, node *corev1.Node) string {
	switch taint := f.Untolerated(node); {
	case !f.Selects(node):
		return Unselected
	case taint != "":
		return "the pod does not tolerate its taint " + taint
	case !f.Reaches(node):
		return "the pod's volumes cannot be used from its nodes"
	}
	return ""
}
