package planner

import (
	"cmp"
	"iter"
	"slices"

	"github.com/headroom-operator/headroom/providers/fit/internal/constraint"
	"github.com/headroom-operator/headroom/providers/fit/internal/ledger"
	"github.com/headroom-operator/headroom/providers/fit/internal/resources"
	"github.com/headroom-operator/headroom/providers/fit/internal/shape"
)

// placeBuffers shares out what the waiting pods have left on the nodes that are usable now.
func (r *run) placeBuffers() {
	for _, n := range r.touched {
		n.afterWaiting, n.removable = n.left, n.removable && n.placed == 0
	}
	bursts := r.bursts()
	for d := range r.each(r.waiting, r.buffers) {
		if d == d.demands[0] { // Once for each shape.
			r.findCertain(d.shapeState, bursts)
		}
	}
	for equals := range tiers(r.buffers) {
		r.reachTier(equals[0].buffer.tier())
		r.placeEquals(equals)
	}
	r.reachTier(afterBuffers)
}

// tiers splits demands, which are in order, where the mode or the priority of buffers changes.
// Waiting pods go with the first buffers.
func tiers(demands []*demand) iter.Seq[[]*demand] {
	return func(yield func([]*demand) bool) {
		for start, end := 0, 1; end <= len(demands); end++ {
			if end < len(demands) {
				if a, b := demands[end-1].buffer, demands[end].buffer; a == nil || a.tier() == b.tier() {
					continue
				}
			}
			if !yield(demands[start:end]) {
				return
			}
			start = end
		}
	}
}

// outranks reports whether the demand may take room from a buffer that is served later.
func (r *run) outranks(d *demand) bool { return !d.is(Bought) || d.buffer.tier() < r.lastTier }

// bursts describes the buffers' pods for topology spread.
func (r *run) bursts() *constraint.Bursts {
	b := &constraint.Bursts{Shapes: make([]*shape.Shape, 0, len(r.buffers)), Pods: func(s *shape.Shape) (pods int64) {
		for _, d := range r.shapes[s].demands {
			pods += d.placed
		}
		return pods
	}}
	for _, d := range r.buffers {
		if d == d.demands[len(d.demands)-1] { // Once for each shape. Waiting pods come first.
			b.Shapes = append(b.Shapes, d.shape)
		}
	}
	return b
}

// lookAt returns a node, and notes that the shape's room depends on it.
func (r *run) lookAt(s *shapeState, entry *ledger.Node) *node {
	s.lookedAt = max(s.lookedAt, entry.Index()+1)
	return r.node(entry)
}

func (r *run) findCertain(s *shapeState, bursts *constraint.Bursts) {
	var wanted int64
	for _, d := range s.demands {
		wanted += d.want
	}
	free := func(entry *ledger.Node) resources.Resources { return r.lookAt(s, entry).afterWaiting }
	room := func(entry *ledger.Node) int64 { return s.room(r.node(entry), free(entry)) }
	s.certain, s.doubt = s.Certain(wanted, room, free)
	s.shared = s.SharedSpread(bursts, room, free)
}

// placeEquals serves demands of one rank: each keeps what it had before any of them grows.
func (r *run) placeEquals(demands []*demand) {
	for d := range r.each(demands) {
		d.reserve(-1)
	}
	r.regain(demands)
	r.regainDevices(demands)
	for d := range r.each(demands) {
		r.noteShifts(d, d.before)
		r.grow(d)
	}
}

// regain gives each demand back as much as still fits of what it had.
func (r *run) regain(demands []*demand) {
	for d := range r.each(demands) {
		d.keep(false)
	}
	// After a restart there is no last plan, so each first gets back what its status says that it had.
	for d := range r.each(demands) {
		if had := r.hadByStatus(d); had > 0 {
			want := d.want
			d.want = min(want, max(had, d.placed))
			r.grow(d)
			d.want = want
		}
	}
}

