package fit

import (
	"maps"
	"slices"
	"sort"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/crds"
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

func (r *run) leavesOut(p part) bool {
	_, left := r.without[p]
	return left
}

// runContained panics only if no few parts are to blame.
func (p *Planner) runContained(input Input) (r *run) {
	maps.DeleteFunc(p.aside, func(_ part, until time.Time) bool { return !input.Now.Before(until) })
	attempt := func() error { r = p.run(input, p.aside); return nil }
	var blamed []string
	for input.Contain != nil && len(p.aside) < maxAside && input.Contain(attempt) != nil {
		culprit, found := blame(p.partsOf(input), func(parts []part) bool { return p.panicsWithout(input, parts) })
		if !found {
			break
		}
		p.aside[culprit], blamed = input.Now.Add(asideFor), append(blamed, culprit.String())
	}
	if r == nil {
		r = p.run(input, p.aside)
	}
	r.plan.SetAside = blamed
	for _, until := range p.aside {
		r.recheckAt(until)
	}
	for _, d := range input.Demands {
		if r.leavesOut(part{buffer: d.UID}) {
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
	return slices.DeleteFunc(parts, func(each part) bool { return !p.aside[each].IsZero() })
}

func (p *Planner) panicsWithout(input Input, parts []part) (panics bool) {
	without := maps.Clone(p.aside)
	for _, each := range parts {
		without[each] = time.Time{}
	}
	defer func() { panics = recover() != nil }()
	p.run(input, without)
	return false
}

// holdOver vouches for nothing, but keeps a buffer's nodes from going back while it is set aside.
func (r *run) holdOver(d *Demand, last *memory) {
	r.plan.Outcomes[d.UID] = &Outcome{Want: d.Count, Doubts: []string{asideDoubt}}
	spots := last.spots[string(d.UID)]
	if !last.knows(string(d.UID)) && d.Had > 0 { // After a restart, any protected node may be its.
		for _, n := range r.cluster.index.all {
			if n.object.Annotations[crds.AnnotationProtected] != "" {
				spots = append(spots, spot{node: n.name})
			}
		}
	}
	r.memory.spots[string(d.UID)] = spots
	for _, s := range spots {
		if s.node != "" {
			r.plan.Needed[s.node] = r.plan.Needed[s.node] || d.Mode == Bought
		}
	}
}
