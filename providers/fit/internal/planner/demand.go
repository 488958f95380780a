package planner

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-operator/headroom/providers/fit/internal/constraint"
	"github.com/headroom-operator/headroom/providers/fit/internal/ledger"
	"github.com/headroom-operator/headroom/providers/fit/internal/resources"
	"github.com/headroom-operator/headroom/providers/fit/internal/shape"
)

// shapeState is what the demands of one shape share within a run.
type shapeState struct {
	*constraint.Checker
	shape   *shape.Shape
	demands []*demand
	// certain and doubt are from Checker.Certain. Each buffer's ready chunks come off certain.
	certain int64
	doubt   string
	shared  *constraint.SharedSpread
	// lookedAt is how far into the ledger's nodes the run has looked for room for the shape.
	lookedAt int
	// recounted says that its spread has been counted for the cluster as it will be.
	recounted bool
}

// demand is a need for room within one run: a buffer's, or that of the waiting pods of one shape.
type demand struct {
	*shapeState
	id     string
	object object // What is quarantined if the demand causes a panic.
	// buffer is nil for waiting pods.
	buffer *Demand
	pods   []*ledger.Pod
	// moved is set in a what-if for pods that would be evicted, and is one of them.
	moved *ledger.Pod

	// today is the part of placed that is on today's nodes, and ready the part of that which is sure to fit.
	want, placed, today, ready int64
	// optional is the part of want that is not worth a purchase.
	optional int64
	// on is where its chunks are, and before where they were in the last plan.
	on, before map[*node]int64
	// shifted says that it has not, at every step, had exactly what it had before.
	shifted bool
	// choices is how many nodes and groups admit the shape.
	choices int
	// excluded names the machines that it may not use.
	excluded sets.Set[string]
	// spent is what counts against the buffer's own cap, while machines are being chosen.
	spent float64
	// cannotBeWhole is set for an all-or-nothing buffer that gets nothing, and obstacles then says why.
	cannotBeWhole bool
	obstacles     []Obstacle
}

func (r *run) newDemand(id string, s *shape.Shape) *demand {
	if r.shapes[s] == nil {
		r.shapes[s] = &shapeState{Checker: r.cluster.NewChecker(s), shape: s}
	}
	d := &demand{shapeState: r.shapes[s], id: id, object: r.current, on: map[*node]int64{}, choices: len(r.cluster.Admitting(s))}
	for _, g := range r.groups {
		if r.admits(g, s) {
			d.choices++
		}
	}
	d.demands = append(d.demands, d)
	return d
}

func (r *run) findLastTier() int64 {
	if r.partial != nil && r.partial.sameDemands {
		return r.partial.lastTier
	}
	last := int64(beforeBuffers)
	for _, b := range r.Demands {
		if _, quarantined := r.until[object{buffer: b.UID}]; !quarantined {
			last = max(last, b.tier())
		}
	}
	return last
}

func (r *run) addBuffers() {
	r.lastTier = r.findLastTier()
	for _, b := range r.takingPart() {
		if !r.begin(object{buffer: b.UID}) {
			r.chargePlaceholders(b)
			continue
		}
		want := max(0, min(b.Count, r.seatsLeft(b)))
		if r.evacuation != nil {
			want = min(want, r.evacuation.had[string(b.UID)])
		}
		d := r.newDemand(string(b.UID), b.Shape)
		if d.buffer, d.want, d.excluded = b, want, r.excluded.of(d.id); b.Frozen {
			d.optional = want
		}
		r.buffers = append(r.buffers, d)
	}
	r.end()
}

// seatsLeft returns what the matching pods, placed or waiting, leave of the buffer's Seats.
func (r *run) seatsLeft(b *Demand) int64 {
	if b.Seats == nil {
		return resources.Unbounded
	}
	left := b.Seats.Total
	for pod := range r.cluster.Pods(b.Shape.Namespace, b.Seats.Selector) {
		if ledger.Placed(pod) {
			left--
		}
	}
	for _, d := range r.waiting {
		if d.moved == nil && d.shape.Namespace == b.Shape.Namespace && b.Seats.Selector.Matches(d.shape.Labels) {
			left -= d.want
		}
	}
	return max(left, b.Seats.Least)
}

