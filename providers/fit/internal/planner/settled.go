package planner

import (
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-operator/headroom/providers/fit/internal/constraint"
	"github.com/headroom-operator/headroom/providers/fit/internal/ledger"
	"github.com/headroom-operator/headroom/providers/fit/internal/shape"
)

// settledBuffer is a buffer that kept exactly the room that it had, and would again. A partial
// plan leaves it out, until something changes that its last plan depended on.
type settledBuffer struct {
	Demand
	// current is the same demand in the latest input, and seenIn the number of that plan.
	current *Demand
	seenIn  int
	on      []*ledger.Node
	// lookedAt is how far into the ledger's nodes it has looked at the room of those that admit it.
	lookedAt int
	// short says that it lacks room, and groups then names those that could change that.
	short  bool
	groups []string
}

// settledChunks is a settled buffer's room on one node.
type settledChunks struct {
	*settledBuffer
	Holding
}

// settled holds the settled buffers, with their part of the plan.
type settled struct {
	buffers     map[types.UID]*settledBuffer
	byNode      map[*ledger.Node][]settledChunks
	byNamespace map[string]sets.Set[*settledBuffer]
	// reaching are those that constraint.Reaches, and looking those that have looked at nodes besides their own.
	reaching, looking sets.Set[*settledBuffer]

	outcomes  map[types.UID]*Outcome
	positions map[string][]position
	needed    map[string]bool
}

func newSettled(buffers int) *settled {
	return &settled{
		buffers: make(map[types.UID]*settledBuffer, buffers), byNode: make(map[*ledger.Node][]settledChunks, buffers), byNamespace: map[string]sets.Set[*settledBuffer]{},
		reaching: sets.New[*settledBuffer](), looking: sets.New[*settledBuffer](),
		outcomes: make(map[types.UID]*Outcome, buffers), positions: make(map[string][]position, buffers), needed: make(map[string]bool, buffers),
	}
}

// settles reports whether the demand would come out of the next plan as it has out of this one, if nothing changed.
func (r *run) settles(d *demand) bool {
	b := d.buffer
	if d.shifted || b.Stale || d.DevicesUncounted() || !r.last.knows(d.id) || !slices.Equal(r.last.positions[d.id], r.next.positions[d.id]) {
		return false
	}
	if now, known := r.last.shortfalls[b.UID]; b.NearQuota && (!known || !now.since.IsZero() || now != r.next.shortfalls[b.UID]) {
		return false
	}
	// Under a total cap, every purchase changes what the others can afford.
	return d.short() == 0 || r.Policy.MaxHourlyCost == nil && !r.anyStarting() &&
		!slices.ContainsFunc(r.groups, func(g *group) bool { return g.busy() && r.concerns(g, d) })
}

// concerns reports whether any kind of the group's machines could hold the demand, or would count in its topology spread.
func (r *run) concerns(g *group, d *demand) bool {
	test := func(kind *group) bool { return r.admits(kind, d.shape) || d.SpreadCounts(&kind.blank.Node) }
	return slices.ContainsFunc(g.kinds, test) || slices.ContainsFunc(g.trials, test)
}

// anyStarting reports whether a node is starting or draining. It may turn out unlike its group's next one.
func (r *run) anyStarting() bool { return len(r.machines) > 0 && r.machines[0].starting != nil }

// busy reports whether the group has machines to come, or may be put on trial.
func (g *stock) busy() bool {
	return g.Incoming > 0 || len(g.machines)+len(g.Trial.Templates) > 0 || g.Trial.Storage != nil
}

