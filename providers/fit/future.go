package fit

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// This file finds room on machines to come for what has none today.

func (r *run) placeOnMachinesToCome() {
	var short []*claim
	for _, c := range slices.Concat(r.waiting, r.buffers) {
		if c.short() > 0 && (c.demand == nil || c.demand.Mode == Bought) {
			short = append(short, c)
		}
	}
	if len(short) > 0 && short[0].demand == nil {
		r.findGroupsForWaiting()
	}
	// Everyone keeps what was bought for them before anyone grows.
	for _, c := range short {
		if len(c.spread) == 0 {
			c.keep(true)
		}
	}
	for _, c := range short {
		if len(c.spread) > 0 {
			r.keepSpread(c, nil)
		}
	}
	for _, c := range short {
		if len(c.spread) > 0 {
			r.buySpread(c)
			continue
		}
		c.fill(r.machinesFor(c), c.spare)
		r.callMachines(c, nil)
	}
}

func (r *run) findGroupsForWaiting() {
	for _, o := range r.offers {
		o.forWaiting = slices.ContainsFunc(r.buffers, func(c *claim) bool {
			d := c.demand
			return d.Mode == Bought && d.Active && !d.Frozen && o.serves(c) && o.blank.free.Holds(c.Requests) > 0
		})
	}
}

// machinesFor returns the machines called on so far that the claim may use.
func (r *run) machinesFor(c *claim) []*Node {
	var machines []*Node
	for _, n := range r.machines {
		if n.offer.serves(c) {
			machines = append(machines, n)
		}
	}
	return machines
}

// callMachines calls on one machine after another while that helps the claim, and
// reports whether it called any. With spread, a new machine can let more onto others.
func (r *run) callMachines(c *claim, others []*Node) bool {
	var chosen []*offer
	for c.short() > 0 {
		o := r.choose(c, chosen)
		if o == nil {
			break
		}
		if !slices.Contains(chosen, o) {
			chosen = append(chosen, o)
		}
		n := r.machine(o, len(o.machines))
		for _, k := range c.skews {
			k.include(c.Shape, n, 0)
		}
		others = append(slices.DeleteFunc(others, func(other *Node) bool { return c.spare(other) == 0 }), n)
		c.put(n, c.spare(n))
		c.fill(others, c.spare)
	}
	return len(chosen) > 0
}

// choose picks the group of the claim's next machine: one that is paid for, else by
// priority, else one that it has chosen before (so the deficit is one purchase), else by waste.
func (r *run) choose(c *claim, chosen []*offer) *offer {
	var best *offer
	var leastWaste float64
	for _, o := range r.offers {
		if !r.obtainable(c, o) || c.allowance(o.blank) == 0 {
			continue
		}
		perMachine := c.spare(o.blank)
		if perMachine == 0 {
			continue
		}
		waste := o.waste(c, perMachine)
		if best == nil || cmp.Or(
			trueFirst(o.paidFor(), best.paidFor()),
			cmp.Compare(best.Priority, o.Priority),
			trueFirst(slices.Contains(chosen, o), slices.Contains(chosen, best)),
			cmp.Compare(waste, leastWaste),
		) < 0 {
			best, leastWaste = o, waste
		}
	}
	return best
}

// obtainable reports whether the claim can have another machine of the group.
func (r *run) obtainable(c *claim, o *offer) bool {
	if o.soldOut() || !o.serves(c) {
		return false
	}
	return o.paidFor() || c.short() > c.optional && (c.demand != nil || o.forWaiting)
}

// respread places a claim with topology spread afresh on the cluster as it will
// be, since every new domain changes what the others may take. It returns the nodes that it may use.
func (r *run) respread(c *claim, prospects []*Node) []*Node {
	nodes := r.keepSpread(c, prospects)
	c.fill(nodes, c.spare)
	return nodes
}

// keepSpread is the part of respread that takes no room that was meant for others.
func (r *run) keepSpread(c *claim, prospects []*Node) []*Node {
	for _, o := range r.offers {
		if o.Incoming > 0 {
			r.machine(o, int(o.Incoming)-1)
		}
	}
	was := c.lift()
	c.countSpread(r.cluster, r.stayingDomains, r.machines, prospects)

	nodes := slices.Concat(r.candidates(c), r.machinesFor(c))
	c.fill(nodes, func(n *Node) int64 { return min(c.spare(n), max(was[n], c.before[n])-c.on[n]) })
	return nodes
}

// stayingDomains returns a rule's domains among the nodes that are not withheld.
func (r *run) stayingDomains(s *Shape, rule *spreadRule) sets.Set[string] {
	if r.domains == nil {
		withheld := sets.New(r.Withheld...)
		r.staying = slices.DeleteFunc(slices.Clone(r.cluster.index.all), func(n *Node) bool { return withheld.Has(n.name) })
		r.domains = domainSets{}
	}
	return r.domains.among(r.staying, s, rule)
}

// buySpread buys for a claim with topology spread. Every zone that has a group
// for it counts from the start, so that it buys in each.
func (r *run) buySpread(c *claim) {
	if c.short() == 0 {
		return
	}
	r.respread(c, nil)
	var prospects []*Node
	for _, o := range r.offers {
		if r.obtainable(c, o) && c.spare(o.blank) > 0 {
			prospects = append(prospects, o.blank)
		}
	}
	if len(prospects) == 0 || c.short() == 0 {
		return
	}
	without, called := c.placed, len(r.machines)
	for r.callMachines(c, r.respread(c, prospects)) {
		prospects = slices.DeleteFunc(prospects, func(n *Node) bool { return n.offer.soldOut() })
	}
	if c.placed > without {
		return
	}
	// A new domain that is small holds back all the others: buy nothing.
	c.lift()
	for _, n := range r.machines[called:] {
		n.offer.machines = n.offer.machines[:len(n.offer.machines)-1]
	}
	r.machines = r.machines[:called]
	r.respread(c, nil)
}

func (r *run) recordFuture() {
	purchases := map[*offer]*Purchase{}
	for _, o := range r.offers {
		if machines := int64(len(o.machines)) - o.Incoming; machines > 0 {
			purchases[o] = &Purchase{Group: o.ID, Machines: machines}
		}
		for _, n := range o.machines {
			if n.placed > 0 {
				r.plan.Awaited[o.ID]++
			}
		}
	}
	for _, c := range slices.Concat(r.waiting, r.buffers) {
		var coming []Holding
		for _, n := range r.hold(c, true) {
			if len(coming) == 0 || coming[len(coming)-1].Name != n.offer.ID {
				coming = append(coming, Holding{Name: n.offer.ID})
			}
			coming[len(coming)-1].Chunks += c.on[n]
			if int64(n.number) >= n.offer.Incoming {
				purchases[n.offer].credit(c, n)
			}
		}
		if c.demand != nil {
			outcome := r.plan.Outcomes[c.demand.UID]
			outcome.Coming, outcome.Unmet = coming, c.short()
			if outcome.Unmet > 0 || r.Explain {
				outcome.Obstacles = r.obstacles(c)
			}
		}
	}
	for _, o := range r.offers {
		if purchase := purchases[o]; purchase != nil {
			r.plan.Purchases = append(r.plan.Purchases, *purchase)
		}
	}
}

func (p *Purchase) credit(c *claim, n *Node) {
	if c.demand == nil {
		p.WaitingPods += c.on[n]
	} else if last := len(p.Buffers) - 1; last < 0 || p.Buffers[last] != c.demand.UID {
		p.Buffers = append(p.Buffers, c.demand.UID)
	}
}