// byPrecedence orders buffers by mode and priority and waiting pods by priority, then the most constrained, the largest, the oldest.
func byPrecedence(a, b *demand) int {
	first, age := cmp.Compare(b.shape.Priority, a.shape.Priority), 0
	if a.buffer != nil {
		first = cmp.Or(cmp.Compare(a.buffer.Mode, b.buffer.Mode), cmp.Compare(b.buffer.Priority, a.buffer.Priority), trueFirst(a.buffer.WholeNodes, b.buffer.WholeNodes))
		age = a.buffer.Created.Compare(b.buffer.Created)
	}
	return cmp.Or(first,
		cmp.Compare(resources.ExtendedKinds(b.shape.Requests), resources.ExtendedKinds(a.shape.Requests)),
		trueFirst(constraint.ClaimsDevices(a.shape), constraint.ClaimsDevices(b.shape)),
		cmp.Compare(a.choices, b.choices),
		trueFirst(shape.Constrained(a.shape), shape.Constrained(b.shape)),
		resources.CompareSize(b.shape.Requests, a.shape.Requests),
		age, cmp.Compare(a.id, b.id))
}

func (d *demand) short() int64 { return d.want - d.placed }

func (d *demand) is(mode Mode) bool { return d.buffer != nil && d.buffer.Mode == mode }

func (d *demand) wholeNodes() bool { return d.buffer != nil && d.buffer.WholeNodes }

// room returns how many pods of the shape go onto a node with that much free, ignoring spread.
func (s *shapeState) room(n *node, free resources.Resources) int64 {
	if !n.open || n.whole {
		return 0
	}
	return s.Room(&n.Node, free)
}

// spare returns how many chunks the node can still take, ignoring spread.
func (d *demand) spare(n *node) int64 {
	if n.starting != nil && !d.gainsFrom(n) || d.excluded != nil && d.excluded.Has(n.Name()) {
		return 0
	}
	most := d.room(n, n.left)
	if most == 0 || !d.wholeNodes() {
		return most
	}
	if n.Keepers() > 0 || n.placed > 0 || d.buffer.Ceiling != nil && d.buffer.Ceiling.Holds(n.Size()) == 0 {
		return 0
	}
	return 1
}

// gainsFrom reports whether a starting node will have more for the demand once it has finished. If not, its room must not count twice.
func (d *demand) gainsFrom(finished *node) bool {
	now := finished.starting
	return finished.draining() || !shape.Filter(d.shape).Admits(now.Object()) || finished.Size().Holds(d.shape.Requests) > now.Size().Holds(d.shape.Requests) ||
		d.AwaitsStorage(&now.Node) ||
		constraint.ClaimsDevices(d.shape) && now.Size().Holds(finished.Size()) == 0 ||
		shape.Constrained(d.shape) && d.on[now] == 0 && len(finished.Object().Labels) > len(now.Object().Labels)
}

// unreserved is spare, leaving alone what others had in the last plan.
func (d *demand) unreserved(n *node) int64 {
	switch most := d.spare(n); {
	case most == 0 || n.reserved.Get(corev1.ResourcePods) <= 0:
		return most
	case d.wholeNodes():
		return 0
	default:
		return min(most, d.room(n, n.left.Plus(n.reserved, -1)))
	}
}

// unawaited is spare, leaving alone what others will take once a starting node has its labels and devices.
// Otherwise they would have to buy again.
func (d *demand) unawaited(n *node) int64 {
	most, left := d.spare(n), n.left
	for _, other := range n.awaitedBy {
		if chunks := min(other.before[n.finished]-other.on[n], other.short()); other != d && chunks > 0 && other.gainsFrom(n.finished) {
			left = left.Plus(other.footprint(n), -chunks)
			most = min(most, d.room(n, left))
		}
	}
	return most
}

