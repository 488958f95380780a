package planner

import (
	"maps"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-operator/headroom/providers/fit/internal/constraint"
	"github.com/headroom-operator/headroom/providers/fit/internal/ledger"
	"github.com/headroom-operator/headroom/providers/fit/internal/shape"
)

// maxPartialRuns is how often a partial plan may find that it needs more buffers, before a whole one is made.
const maxPartialRuns = 6

// partial is the making of a plan in which only some buffers take part. It is the same algorithm as
// that of a whole plan and has the same result, because it takes in every buffer that could come out differently:
// those that changed, those on or looking at a node that changed, and those that a rule relates to one that takes part.
type partial struct {
	*baseline
	cache *constraint.Cache
	// sameDemands says that the input has the very demands that the baseline's had.
	sameDemands bool
	// demands take part. changed holds the nodes whose buffers have been taken in.
	demands []*Demand
	changed sets.Set[*ledger.Node]
	// toRelate holds shapes whose related buffers have yet to be taken in, and related those that are done.
	toRelate []*shape.Shape
	related  sets.Set[*shape.Shape]
}

// makePartialPlan gives what makePlan would, or reports false if the changes are not local enough.
func makePartialPlan(cache *constraint.Cache, last lastPlan, input Input, q *quarantine, b *baseline, changes *constraint.Changes) (Result, bool) {
	if changes.All || changes.Serial != b.serial+1 || input.Tidy || input.Explain || len(q.until) > 0 ||
		!slices.Equal(input.Schedulers, b.schedulers) || !sameKinds(b.supplied.of, input.Supply) {
		return Result{}, false
	}
	p := &partial{baseline: b, cache: cache, changed: sets.New[*ledger.Node](), related: sets.New[*shape.Shape](), toRelate: b.shapes}
	if p.sameDemands = input.DemandsVersion != 0 && input.DemandsVersion == b.demandsVersion; !p.sameDemands {
		p.takeInChangedBuffers(input.Demands, changes.Serial)
	} else {
		p.demands = b.unsettled
	}
	p.takeInByRules(changes)
	p.takeInChangedSupply(input.Supply)
	for namespace := range b.waitingIn { // A pod can stop counting without an event, as one that is stuck does.
		p.takeInSeated(namespace)
	}
	p.takeInNodes(b.nodes)
	p.takeInNodes(changes.Nodes)
	for range maxPartialRuns {
		r := shareOut(setting{Input: input, quarantine: q, supplied: p.supplied, partial: p, settled: p.settled}, cache, last, nil)
		if _, found := r.release(false); found || r.needsAll {
			r.recycle()
			break
		}
		if p.takeInAffected(r) {
			r.recycle()
			continue
		}
		return r.finish(), true
	}
	return Result{}, false
}

// takeIn has a settled buffer take part.
func (p *partial) takeIn(b *settledBuffer) {
	p.remove(b)
	p.demands, p.toRelate = append(p.demands, b.current), append(p.toRelate, b.Shape)
}

func (p *partial) takeInChangedBuffers(demands []*Demand, serial int) {
	for _, d := range demands {
		if b := p.buffers[d.UID]; b != nil && b.Demand == *d {
			b.current, b.seenIn = d, serial
		} else {
			p.demands, p.toRelate = append(p.demands, d), append(p.toRelate, d.Shape)
		}
	}
	for _, b := range p.buffers {
		if b.seenIn != serial { // It has changed or gone.
			p.remove(b)
			p.nodes.Insert(b.on...)
			p.toRelate = append(p.toRelate, b.Shape)
		}
	}
}

// takeInByRules takes in the buffers that a change affects wherever it was.
func (p *partial) takeInByRules(changes *constraint.Changes) {
	for namespace, buffers := range p.byNamespace {
		if !changes.MayAffect(namespace) {
			continue
		}
		for b := range buffers {
			if changes.Affect(b.Shape) || b.Seats != nil && changes.Namespaces.Has(namespace) {
				p.takeIn(b)
			}
		}
	}
	for uid := range changes.Buffers {
		if b := p.buffers[uid]; b != nil && b.Mode == Pinned {
			p.takeIn(b)
		}
	}
}

func (p *partial) takeInChangedSupply(supply Supply) {
	for i := range supply.Groups {
		// A node that is starting or draining is also a machine to come, so nothing on it settles.
		for _, object := range slices.Concat(supply.Groups[i].Starting, supply.Groups[i].Draining) {
			if n := p.cache.Node(object.Name); n != nil {
				p.nodes.Insert(n)
			}
		}
	}
	before := p.supplied
	if before.holdsFor(supply) {
		return
	}
	p.supplied = indexSupply(p.cache, supply)
	for i, n := range p.cache.Nodes() {
		if before.nodes[i] != p.supplied.nodes[i] || len(supply.NodePrices)+len(before.of.NodePrices) > 0 && before.of.NodePrices[n.Name()] != supply.NodePrices[n.Name()] {
			p.nodes.Insert(n)
		}
	}
	if !slices.Equal(before.of.Withheld, supply.Withheld) { // Those have no part in the topology spread of a buffer that buys.
		p.takeInWhere(func(b *settledBuffer) bool { return b.short })
	}
}

