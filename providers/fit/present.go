package fit

import (
	"slices"
)

// This file shares out the room on the nodes that are usable now.

func (r *run) placeWaiting() {
	r.placeTogether(r.waiting)
	r.watchSuspects()
	for _, n := range r.cluster.index.all {
		n.unclaimed = n.left
		n.removable = n.removable && n.placed == 0
	}
}

func (r *run) placeBuffers() {
	for _, p := range r.placers {
		p.findCertain(r.cluster)
	}
	for rest := r.buffers; len(rest) > 0; {
		mode := rest[0].demand.Mode
		end := slices.IndexFunc(rest, func(c *claim) bool { return c.demand.Mode != mode })
		if end < 0 {
			end = len(rest)
		}
		r.placeTogether(rest[:end])
		rest = rest[end:]
	}
}

// placeTogether serves equals: each keeps what it had before any of them grows.
func (r *run) placeTogether(claims []*claim) {
	for _, c := range claims {
		c.reserve(-1)
		c.keep(false)
	}
	for _, c := range claims {
		if c.demand != nil && c.demand.Had > 0 && !r.memory.knows(c.id) {
			want := c.want
			c.want = min(want, max(c.demand.Had, c.placed))
			r.grow(c)
			c.want = want
		}
	}
	for _, c := range claims {
		r.grow(c)
	}
}

// grow takes room that nobody held, and only then room of those who come later.
func (r *run) grow(c *claim) {
	if c.short() == 0 || c.demand != nil && c.demand.Mode == Pinned {
		return
	}
	nodes := r.candidates(c)
	if c.gathers && c.unanchored() {
		if c.awaitsMachines() {
			return // Starting in another domain would strand them.
		}
		nodes = roomiestDomainFirst(c, nodes)
	}
	if c.demand == nil || c.demand.Mode != Bought {
		c.fill(nodes, c.unreserved)
	}
	c.fill(nodes, c.spare)
}

// candidates returns the nodes with room for the claim, those that could go back last.
func (r *run) candidates(c *claim) []*Node {
	var staying, held, idle []*Node
	for _, n := range r.cluster.index.admitting(c.rules) {
		switch {
		case c.spare(n) == 0:
		case !n.removable:
			staying = append(staying, n)
		case n.placed > 0 || n.wasHeld:
			held = append(held, n)
		default:
			idle = append(idle, n)
		}
		// A shape that minds no other pod cannot use more nodes than it wants chunks.
		if int64(len(staying)) >= c.short() && !c.mindsPods() && c.demand != nil && c.demand.Mode == Bought {
			break
		}
	}
	return slices.Concat(staying, held, idle)
}

func (c *claim) awaitsMachines() bool {
	for n := range c.before {
		if n.offer != nil {
			return true
		}
	}
	return false
}

// roomiestDomainFirst makes pods that must gather start where most of them fit.
func roomiestDomainFirst(c *claim, nodes []*Node) []*Node {
	room := map[string]int64{}
	domain := func(n *Node) string {
		name, _ := n.domain(c.near[0].key)
		return name
	}
	for _, n := range nodes {
		room[domain(n)] += c.spare(n)
	}
	slices.SortStableFunc(nodes, func(a, b *Node) int { return int(room[domain(b)] - room[domain(a)]) })
	return nodes
}

// recordPresent notes the outcome of each buffer on today's nodes.
func (r *run) recordPresent() {
	r.memory.forget()
	for _, c := range r.waiting {
		r.hold(c, false)
	}
	for _, c := range r.buffers {
		outcome := &Outcome{Want: c.want, Ready: c.placed, Doubts: c.Unmodelled, Nodes: make([]Holding, 0, len(c.on))}
		if !c.wholeNodes() {
			outcome.Ready = min(c.placed, c.certain)
			c.certain -= outcome.Ready
		}
		if c.doubt != "" {
			outcome.Doubts = append(slices.Clip(outcome.Doubts), c.doubt)
		} else if outcome.Ready < c.placed && c.short() == 0 {
			outcome.Doubts = append(slices.Clip(outcome.Doubts), "the order in which the scheduler picks nodes, which decides whether the rest fit")
		}
		for _, n := range r.hold(c, false) {
			room := Resources{}.Plus(c.footprint(n), c.on[n])
			outcome.Nodes = append(outcome.Nodes, Holding{Name: n.name, Chunks: c.on[n], Room: room, Share: share(room, n.size)})
			n.heldAt = r.Now
		}
		r.plan.Outcomes[c.demand.UID] = outcome
	}
}

// hold remembers where a claim is, on real nodes or on machines to come, and returns those by name.
func (r *run) hold(c *claim, toCome bool) []*Node {
	nodes := make([]*Node, 0, len(c.on))
	r.memory.meet(c.id)
	for n := range c.on {
		if n.offer == nil {
			r.plan.Needed[n.name] = r.plan.Needed[n.name] || c.demand != nil && c.demand.Mode == Bought
		}
		if (n.offer != nil) == toCome {
			nodes = append(nodes, n)
		}
	}
	slices.SortFunc(nodes, byName)
	for _, n := range nodes {
		r.memory.note(c.id, n, c.on[n]) // In order, since the next plan calls on machines as it recalls them.
	}
	return nodes
}

// share returns the largest part that used is of any resource of size, slots aside.
func share(used, size Resources) float64 {
	var largest float64
	used.pods = 0
	for name, amount := range used.All() {
		if whole := size.Get(name); whole > 0 {
			largest = max(largest, float64(amount)/float64(whole))
		}
	}
	return largest
}
