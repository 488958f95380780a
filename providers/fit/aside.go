package fit

import (
	"maps"
	"slices"
	"sort"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// All buffers share one plan, so a panic over one would stop them all. This file
// finds what causes it, by planning for halves of the input, and sets that aside.

const (
	asideFor = time.Minute
	// maxAside bounds the search. With more, the fault is not any one object's.
	maxAside = 16

	asideDoubt = "this buffer for now, after a panic that Headroom's log shows"
)

// part is something that a plan can be made without. One field is set.
type part struct {
	group   string
	waiting *Shape
	buffer  types.UID
}

func (p part) String() string {
	switch {
	case p.waiting != nil:
		return "the waiting pods in " + p.waiting.Namespace + " with the labels " + p.waiting.Labels.String()
	case p.buffer != "":
		return "the buffer with the UID " + string(p.buffer)
	default:
		return p.group
	}
}

// runContained panics only if no few parts are to blame.
func (p *Planner) runContained(input Input) (r *run) {
	maps.DeleteFunc(p.retryAt, func(_ part, at time.Time) bool { return !input.Now.Before(at) })
	attempt := func() error { r = p.run(input, sets.KeySet(p.retryAt)); return nil }
	var blamed []string
	for input.Contain != nil && len(p.retryAt) < maxAside && input.Contain(attempt) != nil {
		culprit, found := blame(p.partsOf(input), func(parts []part) bool { return p.panicsWithout(input, parts) })
		if !found {
			break
		}
		p.retryAt[culprit], blamed = input.Now.Add(asideFor), append(blamed, culprit.String())
	}
	if r == nil {
		r = p.run(input, sets.KeySet(p.retryAt))
	}
	r.plan.Blamed = blamed
	for _, at := range p.retryAt {
		r.recheckAt(at)
	}
	for _, d := range input.Demands {
		if r.aside.Has(part{buffer: d.UID}) {
			r.holdOver(d, &p.past.memory)
		}
	}
	return r
}

// blame returns the part with which a plan first panics, as they are added one by one.
// It may take two, such as a group and a buffer. Then the later one is blamed, unless
// the plan panics without it too, and not without the earlier one.
func blame(parts []part, panicsWithout func([]part) bool) (culprit part, found bool) {
	if panicsWithout(parts) {
		return part{}, false
	}
	first := func(order []part) (part, bool) {
		i := sort.Search(len(order), func(i int) bool { return panicsWithout(order[i+1:]) })
		if i == len(order) {
			return part{}, false // The panic has not come again.
		}
		return order[i], true
	}
	if culprit, found = first(parts); !found || !panicsWithout([]part{culprit}) {
		return culprit, found
	}
	slices.Reverse(parts)
	if other, found := first(parts); found && !panicsWithout([]part{other}) {
		return other, true
	}
	return culprit, true
}

// partsOf lists the parts that are not set aside: those that most depend on come first.
func (p *Planner) partsOf(input Input) []part {
	var parts []part
	for _, g := range input.Groups {
		parts = append(parts, part{group: g.ID})
	}
	waiting := map[part]bool{}
	for _, pod := range p.cluster.waiting {
		waiting[part{waiting: pod.Shape}] = true
	}
	parts = slices.AppendSeq(parts, maps.Keys(waiting))
	for _, d := range input.Demands {
		parts = append(parts, part{buffer: d.UID})
	}
	return slices.DeleteFunc(parts, func(each part) bool { return !p.retryAt[each].IsZero() })
}

func (p *Planner) panicsWithout(input Input, parts []part) (panics bool) {
	defer func() { panics = recover() != nil }()
	p.run(input, sets.KeySet(p.retryAt).Insert(parts...))
	return false
}

// holdOver vouches for nothing, but keeps a buffer's nodes from going back while it is set aside.
func (r *run) holdOver(d *Demand, last *memory) {
	r.plan.Outcomes[d.UID] = &Outcome{Want: d.Count, Doubts: []string{asideDoubt}}
	spots := last.spots[string(d.UID)]
	if !last.knows(string(d.UID)) && d.Count > 0 { // After a restart, any protected node may be its.
		for _, n := range r.cluster.index.all {
			if n.protected() {
				spots = append(spots, spot{node: n.name})
			}
		}
	}
	r.memory.spots[string(d.UID)] = spots
	awaited := sets.New[string]()
	for _, s := range spots {
		if s.node != "" {
			r.plan.Needed[s.node] = r.plan.Needed[s.node] || d.Mode == Bought
		} else {
			awaited.Insert(s.group)
		}
	}
	for _, g := range r.Groups {
		if awaited.Has(g.ID) { // Any of its nodes may be the machine that was on the way.
			for _, name := range g.Nodes {
				r.plan.Needed[name] = true
			}
		}
	}
}

// chargePlaceholders keeps the room of a buffer that is set aside from looking free.
func (r *run) chargePlaceholders(d *Demand) {
	for _, pod := range r.cluster.placeholder[d.UID] {
		if n := r.cluster.nodeOf(pod); n != nil && pod.Bound {
			n.left = n.left.Plus(pod.Shape.Requests, -1)
		}
	}
}

func (r *run) awaitsGroupAside() bool {
	return slices.ContainsFunc(r.groupsAside, func(g Group) bool { return g.Incoming > 0 })
}
