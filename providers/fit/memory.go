package fit

import (
	"slices"
)

// memory is where everything stood in the last plan. It covers machines to come
// too, so that each serves the claims that it was bought for when it arrives.
type memory struct {
	spots map[string][]spot // By claim.
	// arrived holds the nodes that each group with machines to come had.
	arrived map[string]map[string]bool
	// occupied holds the nodes that had something placed on them.
	occupied map[string]bool
}

// spot is a place on a node, or on the numbered machine to come of a group.
type spot struct {
	node, group string
	machine     int
	chunks      int64
}

func (m *memory) forget() {
	m.spots, m.arrived = make(map[string][]spot, len(m.spots)), map[string]map[string]bool{}
	m.occupied = make(map[string]bool, len(m.occupied))
}

func (m *memory) knows(claim string) bool {
	_, known := m.spots[claim]
	return known
}

func (m *memory) meet(claim string) {
	if !m.knows(claim) {
		m.spots[claim] = nil
	}
}

func (m *memory) note(claim string, n *Node, chunks int64) {
	s := spot{node: n.name, chunks: chunks}
	if o := n.offer; o != nil {
		s = spot{group: o.ID, machine: n.number, chunks: chunks}
		if m.arrived[o.ID] == nil {
			m.arrived[o.ID] = make(map[string]bool, len(o.Nodes))
			for _, name := range o.Nodes {
				m.arrived[o.ID][name] = true
			}
		}
	} else {
		m.occupied[n.name] = true
	}
	m.spots[claim] = append(m.spots[claim], s)
}

// recall gives each claim its last places, and reserves them.
func (r *run) recall() {
	view := View{r.cluster}
	offers, newcomers := map[string]*offer{}, map[string][]string{}
	for _, o := range r.offers {
		if had := r.memory.arrived[o.ID]; had != nil {
			offers[o.ID] = o
			newcomers[o.ID] = slices.DeleteFunc(slices.Clone(o.Nodes), func(name string) bool { return had[name] })
			slices.Sort(newcomers[o.ID])
		}
	}
	find := func(s spot) *Node {
		o, came := offers[s.group], newcomers[s.group]
		switch {
		case s.group == "":
			return view.Node(s.node)
		case s.machine < len(came) && r.memory.occupied[came[s.machine]]:
			return nil // The node was usable before it was known to be this machine, and is somebody's by now.
		case s.machine < len(came):
			return view.Node(came[s.machine])
		case o != nil && int64(s.machine-len(came)) < o.Incoming:
			return r.machine(o, s.machine-len(came))
		default:
			return nil
		}
	}
	for _, c := range slices.Concat(r.waiting, r.buffers) {
		if c.demand != nil && c.demand.Mode == Pinned {
			c.before = r.pinned(c)
		} else {
			c.before = make(map[*Node]int64, len(r.memory.spots[c.id]))
			for _, s := range r.memory.spots[c.id] {
				if n := find(s); n != nil {
					c.before[n] += s.chunks
					n.wasHeld = true
				}
			}
		}
		if c.demand != nil {
			// The room was held up to now, however long ago the last plan was.
			for n := range c.before {
				n.heldAt = r.Now
			}
		}
		c.reserve(1)
	}
	if r.memory.spots == nil {
		// After a restart, the protection on a node is the best sign that it held room.
		for _, n := range r.cluster.index.all {
			n.wasHeld = n.protected()
		}
	}
}

// pinned returns the chunks that a buffer's bound placeholders make room for.
// It goes by their requests, so ones of an earlier shape still count.
func (r *run) pinned(c *claim) map[*Node]int64 {
	held := map[*Node]Resources{}
	for _, pod := range r.cluster.placeholder[c.demand.UID] {
		if n := r.cluster.nodeOf(pod); n != nil && pod.Bound && !pod.Terminating {
			held[n] = held[n].Plus(pod.Shape.Requests, 1)
		}
	}
	chunks := make(map[*Node]int64, len(held))
	for n, room := range held {
		chunks[n] = room.Holds(c.Requests)
	}
	return chunks
}
