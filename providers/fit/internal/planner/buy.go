package planner

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-operator/headroom/providers/fit/internal/constraint"
)

// shortDemands returns those that lack room today, and may have it on new machines.
func (r *run) shortDemands() []*demand {
	return slices.DeleteFunc(slices.Concat(r.waiting, r.buffers), func(d *demand) bool {
		return d.short() <= 0 || d.buffer != nil && !d.is(Bought)
	})
}

// placeOnMachines finds room for the short demands on machines to come.
func (r *run) placeOnMachines(short []*demand) {
	if len(short) > 0 && short[0].buffer == nil {
		r.findGroupsForWaiting()
	}
	r.tallyNodes(short)
	for _, n := range r.machines {
		if now := n.starting; now != nil { // What has been placed on the node stays there.
			n.left, n.whole, n.placed, n.held = n.left.Plus(now.Free(), -1).Plus(now.left, 1), now.whole, now.placed, now.held
		}
	}
	for equals := range tiers(short) {
		// Everyone keeps what was bought for them before any of their equals grows.
		for d := range r.each(equals) {
			if !d.Spreads() {
				d.keep(true)
			}
		}
		for d := range r.each(equals) {
			if d.Spreads() {
				r.keepSpread(d, nil)
			}
		}
		for d := range r.each(equals) {
			if d.allOrNothing() {
				r.serveGang(d)
			} else {
				r.buyFor(d)
				r.reserveBudget(d)
			}
		}
	}
}

// buyFor gives the demand room on the machines that are in use, and then on more.
func (r *run) buyFor(d *demand) {
	if d.Spreads() {
		r.buySpread(d)
		return
	}
	d.fill(r.machinesFor(d), d.spare)
	r.addMachines(d, nil)
}

// findGroupsForWaiting opens the groups that buffers can use to waiting pods.
func (r *run) findGroupsForWaiting() {
	open := func(b *Demand, getsDevices func(*group) bool) {
		if b.Mode != Bought || b.Frozen || b.Expired {
			return
		}
		for _, g := range r.kinds {
			if g.openToAll || b.Provider != g.Provider || !r.admits(g, b.Shape) || g.blank.Free().Holds(b.Shape.Requests) == 0 || !getsDevices(g) {
				continue
			}
			if g.openToAll = b.Active; g.openTo == nil {
				g.openTo = sets.New[string]()
			}
			g.openTo.Insert(b.Shape.Namespace)
		}
	}
	for d := range r.each(r.buffers) {
		open(d.buffer, func(g *group) bool { return !constraint.ClaimsDevices(d.shape) || d.spare(g.blank) > 0 })
	}
	if r.settled != nil {
		for _, b := range r.settled.buffers {
			open(&b.Demand, func(*group) bool { return true }) // One with device claims will take part after all.
		}
	}
}

// buysFor reports whether the group's machines may be bought for the demand.
func (r *run) buysFor(d *demand, g *group) bool {
	switch {
	case d.buffer != nil || d.moved != nil || r.Policy.BuyForPods == ForAllPods:
		return true
	case r.Policy.BuyForPods == ForNoPods:
		return false
	default:
		return g.openToAll || g.openTo.Has(d.shape.Namespace)
	}
}

// machinesFor returns the machines in use so far that the demand may share.
func (r *run) machinesFor(d *demand) []*node {
	return slices.DeleteFunc(slices.Clone(r.machines), func(n *node) bool { return !r.serves(n.group, d) })
}

// addMachines puts one machine after another in use while that helps the demand, and
// reports whether it added any. With spread, a new machine can let more onto the others.
func (r *run) addMachines(d *demand, others []*node) bool {
	var chosen []option
	for d.short() > 0 {
		next, found := r.chooseGroup(d, chosen)
		if !found {
			break
		}
		g := next.group
		if r.consulting = g.ID; !slices.ContainsFunc(chosen, func(o option) bool { return o.stock == g.stock }) {
			chosen = append(chosen, next)
		}
		n := r.machine(g, len(g.machines))
		d.AddMachine(&n.Node)
		others = append(slices.DeleteFunc(others, func(other *node) bool { return d.spare(other) == 0 }), n)
		d.put(n, d.spare(n))
		d.fill(others, d.spare)
	}
	return len(chosen) > 0
}

// obtainable reports whether the demand can have another machine of the group, and would fit on it.
func (r *run) obtainable(d *demand, g *group) bool {
	mayBuy := d.short() > d.optional && r.buysFor(d, g)
	return (g.nextIsOnTheWay() || mayBuy) && r.holds(g, d) && !r.anyHelps(g.expected, d) && !r.soldOut(g) && r.overrun(d, g) == WithinBudget
}

