package constraint

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/providers/fit/internal/devices"
	"github.com/headroom-operator/headroom/providers/fit/internal/ledger"
	"github.com/headroom-operator/headroom/providers/fit/internal/resources"
	"github.com/headroom-operator/headroom/providers/fit/internal/shape"
)

// Node is a node, or a machine to come, with what one plan has placed on it.
type Node struct {
	*ledger.Node
	// Present is set on the future node that a starting node will turn into, and is the starting node.
	Present *ledger.Node
	// ExpectedStorage is what the node's group is believed to give its nodes for volumes, or nil.
	ExpectedStorage *NodeStorage
	// ExpectedDevices describes the devices of a machine to come.
	ExpectedDevices devices.Expected
	planned         []placement
}

type placement struct {
	shape *shape.Shape
	pods  int64
}

// Reset makes n stand for a node with nothing planned on it, and reuses its memory.
func (n *Node) Reset(node *ledger.Node) { n.Node, n.planned = node, n.planned[:0] }

// Add puts pods on the node for the rules about that node alone. Checker.Place is for a shape that has a checker.
func (n *Node) Add(s *shape.Shape, pods int64) {
	if i := slices.IndexFunc(n.planned, func(p placement) bool { return p.shape == s }); i >= 0 {
		n.planned[i].pods += pods
	} else {
		n.planned = append(n.planned, placement{s, pods})
	}
}

// occupants yields what a pod of shape s would share the node with, as shapes and their
// counts. That is the pods that are bound or nominated there, the DaemonSet pods that are about
// to come, and all that the plan has placed. It leaves out placeholder pods, and the expendable
// pods that s can preempt. One shape may be yielded several times.
func (n *Node) occupants(s *shape.Shape) func(func(*shape.Shape, int64) bool) {
	return func(yield func(*shape.Shape, int64) bool) {
		for _, other := range n.Shapes() {
			if !shape.Displaces(s, other) && !yield(other, 1) {
				return
			}
		}
		for _, p := range n.planned {
			if p.pods > 0 && !yield(p.shape, p.pods) {
				return
			}
		}
	}
}

// Cycle is what the checkers of one plan share.
type Cycle struct {
	*Cache
	// withheld names the nodes that are starting or leaving, and so have no room to give.
	// staying has the domains of all other nodes. It is nil until RecountSpread needs it.
	withheld []string
	staying  *domainSets
	// These index the plan's anti-affinity filters: inNamespace by the namespace of the
	// filter's shape, and repelling by each namespace that its terms cover.
	inNamespace, repelling map[string][]*antiAffinity
	// claims has the ReadWriteOnce claims of the plan's shapes, and taken the bytes that it has placed in each pool.
	claims map[types.NamespacedName]*claimUse
	taken  map[*pool]int64
	// devices is nil until a shape has device claims.
	devices *devices.Plan
}

// NewCycle begins a plan. withheld names the nodes that are starting or leaving, and may be nil.
func (c *Cache) NewCycle(withheld []string) *Cycle {
	return &Cycle{Cache: c, withheld: withheld, inNamespace: map[string][]*antiAffinity{}, repelling: map[string][]*antiAffinity{}}
}

// Checker applies all rules to one shape during one plan.
type Checker struct {
	shape   *shape.Shape
	cycle   *Cycle
	filters []filter
	devices *devicesFilter // One of filters, or nil.
	podCounts
	claims   readWriteOnce
	capacity *capacityFilter
}

// usualFilters is as many as most shapes have.
const usualFilters = 4

// NewChecker returns a shape's checker. Make one for every shape in the plan before placing any.
func (y *Cycle) NewChecker(s *shape.Shape) *Checker {
	c := &Checker{shape: s, cycle: y, podCounts: y.countPods(s), filters: make([]filter, 0, usualFilters)}
	for _, r := range rules {
		if f := r.start(c); f != nil {
			c.filters = append(c.filters, f)
		}
	}
	return c
}

// Room returns how many more pods fit on a node from Admitting. The caller keeps track of free, which
// is what the node has left, because Place does not subtract requests. Topology spread is left to Allowance.
func (c *Checker) Room(n *Node, free resources.Resources) int64 {
	if len(n.Expendable()) > 0 {
		free = c.withPreemption(n, free)
	}
	most := free.Holds(c.shape.Requests)
	for i := 0; i < len(c.filters) && most > 0; i++ {
		most = min(most, c.filters[i].limit(n))
	}
	return max(most, 0)
}

// withPreemption adds to free what the shape can take from expendable pods.
func (c *Checker) withPreemption(n *Node, free resources.Resources) resources.Resources {
	for _, other := range n.Expendable() {
		if shape.Displaces(c.shape, other) {
			free = free.Plus(other.Requests, 1)
		}
	}
	return free
}

// Place tells the rules that the plan puts pods on a node or, with a negative number, takes them off.
func (c *Checker) Place(n *Node, pods int64) {
	n.Add(c.shape, pods)
	for _, f := range c.filters {
		f.placed(n, pods)
	}
}

// Obstacle says why a group's next node would take no pod, or returns "" if it would take one.
func (c *Checker) Obstacle(n *Node) string {
	if why := nodeFilterObstacle(shape.Filter(c.shape), n.Object()); why != "" {
		return why
	}
	for name, needs := range c.shape.Requests.All() {
		if has := max(c.withPreemption(n, n.Free()).Get(name), 0); has < needs {
			return fmt.Sprintf("a chunk needs %s %s and a node has %s to give", resources.Quantity(name, needs), name, resources.Quantity(name, has))
		}
	}
	for _, f := range c.filters {
		if why := f.obstacle(n); why != "" {
			return why
		}
	}
	if c.Allowance(n) == 0 {
		return "topology spread needs room in another domain first"
	}
	return ""
}
