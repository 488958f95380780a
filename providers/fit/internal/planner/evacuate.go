package planner

import (
	"cmp"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-operator/headroom/providers/fit/internal/ledger"
	"github.com/headroom-operator/headroom/providers/fit/internal/resources"
	"github.com/headroom-operator/headroom/providers/fit/internal/shape"
)

// evacuation makes a run a what-if: the same plan, but with some nodes closed and their pods waiting.
// So every rule of the scheduler holds for the pods that move, and for the buffers that they displace.
type evacuation struct {
	nodes []*candidate
	// closed names the nodes that are going back, on which it would save nothing to put a pod.
	closed []string
	// had is the room of each buffer in the plan itself. It wants no more here, or its growth would pass for part of a move.
	had map[string]int64
}

func (e *evacuation) has(name string) bool {
	return e != nil && slices.ContainsFunc(e.nodes, func(c *candidate) bool { return c.Name() == name })
}

// describe names the pod only if it is on the node that was added last, which is the one that the answer is about.
func (e *evacuation) describe(pod *ledger.Pod, clause string) string {
	if pod.Node != e.nodes[len(e.nodes)-1].Name() {
		return "without it, a pod from a node that goes before it " + clause
	}
	return describe(pod, clause)
}

// evacuate closes the nodes, and makes one demand for their pods of each shape.
func (r *run) evacuate() {
	for _, name := range r.evacuation.closed {
		r.named(name).open = false
	}
	byShape := map[*shape.Shape]*demand{}
	for _, c := range r.evacuation.nodes {
		r.named(c.Name()).open = false
		for _, p := range c.moves {
			r.begin(object{waiting: p.Shape})
			if byShape[p.shape] == nil {
				d := r.newDemand("moved/"+shape.ID(p.shape), p.shape)
				byShape[p.shape], r.waiting = d, append(r.waiting, d)
			}
			byShape[p.shape].moved = p.Pod
			byShape[p.shape].want++
		}
	}
	r.end()
}

// whatIf places everything on today's nodes but the evacuated ones. It says who would lose room by that, or returns "".
func (r *run) whatIf(e *evacuation) (trial *run, why string) {
	names := sets.New[string]()
	for _, c := range e.nodes {
		names.Insert(c.Name())
	}
	e.had = make(map[string]int64, len(r.buffers))
	for _, d := range r.buffers {
		e.had[d.id] = d.placed
	}
	s := r.setting
	s.Tidy, s.Explain = false, false
	t := newRun(s, r.cluster.Without(names), r.next, nil, e)
	t.budget.left -= r.budget.reserved
	doubt := t.doubtAboutOrder()
	t.placeWaitingPods()
	t.placeBuffers()
	t.recordNodes()
	why = cmp.Or(t.loss(r, func(d *demand) int64 { return d.today }), t.loss(r, func(d *demand) int64 { return d.ready }), doubt)
	if why == "" && len(t.releaseForOwnCaps()) > 0 {
		why = "a buffer would go past its own cap"
	}
	return t, why
}

// doubtAboutOrder names an evicted pod that the scheduler could leave without a node, by where it puts the others; or returns "".
func (r *run) doubtAboutOrder() (why string) {
	moved := slices.DeleteFunc(slices.Clone(r.waiting), func(d *demand) bool { return d.moved == nil })
	free := func(entry *ledger.Node) resources.Resources { return r.node(entry).left }
	for d := range r.each(moved) {
		room := func(entry *ledger.Node) int64 { return d.room(r.node(entry), free(entry)) }
		if pods, doubt := d.Certain(d.want, room, free); doubt != "" || pods < d.want || !r.fitsAfter(moved, d) {
			why = r.evacuation.describe(d.moved, "might find no room, depending on where the scheduler puts the other pods")
		}
	}
	return why
}

// fitsAfter reports whether the demand's pods fit even if the others have gone first, to the worst places. Those can take
// no more places than each of them covers, and no more on a node than if all of them landed there.
func (r *run) fitsAfter(others []*demand, d *demand) bool {
	var together resources.Resources
	var covered int64
	for _, other := range others {
		if other == d {
			continue
		}
		var most int64
		for name, each := range d.shape.Requests.All() {
			most = max(most, divideUp(other.shape.Requests.Get(name), each))
		}
		together, covered = together.Plus(other.shape.Requests, other.want), covered+min(most, math.MaxInt32)*other.want
	}
	var places, safe int64
	for _, entry := range r.cluster.Admitting(d.shape) {
		n := r.node(entry)
		if places, safe = places+d.room(n, n.left), safe+d.room(n, n.left.Plus(together, -1)); max(places-covered, safe) >= d.want {
			return true
		}
	}
	return false
}

// loss says who has less in this what-if than in the plan itself, by some measure of room; or returns "".
func (r *run) loss(base *run, room func(*demand) int64) string {
	had := make(map[string]int64, len(base.waiting)+len(base.buffers))
	for _, d := range slices.Concat(base.waiting, base.buffers) {
		had[d.id] = room(d)
	}
	for _, d := range slices.Concat(r.waiting, r.buffers) {
		switch {
		case d.moved != nil && room(d) < d.want:
			return r.evacuation.describe(d.moved, "would find no room on the nodes that stay")
		case room(d) >= had[d.id]:
		case d.buffer == nil:
			return "pods that are waiting would lose their room"
		default:
			return "a buffer would lose room"
		}
	}
	return ""
}

func describe(pod *ledger.Pod, clause string) string {
	return "the pod " + pod.Shape.Namespace + "/" + pod.Name + " " + clause
}
