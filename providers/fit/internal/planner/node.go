package planner

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers/fit/internal/constraint"
	"github.com/headroom-operator/headroom/providers/fit/internal/ledger"
	"github.com/headroom-operator/headroom/providers/fit/internal/resources"
)

// node is what one run has done with a node, or with a machine to come.
type node struct {
	constraint.Node
	run uint64 // The one that set it up.
	// open says that the node has room to give, and whole that one chunk has taken all of it.
	open, whole bool
	// removable says that the node would go back if nothing were placed on it.
	removable bool
	// wasUsed says that the last plan placed something here, and bufferWasHere that this or the last placed a buffer.
	wasUsed, bufferWasHere bool
	// placed counts everything placed here, and held the buffers' chunks among it.
	placed, held int64
	// left is what is free less everything placed so far.
	left resources.Resources
	// afterWaiting is what is free less the waiting pods, which is what the scheduler will find.
	afterWaiting resources.Resources
	// reserved is what the last plan gave to demands that have not been served yet.
	reserved resources.Resources
	// group is set on a machine to come, and number is its place among the group's.
	group  *group
	number int
	// finished is set on a starting node, and is the machine to come that it will turn into. starting leads back.
	finished, starting *node
	// awaitedBy holds, for a starting node, the demands that the last plan placed on it.
	awaitedBy []*demand
	// billedTo is the node's group, if that has a price. added says that Headroom pays for the machine.
	billedTo *Group
	added    bool
}

// toBuy reports whether the node is a machine that this plan buys.
func (n *node) toBuy() bool { return n.group != nil && int64(n.number) >= n.group.Incoming }

// draining reports whether the machine to come is a node that is being drained, as it would be if that were called off.
func (n *node) draining() bool { return n.starting != nil && !n.starting.open }

// returning reports whether the node is a machine that is being given back, and can be had again.
func (n *node) returning() bool {
	return n.group != nil && !n.toBuy() && int64(n.number) >= n.group.Incoming-n.group.Returning
}

// spareNodes recycles the nodes of finished runs, which would be most of a plan's garbage.
var spareNodes = sync.Pool{New: func() any { return new([]node) }}

// runs numbers the runs, so that each can tell the nodes that it has set up from those that it has inherited.
var runs atomic.Uint64

func (r *run) addNodes() {
	entries := r.cluster.Nodes()
	spare, _ := spareNodes.Get().(*[]node)
	r.nodes, r.serial = slices.Grow((*spare)[:0], len(entries))[:len(entries)], runs.Add(1)
	if r.partial != nil {
		return
	}
	r.touched = make([]*node, 0, len(entries))
	for _, entry := range entries {
		r.node(entry)
	}
}

// node returns the run's state for an entry of the ledger, or nil for nil.
func (r *run) node(entry *ledger.Node) *node {
	if entry == nil {
		return nil
	}
	n := &r.nodes[entry.Index()]
	if n.run != r.serial {
		r.setUp(n, entry)
	}
	return n
}

func (r *run) setUp(n *node, entry *ledger.Node) {
	supply := r.supplied.nodes[entry.Index()]
	*n = node{
		Node: n.Node, run: r.serial, open: entry.Usable() && !supply.withheld, removable: supply.removable && entry.Keepers() == 0,
		left: entry.Free(), afterWaiting: entry.Free(), added: supply.added,
	}
	n.Reset(entry)
	if n.ExpectedStorage = nil; supply.storageOf > 0 {
		n.ExpectedStorage = &r.Groups[supply.storageOf-1].Storage
	}
	if supply.billedTo > 0 {
		n.billedTo = &r.Groups[supply.billedTo-1]
	}
	if r.touched = append(r.touched, n); r.settled != nil {
		r.addSettled(n)
	}
}

func (r *run) named(name string) *node { return r.node(r.cluster.Node(name)) }

// nodesWhere looks at every node, which a partial plan cannot.
func (r *run) nodesWhere(test func(*node) bool) (nodes []*node) {
	r.needsAll = true
	for _, n := range r.touched {
		if test(n) {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

func (n *node) protected() bool { return n.Object().Annotations[crds.AnnotationProtected] != "" }

func byName(a, b *node) int {
	if !a.Future() && !b.Future() {
		return a.Index() - b.Index() // The ledger is in order of names.
	}
	return cmp.Compare(a.Name(), b.Name())
}

// byKeeping orders first the nodes that stay anyway, then the fuller ones.
func byKeeping(a, b *node, onA, onB int64) int {
	return cmp.Or(trueFirst(!a.removable, !b.removable), cmp.Compare(onB, onA), byName(a, b))
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