func (s *settled) add(r *run, d *demand) {
	outcome := r.plan.Outcomes[d.buffer.UID]
	b := &settledBuffer{Demand: *d.buffer, current: d.buffer, lookedAt: d.lookedAt, short: d.short() > 0}
	if constraint.ClaimsDevices(d.shape) {
		b.lookedAt = math.MaxInt // Its claims are tried on every node.
	}
	for _, g := range r.groups {
		if b.short && r.concerns(g, d) {
			b.groups = append(b.groups, g.ID)
		}
	}
	for _, h := range outcome.Nodes {
		n := r.cluster.Node(h.Name)
		b.on, s.byNode[n] = append(b.on, n), append(s.byNode[n], settledChunks{b, h})
		s.needed[h.Name] = s.needed[h.Name] || b.Mode == Bought
	}
	if s.byNamespace[b.Shape.Namespace] == nil {
		s.byNamespace[b.Shape.Namespace] = sets.New[*settledBuffer]()
	}
	if s.byNamespace[b.Shape.Namespace].Insert(b); constraint.Reaches(b.Shape) {
		s.reaching.Insert(b)
	}
	if b.lookedAt > 0 || b.short {
		s.looking.Insert(b)
	}
	s.buffers[b.UID], s.outcomes[b.UID], s.positions[d.id] = b, outcome, r.next.positions[d.id]
}

func (s *settled) remove(b *settledBuffer) {
	delete(s.buffers, b.UID)
	delete(s.outcomes, b.UID)
	delete(s.positions, string(b.UID))
	delete(s.reaching, b)
	delete(s.looking, b)
	if len(s.byNamespace[b.Shape.Namespace].Delete(b)) == 0 {
		delete(s.byNamespace, b.Shape.Namespace)
	}
	for _, n := range b.on {
		rest := slices.DeleteFunc(s.byNode[n], func(c settledChunks) bool { return c.settledBuffer == b })
		s.byNode[n], s.needed[n.Name()] = rest, slices.ContainsFunc(rest, func(c settledChunks) bool { return c.Mode == Bought })
		if len(rest) == 0 {
			delete(s.byNode, n)
			delete(s.needed, n.Name())
		}
	}
}

// mayBeRelatedTo yields buffers among which are all that are Related to the shape, some more than once.
func (s *settled) mayBeRelatedTo(to *shape.Shape, visit func(*settledBuffer)) {
	each := func(buffers sets.Set[*settledBuffer]) {
		for b := range buffers {
			visit(b)
		}
	}
	named, byLabel := constraint.RepelledNamespaces(to)
	if byLabel {
		for _, b := range s.buffers {
			visit(b)
		}
		return
	}
	each(s.reaching)
	each(s.byNamespace[to.Namespace])
	for _, namespace := range named {
		if namespace != to.Namespace {
			each(s.byNamespace[namespace])
		}
	}
}

// tier orders buffers as byPrecedence does, as far as one may take another's room.
func (d *Demand) tier() int64 { return int64(d.Mode)<<33 - int64(d.Priority) }

// The tiers before and after every buffer's.
const beforeBuffers, afterBuffers = math.MinInt64, math.MaxInt64

// addSettled puts on a node what the settled buffers would have there by now, had they taken part.
func (r *run) addSettled(n *node) {
	for _, c := range r.settled.byNode[n.Node.Node] {
		n.wasUsed, n.bufferWasHere = n.wasUsed || c.Mode != Pinned, true
		n.reserved = n.reserved.Plus(c.Room, 1)
	}
	r.placeSettled(n, beforeBuffers)
}

// reachTier places the settled buffers up to that tier. They keep their room before any equal grows.
func (r *run) reachTier(tier int64) {
	from := r.tier
	if r.tier = tier; r.settled != nil {
		for _, n := range r.touched {
			r.placeSettled(n, from)
		}
	}
}

func (r *run) placeSettled(n *node, after int64) {
	for _, c := range r.settled.byNode[n.Node.Node] {
		if tier := c.tier(); after < tier && tier <= r.tier {
			n.reserved, n.left = n.reserved.Plus(c.Room, -1), n.left.Plus(c.Room, -1)
			n.placed, n.held, n.whole = n.placed+c.Chunks, n.held+c.Chunks, c.WholeNodes
			n.Add(c.Shape, c.Chunks)
		}
	}
}
