package planner

import (
	"cmp"
	"math"
	"slices"

	"github.com/headroom-operator/headroom/providers/fit/internal/ledger"
	"github.com/headroom-operator/headroom/providers/fit/internal/resources"
)

// Cost says where the hourly price of some machines goes.
type Cost struct {
	Buffers   float64 `json:"buffers"`
	Workloads float64 `json:"workloads"`
	// Waste is the machines that nothing needs, and the unused part of those that a few pods keep.
	Waste float64 `json:"waste"`
}

// Total returns the whole price.
func (c Cost) Total() float64 { return rounded(c.Buffers + c.Workloads + c.Waste) }

// Plus returns the sum of two costs.
func (c Cost) Plus(o Cost) Cost {
	return Cost{rounded(c.Buffers + o.Buffers), rounded(c.Workloads + o.Workloads), rounded(c.Waste + o.Waste)}
}

// rounded drops the noise that comes from the order in which amounts were added.
func rounded(amount float64) float64 { return math.Round(amount*1e9) / 1e9 }

// exceeds compares amounts so that three machines at 0.1 do not exceed 0.3.
func exceeds(amount, limit float64) bool { return amount > limit+1e-9*max(1, math.Abs(limit)) }

// home returns the starting node that a machine to come stands for, or else the node itself.
func (n *node) home() *node { return cmp.Or(n.starting, n) }

func (n *node) price() float64 {
	if n.billedTo == nil {
		return 0
	}
	return n.billedTo.Price
}

// runsWorkloads reports whether pods, bound or about to be, would keep the machine if no buffer did.
func (n *node) runsWorkloads() bool {
	return n.placed > n.held || n.finished != nil && n.finished.placed > n.finished.held ||
		slices.ContainsFunc(n.Pods(), func(p *ledger.Pod) bool { return p.Role == ledger.RoleWorkload && p.KeepsNode() })
}

// charge is what one buffer pays for its room on one machine.
type charge struct {
	*demand
	node   *node
	amount float64
}

// leastShare is more than 0, since a pod that requests nothing can still be the reason for a machine.
const leastShare = 1e-12

// share returns the part of a node that the chunks take.
func (d *demand) share(n *node, chunks int64) float64 {
	return max(resources.Share(resources.Resources{}.Plus(d.footprint(n), chunks), n.Size()), leastShare)
}

// bill shares out the prices among the buffers. A machine that Headroom added and that runs no workload is
// charged whole, by what each buffer holds of it. Room on any other is charged by its share of the machine.
// A node without a group's price may have one of its own. Only placeholders pay that, and as if Headroom had added it.
type bill struct {
	run     *run
	charges []charge
	// held is the sum of the shares on each machine, of the buffers that take part.
	held map[*node]float64
}

func (r *run) newBill() bill {
	b := bill{run: r, held: map[*node]float64{}}
	if !r.anyPrice && len(r.NodePrices) == 0 {
		return b
	}
	for _, d := range r.buffers {
		for n, chunks := range d.on {
			if home := n.home(); chunks > 0 && pays(d.buffer, home) {
				share := d.share(n, chunks)
				b.charges, b.held[home] = append(b.charges, charge{d, home, share}), b.held[home]+share
			}
		}
	}
	for i, c := range b.charges {
		_, perShare := b.rate(c.node)
		b.charges[i].amount *= perShare
	}
	return b
}

func pays(b *Demand, n *node) bool { return n.billedTo != nil || b.Mode == Pinned }

// rate returns the sum of all shares that are paid for on a machine, and the price of a whole share.
func (b bill) rate(n *node) (held, perShare float64) {
	if held = b.held[n]; b.run.settled != nil {
		for _, c := range b.run.settled.byNode[n.Node.Node] {
			if pays(&c.Demand, n) {
				held += max(c.Share, leastShare)
			}
		}
	}
	price, whole := n.price(), n.added
	if n.billedTo == nil {
		price, whole = b.run.NodePrices[n.Name()], true
	}
	if held > 0 && whole && !n.runsWorkloads() {
		return held, price / held
	}
	return held, price / max(held, 1) // Buffers that fill different resources must not pay for more than the machine.
}

