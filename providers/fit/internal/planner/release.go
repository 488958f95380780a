package planner

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// maxReleases bounds how often one plan is made again. Once is usually enough.
const maxReleases = 5

// exclusions holds, by demand, the names of the machines on which it may have no room. The key "" is for every buffer.
type exclusions map[string]sets.Set[string]

func (e exclusions) of(demand string) sets.Set[string] {
	if e[demand] == nil {
		return e[""]
	}
	return e[demand].Union(e[""])
}

// release finds the machines that buffers must let go of, so that they go back. If there are any, it returns what
// to exclude when the plan is made again. It takes one cause at a time, since what one frees may cure the next.
func (r *run) release(lastRound bool) (exclusions, bool) {
	found := r.releaseForOwnCaps()
	if len(found) == 0 {
		if released := r.releaseForTotalBudget(); released != nil {
			found[""] = released
		} else {
			found = r.releaseForGangs(lastRound)
		}
	}
	if len(found) == 0 {
		return nil, false
	}
	for id, names := range r.excluded {
		found[id] = names.Union(found[id])
	}
	return found, true
}

func (r *run) releaseForOwnCaps() exclusions {
	found := exclusions{}
	if !slices.ContainsFunc(r.buffers, (*demand).capped) {
		return found
	}
	byBuffer := map[*demand][]charge{}
	for _, c := range r.newBill().charges {
		// Letting go of room saves nothing on a machine that stays anyway.
		if c.capped() && c.node.billedTo != nil && c.node.releasable() {
			byBuffer[c.demand] = append(byBuffer[c.demand], c)
		}
	}
	for d, charges := range byBuffer {
		if names := d.unaffordable(charges); len(names) > 0 {
			found[d.id] = names
		}
	}
	return found
}

// releaseForGangs frees the machines of the gangs that cannot be whole. Another such gang may take them next,
// so the last round keeps all of those off.
func (r *run) releaseForGangs(lastRound bool) exclusions {
	found, holding := exclusions{}, false
	for _, d := range r.buffers {
		if !d.cannotBeWhole {
			continue
		}
		holds := slices.ContainsFunc(slices.Collect(maps.Keys(d.on)), (*node).releasable)
		if holding = holding || holds; holds || lastRound {
			found[d.id] = r.allReleasable()
		}
	}
	if !holding {
		return nil
	}
	return found
}

// releaseForTotalBudget returns the machines that must go for the cap to hold, or nil if no buffer has room on those.
func (r *run) releaseForTotalBudget() (released sets.Set[string]) {
	if !exceeds(0, r.budget.left) {
		return nil
	}
	spares, going := r.spareMachines()
	left, held := r.budget.left+going, false
	released = sets.New[string]()
	for _, s := range spares {
		if !exceeds(0, left) {
			break
		}
		left, held = left+s.price(), held || s.held > 0
		released.Insert(s.Name())
	}
	if !held {
		return nil
	}
	return released
}

// unaffordable names those of its releasable machines that a buffer must let go of for its own cap. It keeps the cheapest room first.
func (d *demand) unaffordable(charges []charge) sets.Set[string] {
	slices.SortFunc(charges, func(a, b charge) int {
		return cmp.Or(trueFirst(!a.node.returning(), !b.node.returning()), trueFirst(d.before[a.node] > 0, d.before[b.node] > 0),
			cmp.Compare(a.amount*float64(d.on[b.node]), b.amount*float64(d.on[a.node])), byName(a.node, b.node))
	})
	var spent float64
	names := sets.New[string]()
	for _, c := range charges {
		if exceeds(spent+c.amount, *d.buffer.MaxHourlyCost) {
			names.Insert(c.node.Name())
		} else {
			spent += c.amount
		}
	}
	return names
}

// allReleasable names every releasable machine, since a gang that loses one would otherwise take the next.
func (r *run) allReleasable() sets.Set[string] {
	names := sets.New[string]()
	for _, n := range slices.Concat(r.nodesWhere((*node).releasable), r.machines) {
		if n.releasable() {
			names.Insert(n.Name())
		}
	}
	return names
}