// buySpread buys for a demand with topology spread. Every zone that has a group
// for it is a prospect, and counts from the start, so that it buys in each.
func (r *run) buySpread(d *demand) {
	if d.short() == 0 {
		return
	}
	r.respread(d, nil)
	var prospects []*node
	for _, g := range r.kinds {
		if r.obtainable(d, g) {
			prospects = append(prospects, g.blank)
		}
	}
	if len(prospects) == 0 || d.short() == 0 {
		return
	}
	placed, inUse := d.placed, len(r.machines)
	for r.addMachines(d, r.respread(d, prospects)) {
		prospects = slices.DeleteFunc(prospects, func(n *node) bool { return r.soldOut(n.group) || r.overrun(d, n.group) != WithinBudget })
	}
	if d.placed > placed {
		return
	}
	// A new domain that is small holds back all the others: buy nothing.
	d.lift()
	r.dropMachines(inUse)
	r.respread(d, nil)
}

// respread places a demand with topology spread afresh on the cluster as it will
// be, since every new domain changes what the others may take. It returns the nodes that it may use.
func (r *run) respread(d *demand, prospects []*node) []*node {
	nodes, recounted := r.keepSpread(d, prospects)
	if !recounted {
		nodes = r.candidates(d)
	}
	d.fill(nodes, d.spare)
	r.noteShifts(d, d.before)
	return nodes
}

// keepSpread is the part of respread that takes no room that was meant for others.
// It does nothing if, for this demand, the cluster will be as it is.
func (r *run) keepSpread(d *demand, prospects []*node) (nodes []*node, recounted bool) {
	for _, g := range r.groups {
		// A machine whose kind is open is left for the demands to choose.
		if g.Incoming > 0 && len(g.kinds) == 1 && r.concerns(g, d) && (len(g.trials) == 0 || r.anyHelps(g.kinds, d)) {
			r.machine(g, int(g.Incoming)-1)
		}
	}
	if d.recounted = d.recounted || len(prospects) > 0 || r.nodesWillChange(d); !d.recounted {
		return nil, false
	}
	was := d.lift()
	d.RecountSpread(forRules(r.machines), forRules(prospects), d.placements)
	nodes = slices.Concat(r.candidates(d), r.machinesFor(d))
	d.fill(nodes, func(n *node) int64 { return min(d.spare(n), max(was[n], d.before[n])-d.on[n]) })
	r.noteShifts(d, was)
	return nodes, true
}

// nodesWillChange reports whether a node that counts in the demand's spread is withheld, or a machine that concerns it is to come.
func (r *run) nodesWillChange(d *demand) bool {
	return slices.ContainsFunc(r.machines, func(n *node) bool { return r.admits(n.group, d.shape) || d.SpreadCounts(&n.Node) }) ||
		slices.ContainsFunc(r.Withheld, func(name string) bool {
			n := r.cluster.Node(name)
			return n != nil && d.SpreadCounts(&constraint.Node{Node: n})
		})
}

func forRules(nodes []*node) []*constraint.Node {
	converted := make([]*constraint.Node, len(nodes))
	for i, n := range nodes {
		converted[i] = &n.Node
	}
	return converted
}

// placements yields where all the shape's demands have chunks.
func (s *shapeState) placements(yield func(*constraint.Node, int64) bool) {
	for _, d := range s.demands {
		for n, chunks := range d.on {
			if !yield(&n.Node, chunks) {
				return
			}
		}
	}
}

// recordMachines writes into the plan who waits for which machines, and what must be bought.
func (r *run) recordMachines(short []*demand) {
	for d := range r.each(short) {
		var coming []Holding
		var boughtFrom []*group
		for _, n := range r.remember(d, true) {
			i := slices.IndexFunc(coming, func(h Holding) bool { return h.Name == n.group.ID })
			if i < 0 {
				i, coming = len(coming), append(coming, Holding{Name: n.group.ID})
			}
			coming[i].Chunks += d.on[n]
			if !n.toBuy() {
				continue
			}
			if n.group.purchase.credit(d, n); !slices.Contains(boughtFrom, n.group) {
				boughtFrom = append(boughtFrom, n.group)
			}
		}
		for _, g := range boughtFrom {
			g.purchase.InsteadOf = append(g.purchase.InsteadOf, r.passedOver(d, g)...)
		}
		if d.buffer != nil {
			r.plan.Outcomes[d.buffer.UID].Coming = coming
		}
	}
	for d := range r.each(r.buffers) {
		if d.short() > 0 || r.Explain {
			outcome := r.plan.Outcomes[d.buffer.UID]
			if outcome.Unmet, outcome.Obstacles = d.short(), d.obstacles; d.obstacles == nil {
				outcome.Obstacles = r.obstacles(d)
			}
		}
	}
	for _, g := range r.groups {
		if g.purchase.Group, g.purchase.Machines = g.ID, g.buying(); g.purchase.Machines > 0 {
			r.plan.Purchases = append(r.plan.Purchases, g.purchase)
		}
		for _, n := range g.machines {
			if n.placed > 0 {
				r.plan.Awaited[g.ID]++
			}
		}
	}
}

func (p *Purchase) credit(d *demand, n *node) {
	if d.buffer == nil {
		p.WaitingPods += d.on[n]
	} else if last := len(p.Buffers) - 1; last < 0 || p.Buffers[last] != d.buffer.UID {
		p.Buffers = append(p.Buffers, d.buffer.UID)
	}
}