// takeInWhere takes in those of the looking buffers that pass the test.
func (p *partial) takeInWhere(test func(*settledBuffer) bool) {
	for b := range p.looking {
		if test(b) {
			p.takeIn(b)
		}
	}
}

// takeInNodes takes in the buffers that have room on the nodes, or have looked at them.
func (p *partial) takeInNodes(nodes sets.Set[*ledger.Node]) {
	var added []*ledger.Node
	for n := range nodes {
		if p.changed.Has(n) {
			continue
		}
		p.changed.Insert(n)
		for added = append(added, n); len(p.byNode[n]) > 0; {
			p.takeIn(p.byNode[n][0].settledBuffer)
		}
	}
	if len(added) == 0 || len(p.looking) == 0 {
		return
	}
	slices.SortFunc(added, func(a, b *ledger.Node) int { return a.Index() - b.Index() })
	first := map[*shape.NodeFilter]int{}
	p.takeInWhere(func(b *settledBuffer) bool {
		index, known := first[shape.Filter(b.Shape)]
		if !known {
			index = math.MaxInt
			if i := slices.IndexFunc(added, func(n *ledger.Node) bool { return p.cache.Admits(b.Shape, n) }); i >= 0 {
				index = added[i].Index()
			}
			first[shape.Filter(b.Shape)] = index
		}
		return index < b.lookedAt
	})
}

// takeInRelated takes in the buffers that a rule ties to one that takes part, or to the waiting pods.
func (p *partial) takeInRelated(waiting []*demand) {
	for _, d := range waiting {
		p.toRelate = append(p.toRelate, d.shape)
		p.takeInSeated(d.shape.Namespace)
	}
	for len(p.toRelate) > 0 {
		s := p.toRelate[len(p.toRelate)-1]
		if p.toRelate = p.toRelate[:len(p.toRelate)-1]; p.related.Has(s) {
			continue
		}
		p.related.Insert(s)
		p.mayBeRelatedTo(s, func(b *settledBuffer) {
			if p.cache.Related(s, b.Shape) {
				p.takeIn(b)
			}
		})
	}
}

// takeInSeated takes in the buffers whose size depends on the namespace's waiting pods.
func (p *partial) takeInSeated(namespace string) {
	for b := range p.byNamespace[namespace] {
		if b.Seats != nil {
			p.takeIn(b)
		}
	}
}

// takeInAffected takes in the buffers that a run has turned out to affect, and reports whether there are any.
func (p *partial) takeInAffected(r *run) bool {
	before := len(p.demands)
	p.takeInNodes(r.shifted)
	var changed []string
	for _, g := range r.groups {
		if g.busy() || g.inStock() != p.inStock[g.ID] {
			changed = append(changed, g.ID)
		}
	}
	// Waiting pods buy together with the first buffers that are short, and where a buffer's devices could be had.
	podsAreShort := slices.ContainsFunc(r.waiting, func(d *demand) bool { return d.today < d.want })
	first := int64(afterBuffers)
	for _, d := range r.buffers {
		if d.is(Bought) && d.today < d.want {
			first = min(first, d.buffer.tier())
		}
	}
	p.takeInWhere(func(b *settledBuffer) bool {
		return b.short && r.anyStarting() || slices.ContainsFunc(b.groups, func(id string) bool { return slices.Contains(changed, id) }) ||
			podsAreShort && b.Mode == Bought && (constraint.ClaimsDevices(b.Shape) || b.short && first != afterBuffers && b.tier() < first)
	})
	return len(p.demands) > before
}

// addSettledToPlan completes a partial plan.
func (r *run) addSettledToPlan() {
	r.plan.Settled = len(r.settled.buffers)
	needed := maps.Clone(r.settled.needed)
	for name, bought := range r.plan.Needed {
		needed[name] = needed[name] || bought
	}
	r.plan.Needed, r.plan.Outcomes, r.next.positions = needed, union(r.settled.outcomes, r.plan.Outcomes), union(r.settled.positions, r.next.positions)
	for uid, s := range r.last.shortfalls {
		if r.settled.buffers[uid] != nil {
			r.next.shortfalls[uid] = s
		}
	}
}

func union[K types.UID | string, V any](many, few map[K]V) map[K]V {
	all := maps.Clone(many)
	maps.Copy(all, few)
	return all
}