func (r *run) hadByStatus(d *demand) int64 {
	if d.buffer == nil || r.last.knows(d.id) {
		return 0
	}
	return d.buffer.Had
}

// grow takes room that nobody had, and only then the room of those who are served later.
func (r *run) grow(d *demand) {
	if d.short() == 0 || d.is(Pinned) {
		return
	}
	nodes := r.candidates(d)
	if key, ok := d.FirstPodDecides(); ok {
		for n := range d.before {
			if n.Future() && !n.draining() {
				return // Starting in another domain would strand the machines that were bought for it.
			}
		}
		sortRoomiestDomainFirst(d, nodes, key)
	}
	if !d.is(Bought) {
		d.fill(nodes, d.unreserved)
		d.fill(nodes, d.spare)
		return
	}
	if r.outranks(d) {
		d.fill(nodes, d.withinOwnCap(func(n *node) int64 { return min(d.unreserved(n), d.unawaited(n)) }))
	}
	d.fill(nodes, d.withinOwnCap(d.unawaited))
}

// candidates returns the nodes with room for the demand, those that could go back last.
func (r *run) candidates(d *demand) []*node {
	var staying, used, idle []*node
	// A shape without rules about other pods cannot use more nodes than it wants chunks.
	stopEarly := !shape.Constrained(d.shape) && !r.outranks(d)
	for _, entry := range r.cluster.Admitting(d.shape) {
		switch n := r.lookAt(d.shapeState, entry); {
		case d.spare(n) == 0:
		case !n.removable:
			staying = append(staying, n)
		case n.placed > 0 || n.wasUsed:
			used = append(used, n)
		default:
			idle = append(idle, n)
		}
		if stopEarly && int64(len(staying)) >= d.short() {
			break
		}
	}
	return slices.Concat(staying, used, idle)
}

// sortRoomiestDomainFirst makes pods that must stay together start where most of them fit.
func sortRoomiestDomainFirst(d *demand, nodes []*node, key string) {
	room := map[string]int64{}
	domain := func(n *node) string {
		name, _ := n.Domain(key)
		return name
	}
	for _, n := range nodes {
		room[domain(n)] += d.spare(n)
	}
	slices.SortStableFunc(nodes, func(a, b *node) int { return cmp.Compare(room[domain(b)], room[domain(a)]) })
}

// recordNodes writes each buffer's outcome on today's nodes into the plan.
func (r *run) recordNodes() {
	for d := range r.each(r.waiting, r.buffers) {
		nodes := r.remember(d, false)
		r.noteShifts(d, d.before)
		if d.today, d.ready = d.placed, d.placed; d.buffer == nil {
			continue
		}
		outcome := &Outcome{Want: d.want, Ready: d.placed, Short: d.short(), Doubts: constraint.Unmodelled(d.shape, r.Schedulers), Nodes: make([]Holding, 0, len(nodes))}
		if !d.wholeNodes() {
			outcome.Ready = min(d.placed, d.certain)
			d.ready, d.certain = outcome.Ready, d.certain-outcome.Ready
		}
		if d.doubt != "" {
			outcome.Doubts = append(slices.Clip(outcome.Doubts), d.doubt)
		} else if outcome.Ready < d.placed && d.short() == 0 {
			outcome.Doubts = append(slices.Clip(outcome.Doubts), "the order in which the scheduler picks nodes, which decides whether the rest fit")
		}
		if doubt := d.shared.Doubt(); doubt != "" {
			outcome.Doubts = append(slices.Clip(outcome.Doubts), doubt)
		}
		for _, n := range nodes {
			room := resources.Resources{}.Plus(d.footprint(n), d.on[n])
			outcome.Nodes = append(outcome.Nodes, Holding{Name: n.Name(), Chunks: d.on[n], Room: room, Share: resources.Share(room, n.Size())})
			n.bufferWasHere = true
		}
		r.plan.Outcomes[d.buffer.UID] = outcome
	}
}