// paid returns what all buffers together pay for a machine.
func (b bill) paid(n *node) float64 {
	held, perShare := b.rate(n)
	return held * perShare
}

// recordCosts writes into the plan what each buffer costs, and where the price of each group's added machines goes.
func (r *run) recordCosts() {
	if !r.anyPrice && len(r.NodePrices) == 0 {
		return
	}
	b := r.newBill()
	for _, c := range b.charges {
		if outcome := r.plan.Outcomes[c.buffer.UID]; c.node.toBuy() {
			outcome.PurchaseCost += c.amount
		} else {
			outcome.HourlyCost += c.amount
		}
	}
	for _, outcome := range r.plan.Outcomes {
		outcome.HourlyCost, outcome.PurchaseCost = rounded(outcome.HourlyCost), rounded(outcome.PurchaseCost)
	}
	waiting := map[*node]resources.Resources{}
	for _, d := range r.waiting {
		for n, pods := range d.on {
			waiting[n.home()] = waiting[n.home()].Plus(d.shape.Requests, pods)
		}
	}
	split := func(n *node) Cost { return n.split(b.paid(n), waiting[n]) }
	costs, counted := r.costsOfNodes(split)
	ofPurchases := map[string]Cost{}
	for _, n := range r.machines {
		if !n.added || n.billedTo == nil {
			continue
		}
		if id := n.billedTo.ID; n.toBuy() {
			ofPurchases[id] = ofPurchases[id].Plus(split(n))
		} else {
			costs[id], counted[id] = costs[id].Plus(split(n)), counted[id]+1
		}
	}
	for _, g := range r.Groups {
		if g.Price > 0 { // The rest are failed, leaving, or on the way for nobody.
			costs[g.ID] = costs[g.ID].Plus(Cost{Waste: float64(g.Added-counted[g.ID]) * g.Price})
		}
	}
	for i, p := range r.plan.Purchases {
		r.plan.Purchases[i].Cost = ofPurchases[p.Group]
	}
	r.plan.Costs = costs
}

// costsOfNodes adds up and counts the added nodes, by group. A partial plan splits only the prices of those that have changed.
func (r *run) costsOfNodes(split func(*node) Cost) (costs map[string]Cost, counted map[string]int64) {
	if r.partial == nil || r.partial.costs == nil {
		r.nodeCosts = make([]Cost, len(r.nodes))
	} else {
		r.nodeCosts = r.partial.costs
		for entry := range r.partial.changed {
			r.node(entry)
		}
	}
	for _, n := range r.touched {
		if n.added {
			r.nodeCosts[n.Index()] = split(n)
		}
	}
	sums, counts := make([]Cost, len(r.Groups)), make([]int64, len(r.Groups))
	for _, i := range r.supplied.added {
		g, c := r.supplied.nodes[i].billedTo-1, r.nodeCosts[i]
		sums[g], counts[g] = Cost{sums[g].Buffers + c.Buffers, sums[g].Workloads + c.Workloads, sums[g].Waste + c.Waste}, counts[g]+1
	}
	costs, counted = map[string]Cost{}, map[string]int64{}
	for i, g := range r.Groups {
		if counts[i] > 0 {
			costs[g.ID], counted[g.ID] = sums[i], counts[i]
		}
	}
	return costs, counted
}

// split divides an added machine's price, given what buffers pay for it and what the pods that wait for it request.
func (n *node) split(buffers float64, waiting resources.Resources) Cost {
	rest := max(n.price()-buffers, 0)
	if !n.runsWorkloads() {
		return Cost{Buffers: buffers, Waste: rest}
	}
	workloads := rest
	if used := resources.Share(n.Requested().Plus(waiting, 1), n.Size()); used < n.billedTo.DrainBelow {
		workloads = min(rest, used*n.price())
	}
	return Cost{Buffers: buffers, Workloads: workloads, Waste: rest - workloads}
}
