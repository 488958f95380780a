package planner

import (
	"iter"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/providers/fit/internal/constraint"
	"github.com/headroom-operator/headroom/providers/fit/internal/shape"
)

const (
	quarantineFor = time.Minute
	// maxQuarantined is where quarantine stops: with more, the fault is not any one object's.
	maxQuarantined = 16
)

// Planner makes one plan after another. All buffers share a plan, so a panic over one
// would stop them all. The planner therefore quarantines the object that the run was
// working on, and plans again without it. Its zero value has made no plan yet.
type Planner struct {
	last     lastPlan
	until    map[object]time.Time
	baseline *baseline
}

// Plan makes the next plan. It panics only if no few objects are to blame.
func (p *Planner) Plan(cluster *constraint.Cache, input Input) (result Result) {
	if p.until == nil {
		p.until = map[object]time.Time{}
	}
	maps.DeleteFunc(p.until, func(_ object, until time.Time) bool { return !input.Now.Before(until) })
	changes := cluster.TakeChanges()
	var blamed []string
	for input.Contain != nil && len(p.until) < maxQuarantined {
		q := &quarantine{until: p.until}
		if input.Contain(func() error { result = p.attempt(cluster, input, q, changes); return nil }) == nil || q.current == (object{}) && !q.inPartial {
			break
		}
		if q.inPartial {
			continue // Only a whole plan can show that an object is to blame.
		}
		culprit := blame(q.current, q.consulting, func(o object) bool {
			trial := &quarantine{until: maps.Clone(p.until)}
			trial.until[o] = input.Now
			return input.Contain(func() error { makePlan(cluster, p.last, input, trial); return nil }) != nil
		})
		p.until[culprit], blamed = input.Now.Add(quarantineFor), append(blamed, culprit.String())
	}
	if result.Plan == nil {
		result = p.attempt(cluster, input, &quarantine{until: p.until}, changes)
	}
	if p.last, p.baseline, result.Plan.Blamed = result.next, result.baseline, blamed; p.baseline != nil {
		p.baseline.serial = changes.Serial
	}
	if !result.Partial {
		cluster.Sweep()
	}
	return result
}

// attempt makes a partial plan if it can, and otherwise a whole one.
func (p *Planner) attempt(cluster *constraint.Cache, input Input, q *quarantine, changes *constraint.Changes) Result {
	if b := p.baseline; b != nil {
		p.baseline, q.inPartial = nil, true
		if result, ok := makePartialPlan(cluster, p.last, input, q, b, changes); ok {
			return result
		}
		q.inPartial = false
	}
	return makePlan(cluster, p.last, input, q)
}

// blame picks the current object, unless the run was trying it on a group and only leaving out
// that group helps. Otherwise one bad group would have every buffer quarantined.
func blame(current object, consulting string, panicsWithout func(object) bool) object {
	if group := (object{group: consulting}); consulting != "" && panicsWithout(current) && !panicsWithout(group) {
		return group
	}
	return current
}

// object is something that a plan can be made without. One field is set.
type object struct {
	group   string
	waiting *shape.Shape
	buffer  types.UID
}

func (o object) String() string {
	switch {
	case o.waiting != nil:
		return "the waiting pods in " + o.waiting.Namespace + " with the labels " + o.waiting.Labels.String()
	case o.buffer != "":
		return "the buffer with the UID " + string(o.buffer)
	}
	return o.group
}

// quarantine tells a run what to leave out, and is told what the run is working on.
type quarantine struct {
	until   map[object]time.Time
	current object
	// consulting is the group that the current object was last tried on.
	consulting string
	inPartial  bool
}

// begin starts work on an object, or reports false if it is quarantined.
func (q *quarantine) begin(o object) bool {
	q.end()
	if _, quarantined := q.until[o]; quarantined {
		return false
	}
	q.current = o
	return true
}

func (q *quarantine) end() { q.current, q.consulting = object{}, "" }

// each yields the demands, and notes each as the current object meanwhile.
func (q *quarantine) each(lists ...[]*demand) iter.Seq[*demand] {
	return func(yield func(*demand) bool) {
		for _, demands := range lists {
			for _, d := range demands {
				if q.current, q.consulting = d.object, ""; !yield(d) {
					return
				}
			}
		}
		q.end()
	}
}

// awaitsQuarantinedGroup reports whether such a group has machines on the way. Nobody
// knows what those will hold, so anything that was bought meanwhile might be bought twice.
func (r *run) awaitsQuarantinedGroup() bool {
	return slices.ContainsFunc(r.quarantinedGroups, func(g Group) bool { return g.Incoming > 0 })
}

// chargePlaceholders keeps the room of a quarantined buffer from looking free.
func (r *run) chargePlaceholders(b *Demand) {
	for _, pod := range r.cluster.Placeholders()[b.UID] {
		if n := r.node(r.cluster.NodeOf(pod)); n != nil && pod.Bound {
			n.left = n.left.Plus(pod.Shape.Requests, -1)
		}
	}
}

// recordQuarantined promises a quarantined buffer nothing, but keeps its nodes from going back.
func (r *run) recordQuarantined() {
	if len(r.until) == 0 {
		return
	}
	for _, until := range r.until {
		r.recheckAt(until)
	}
	for _, b := range r.Demands {
		if r.plan.Outcomes[b.UID] != nil {
			continue
		}
		r.plan.Outcomes[b.UID] = &Outcome{Want: b.Count, Doubts: []string{"this buffer for now, after a panic that Headroom's log shows"}}
		positions, known := r.last.positions[string(b.UID)]
		if !known && b.Count > 0 { // After a restart, any protected node may be its.
			for _, n := range r.nodesWhere((*node).protected) {
				positions = append(positions, position{node: n.Name()})
			}
		}
		r.next.positions[string(b.UID)] = positions
		for _, p := range positions {
			if p.node != "" {
				r.plan.Needed[p.node] = r.plan.Needed[p.node] || b.Mode == Bought
				r.unsure.Insert(p.node)
			}
		}
		for _, g := range r.Groups {
			if slices.ContainsFunc(positions, func(p position) bool { return p.group == g.ID }) {
				for _, name := range g.Nodes { // Any of them may be the machine that was on the way.
					r.plan.Needed[name] = true
					r.unsure.Insert(name)
				}
			}
		}
	}
}