// reserve sets apart the room that the demand had in the last plan or, with -1, releases it.
func (d *demand) reserve(sign int64) {
	for n, chunks := range d.before {
		n.reserved = n.reserved.Plus(d.footprint(n), sign*min(chunks, d.want))
	}
}

// footprint returns what one chunk takes on a node.
func (d *demand) footprint(n *node) resources.Resources {
	if d.wholeNodes() {
		return n.Free()
	}
	return d.shape.Requests
}

// take puts chunks on a node or, with a negative number, takes them off.
func (d *demand) take(n *node, chunks int64) {
	if n.group != nil && d.on[n] == 0 {
		d.spent += n.group.Price
	}
	d.placed += chunks
	if d.on[n] += chunks; chunks < 0 && d.on[n] == 0 {
		if delete(d.on, n); n.group != nil {
			d.spent -= n.group.Price
		}
	}
	if n.placed += chunks; d.buffer != nil {
		n.held += chunks
	}
	n.left = n.left.Plus(d.footprint(n), -chunks)
	n.whole = d.wholeNodes() && chunks > 0
	d.Place(&n.Node, chunks)
}

// lift takes all chunks off their nodes and returns where they were.
func (d *demand) lift() map[*node]int64 {
	was := maps.Clone(d.on)
	for n, chunks := range was {
		d.take(n, -chunks)
	}
	return was
}

// put places as many chunks as room, spread and the demand allow, and reports whether that is any.
func (d *demand) put(n *node, room int64) bool {
	if room > 0 {
		room = min(room, d.Allowance(&n.Node), d.short())
	}
	if room > 0 {
		d.take(n, room)
	}
	return room > 0
}

// fill places chunks on admitted nodes, in their order, until none is wanted or
// none fits. room says how many a node may take.
func (d *demand) fill(nodes []*node, room func(*node) int64) {
	if key, allowance := d.WidestSpread(); allowance != nil && d.short() > 0 {
		d.fillInRounds(nodes, room, key, allowance)
		return
	}
	for i := 0; i < len(nodes) && d.short() != 0; i++ {
		d.put(nodes[i], room(nodes[i]))
	}
}

// fillInRounds goes round the domains, since a pod in one can make room in the others.
func (d *demand) fillInRounds(nodes []*node, room func(*node) int64, key string, allowance func(*constraint.Node) int64) {
	var domains [][]*node
	position := map[string]int{}
	for _, n := range nodes {
		domain, ok := n.Domain(key)
		if !ok || room(n) <= 0 {
			continue
		}
		if _, seen := position[domain]; !seen {
			position[domain] = len(domains)
			domains = append(domains, nil)
		}
		domains[position[domain]] = append(domains[position[domain]], n)
	}
	for progress := true; progress && d.short() > 0; {
		progress = false
		for i := range domains {
			for len(domains[i]) > 0 && room(domains[i][0]) <= 0 {
				domains[i] = domains[i][1:]
			}
			for _, n := range domains[i] {
				if d.short() == 0 || allowance(&n.Node) == 0 {
					break
				}
				progress = d.put(n, room(n)) || progress
			}
		}
	}
}

// keep takes back as much as still fits of what the demand had before, on nodes or on machines to come.
func (d *demand) keep(future bool) {
	nodes := make([]*node, 0, len(d.before))
	for n := range d.before {
		if n.Future() == future && shape.Filter(d.shape).Admits(n.Object()) {
			nodes = append(nodes, n)
		}
	}
	// A buffer that shrinks lets go first of the nodes that can then go back.
	slices.SortFunc(nodes, func(a, b *node) int { return byKeeping(a, b, d.before[a], d.before[b]) })
	d.fill(nodes, func(n *node) int64 { return min(d.spare(n), d.before[n]-d.on[n]) })
}
