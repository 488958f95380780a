package planner

import (
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-operator/headroom/providers/fit/internal/constraint"
	"github.com/headroom-operator/headroom/providers/fit/internal/ledger"
)

// supplyIndex is what a Supply says of each node. It is immutable.
type supplyIndex struct {
	// of is a copy of the Supply.
	of Supply
	// nodes is in the ledger's order, and added has the positions of those that Headroom pays for.
	nodes []nodeSupply
	added []int
}

type nodeSupply struct {
	withheld, removable, added bool
	// billedTo and storageOf are positions in Groups, from 1. They are 0 unless the group has a price, or says what storage to expect.
	billedTo, storageOf int32
}

func indexSupply(cluster *constraint.Cache, supply Supply) *supplyIndex {
	x := &supplyIndex{of: supply, nodes: make([]nodeSupply, len(cluster.Nodes()))}
	x.of.Groups, x.of.NodePrices = slices.Clone(supply.Groups), maps.Clone(supply.NodePrices)
	// mark returns a copy of the names, which their owner may go on to change.
	mark := func(names []string, set func(*nodeSupply)) []string {
		for _, name := range names {
			if n := cluster.Node(name); n != nil {
				set(&x.nodes[n.Index()])
			}
		}
		return slices.Clone(names)
	}
	x.of.Withheld = mark(supply.Withheld, func(n *nodeSupply) { n.withheld = true })
	x.of.Removable = mark(supply.Removable, func(n *nodeSupply) { n.removable = true })
	for i := range x.of.Groups {
		g, position := &x.of.Groups[i], int32(i+1)
		if g.Price > 0 {
			g.Nodes = mark(g.Nodes, func(n *nodeSupply) { n.billedTo = position })
			g.AddedNodes = mark(g.AddedNodes, func(n *nodeSupply) { n.billedTo, n.added = position, true })
		}
		if g.expectsStorage() {
			g.Nodes = mark(g.Nodes, func(n *nodeSupply) { n.storageOf = position })
		}
	}
	for i, n := range x.nodes {
		if n.added {
			x.added = append(x.added, i)
		}
	}
	return x
}

func (g *Group) expectsStorage() bool {
	return !g.Undescribed && !g.Aside && len(g.Storage.Volumes)+len(g.Storage.Capacity) > 0
}

// holdsFor reports whether indexing a supply whose groups are of the same kinds would give the same nodes.
func (x *supplyIndex) holdsFor(supply Supply) bool {
	return slices.Equal(x.of.Withheld, supply.Withheld) && slices.Equal(x.of.Removable, supply.Removable) && maps.Equal(x.of.NodePrices, supply.NodePrices) &&
		slices.EqualFunc(x.of.Groups, supply.Groups, func(a, b Group) bool {
			return a.Price <= 0 && !a.expectsStorage() || slices.Equal(a.Nodes, b.Nodes) && slices.Equal(a.AddedNodes, b.AddedNodes)
		})
}

// sameKinds reports whether two supplies offer the same kinds of machine on the same terms, in whatever numbers.
func sameKinds(a, b Supply) bool {
	sameNodes := func(a, b []*corev1.Node) bool { return slices.EqualFunc(a, b, sameTemplate) }
	return slices.Equal(a.Policy.Expanders, b.Policy.Expanders) && a.Policy.Balance == b.Policy.Balance &&
		(a.Policy.MaxHourlyCost == nil) == (b.Policy.MaxHourlyCost == nil) &&
		slices.EqualFunc(a.Groups, b.Groups, func(a, b Group) bool {
			return a.ID == b.ID && a.Provider == b.Provider && a.Undescribed == b.Undescribed && a.Aside == b.Aside &&
				a.Price == b.Price && a.Priced == b.Priced && a.DrainBelow == b.DrainBelow && a.Overhead.Equal(b.Overhead) &&
				sameTemplate(a.Template, b.Template) && sameNodes(a.Variants, b.Variants) && sameNodes(a.Trial.Templates, b.Trial.Templates) &&
				reflect.DeepEqual(a.Storage, b.Storage) && reflect.DeepEqual(a.Devices, b.Devices)
		})
}

func sameTemplate(a, b *corev1.Node) bool {
	return a == b || a != nil && b != nil && ledger.SameNode(a, b)
}
