package fit

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// keepAdmittedFor is the number of plans for which an unused list is kept up.
const keepAdmittedFor = 1000

// nodeIndex lists nodes by name: all of them, and those that pass each set of
// rules in use. A node's change costs one test per list, not a new search.
type nodeIndex struct {
	all      []*Node
	admitted map[*rules]*admitted
	// domains are those among all nodes, until one changes.
	domains domainSets
	plans   int
}

type admitted struct {
	nodes    []*Node
	lastUsed int
}

func (x *nodeIndex) update(n *Node) {
	x.all = include(x.all, n, n.object != nil)
	clear(x.domains)
	for r, list := range x.admitted {
		list.nodes = include(list.nodes, n, n.object != nil && r.admits(n.object))
	}
}

// admitting returns the nodes that pass r, usable or not. The caller must not change the list.
func (x *nodeIndex) admitting(r *rules) []*Node {
	list := x.admitted[r]
	if list == nil {
		list = &admitted{}
		for _, n := range x.all {
			if r.admits(n.object) {
				list.nodes = append(list.nodes, n)
			}
		}
		x.admitted[r] = list
	}
	list.lastUsed = x.plans
	return list.nodes
}

func (x *nodeIndex) domainsOf(s *Shape, rule *spreadRule) sets.Set[string] {
	return x.domains.among(x.all, s, rule)
}

// age notes that a plan has passed.
func (x *nodeIndex) age() {
	x.plans++
	for r, list := range x.admitted {
		if x.plans-list.lastUsed > keepAdmittedFor {
			delete(x.admitted, r)
		}
	}
}

func include(nodes []*Node, n *Node, wanted bool) []*Node {
	i, present := slices.BinarySearchFunc(nodes, n, byName)
	switch {
	case wanted && !present:
		return slices.Insert(nodes, i, n)
	case present && !wanted:
		return slices.Delete(nodes, i, i+1)
	default:
		return nodes
	}
}

func byName(a, b *Node) int { return cmp.Compare(a.name, b.name) }
