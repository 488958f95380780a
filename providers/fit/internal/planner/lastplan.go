package planner

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-operator/headroom/providers/fit/internal/resources"
)

// lastPlan is what one plan leaves for the next, so that room stays where it is. It covers
// machines to come too, so that each serves the demands that it was bought for when it arrives.
type lastPlan struct {
	// positions is by demand. It is nil before the first plan.
	positions map[string][]position
	// groupNodes holds the nodes that each group with machines to come had already.
	groupNodes map[string][]string
	// roomSince holds since when each unschedulable pod has had room; zero if it has none.
	roomSince map[types.UID]time.Time
	// shortfalls has an entry for each buffer that is near its quota.
	shortfalls map[types.UID]shortfall
	// neededAsOverflow and consolidated are from the last plan that repacked.
	neededAsOverflow map[string]bool
	consolidated     consolidated
}

// position is some chunks on a node, or on the numbered machine to come of a group.
type position struct {
	node, group string
	machine     int
	chunks      int64
	// trial says that the machine was taken to be the group's Trial.
	trial bool
}

// successor returns a lastPlan for the next run to fill in.
func (l *lastPlan) successor(buffers int) lastPlan {
	return lastPlan{
		positions: make(map[string][]position, buffers), groupNodes: map[string][]string{},
		roomSince: map[types.UID]time.Time{}, shortfalls: map[types.UID]shortfall{}, neededAsOverflow: l.neededAsOverflow, consolidated: l.consolidated,
	}
}

func (l *lastPlan) knows(demand string) bool {
	_, known := l.positions[demand]
	return known
}

// remember notes where a demand is, on nodes or on machines to come, and returns those by name.
func (r *run) remember(d *demand, future bool) []*node {
	nodes := make([]*node, 0, len(d.on))
	for n := range d.on {
		if here := n.home(); !here.Future() {
			r.plan.Needed[here.Name()] = d.is(Bought) || r.plan.Needed[here.Name()]
		} else if name := n.group.Trial.Node; name != "" && n.group.isTrial() {
			r.plan.Needed[name] = d.is(Bought) || r.plan.Needed[name]
		}
		if n.Future() == future {
			nodes = append(nodes, n)
		}
	}
	slices.SortFunc(nodes, byName) // The next run sets machines up in the order in which it recalls them.
	positions := slices.Grow(r.next.positions[d.id], len(nodes))
	for _, n := range nodes {
		p := position{node: n.Name(), chunks: d.on[n]}
		if g := n.group; n.starting != nil {
			p.node = n.starting.Name()
		} else if g != nil && len(g.kinds) != 1 {
			continue // Which zone an arrival turns out to be in changes what the other machines should be.
		} else if g != nil {
			p.node, p.group, p.machine, p.trial = "", g.ID, n.number, g.isTrial()
			if _, noted := r.next.groupNodes[g.ID]; !noted {
				r.next.groupNodes[g.ID] = slices.Clone(g.Nodes)
			}
		}
		positions = append(positions, p)
	}
	r.next.positions[d.id] = positions
	return nodes
}

// recallLastPlan tells each demand where it was, and reserves that room for it.
func (r *run) recallLastPlan() {
	find := r.positionFinder()
	for d := range r.each(r.waiting, r.buffers) {
		if d.is(Pinned) {
			d.before = r.placeholderChunks(d)
		} else {
			d.before = make(map[*node]int64, len(r.last.positions[d.id]))
			for _, p := range r.last.positions[d.id] {
				if n := find(p); n != nil {
					d.before[n] += p.chunks
					if n.wasUsed = true; n.finished != nil {
						if d.before[n.finished] == 0 {
							n.awaitedBy = append(n.awaitedBy, d)
						}
						d.before[n.finished] += p.chunks
					}
				}
			}
		}
		for n := range d.before {
			n.bufferWasHere = n.bufferWasHere || d.buffer != nil
		}
		d.reserve(1)
	}
	if r.last.positions == nil {
		// After a restart, the protection on a node is the best sign that it held room.
		for _, n := range r.touched {
			n.wasUsed = n.protected()
		}
	}
}

// positionFinder returns a function that finds where a position of the last plan is now, or nil.
// A group's first machines to come are taken to be the nodes that it has gained since.
func (r *run) positionFinder() func(position) *node {
	groups, gained, occupied := map[string]*group{}, map[string][]string{}, sets.New[string]()
	for _, g := range r.groups {
		had, noted := r.last.groupNodes[g.ID]
		if !noted {
			continue
		}
		if groups[g.ID] = g; !slices.Equal(had, g.Nodes) {
			gained[g.ID] = slices.DeleteFunc(slices.Sorted(slices.Values(g.Nodes)), sets.New(had...).Has)
		}
	}
	if len(gained) > 0 {
		for _, positions := range r.last.positions {
			for _, p := range positions {
				occupied.Insert(p.node)
			}
		}
	}
	return func(p position) *node {
		switch g, nodes := groups[p.group], gained[p.group]; {
		case p.group == "":
			return r.named(p.node)
		case p.machine < len(nodes) && occupied.Has(nodes[p.machine]):
			return nil // The node was usable before it was known to be this machine, and is somebody's by now.
		case p.machine < len(nodes):
			return r.named(nodes[p.machine])
		case g == nil || len(g.kinds) > 1 || int64(p.machine-len(nodes)) >= g.Incoming:
			return nil
		case p.trial && len(g.trials) != 1:
			return nil
		case p.trial && g.Trial.Node == "":
			return r.machine(g.trials[0], p.machine-len(nodes))
		default:
			return r.machine(g, p.machine-len(nodes))
		}
	}
}

// placeholderChunks returns the chunks that a buffer's bound placeholders make room for.
// It goes by their requests, so ones of an earlier shape still count.
func (r *run) placeholderChunks(d *demand) map[*node]int64 {
	held, chunks := map[*node]resources.Resources{}, map[*node]int64{}
	for _, pod := range r.cluster.Placeholders()[d.buffer.UID] {
		if n := r.node(r.cluster.NodeOf(pod)); n != nil && pod.Bound && !pod.Terminating {
			held[n] = held[n].Plus(pod.Shape.Requests, 1)
			chunks[n] = held[n].Holds(d.shape.Requests)
		}
	}
	return chunks
}
