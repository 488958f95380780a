package planner

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-operator/headroom/providers/fit/internal/resources"
)

// Overrun names the cap that keeps a machine from being bought.
type Overrun uint8

// The overruns. Under a cap, a group without a price is not bought from.
const (
	WithinBudget Overrun = iota
	OverTotalBudget
	OverOwnBudget
	Unpriced
)

// budget is what is left of Policy.MaxHourlyCost within one run.
type budget struct {
	// left is the cap less the added machines, the purchases so far and reserved. It is infinite without a cap.
	left float64
	// reserved is set aside for demands that will buy once other machines have gone back.
	reserved float64
	// reclaimable caches that method's answers.
	reclaimable map[int64]float64
}

// unheld is the rank of a machine on which nothing is placed.
const unheld = math.MinInt64

func (r *run) openBudget() {
	r.budget = budget{left: math.Inf(1), reclaimable: map[int64]float64{}}
	if r.Policy.MaxHourlyCost != nil {
		r.budget.left = *r.Policy.MaxHourlyCost
		for _, g := range r.Groups {
			r.budget.left -= float64(g.Added) * g.Price
		}
		if slices.ContainsFunc(r.Groups, func(g Group) bool { return g.PriceUnread }) {
			r.budget.left = min(r.budget.left, 0)
		}
	}
}

func (d *demand) capped() bool { return d.buffer != nil && d.buffer.MaxHourlyCost != nil }

// tallyNodes notes what each capped buffer pays on today's nodes, and its part of their waste.
// A machine to come counts whole, as nobody else may need it by then.
func (r *run) tallyNodes(short []*demand) {
	if !slices.ContainsFunc(short, (*demand).capped) {
		return
	}
	b := r.newBill()
	for _, c := range b.charges {
		c.spent += c.amount
		// Or a tiny pod on each of its machines would let it buy without end.
		if paid := b.paid(c.node); c.node.added && paid > 0 {
			c.spent += c.node.split(paid, resources.Resources{}).Waste * c.amount / paid
		}
	}
}

// withinOwnCap limits room, so that a capped buffer takes no empty machine that it could not pay for alone.
func (d *demand) withinOwnCap(room func(*node) int64) func(*node) int64 {
	if !d.capped() {
		return room
	}
	alone := func(n *node) bool {
		return n.removable && n.added && n.held == d.on[n] && n.reserved.Get(corev1.ResourcePods) <= 0
	}
	return func(n *node) int64 {
		if d.on[n] > 0 || !alone(n) {
			return room(n)
		}
		spent := n.price()
		for held, chunks := range d.on {
			if alone(held) {
				spent += held.price()
			} else {
				spent += held.price() * d.share(held, chunks)
			}
		}
		if exceeds(spent, *d.buffer.MaxHourlyCost) {
			return 0
		}
		return room(n)
	}
}

// overrun says which cap keeps the demand from the group's next machine. One that is on the way is within the total already.
func (r *run) overrun(d *demand, g *group) Overrun {
	switch buys := !g.nextIsOnTheWay(); {
	case buys && !g.Priced && (d.capped() || r.Policy.MaxHourlyCost != nil):
		return Unpriced
	case g.Price <= 0:
		return WithinBudget
	case d.capped() && exceeds(d.spent+g.Price, *d.buffer.MaxHourlyCost):
		return OverOwnBudget
	case buys && exceeds(g.Price, r.budget.left):
		return OverTotalBudget
	default:
		return WithinBudget
	}
}

// recordPodsOverBudget notes the waiting pods for which a machine would be bought but for the cap.
func (r *run) recordPodsOverBudget() {
	if r.Policy.MaxHourlyCost == nil {
		return
	}
	r.plan.PodsOverBudget = map[string]int64{}
	for d := range r.each(r.waiting) {
		i := slices.IndexFunc(r.kinds, func(g *group) bool {
			return r.buysFor(d, g) && r.holds(g, d) && !r.soldOut(g) && r.overrun(d, g) != WithinBudget
		})
		if pods := d.short() - d.optional; pods > 0 && i >= 0 {
			r.plan.PodsOverBudget[r.kinds[i].ID] += pods
		}
	}
}

// rank orders demands when the budget is short. Waiting pods come before buffers that have no priority.
func (d *demand) rank() int64 {
	if d.buffer == nil {
		return 1
	}
	return 2 * int64(d.buffer.Priority)
}

// spareMachine is an added machine that would go back if no buffer had room on it.
type spareMachine struct {
	*node
	// rank is the highest among those buffers.
	rank int64
}

// releasable reports whether the machine would go back if no buffer had room on it.
func (n *node) releasable() bool { return n.removable || n.returning() && n.placed == n.held }

// spareMachines returns the added ones that have a price, those to let go of first at the front.
// going is the price of the added machines that are on their way back, and that nothing has recalled.
func (r *run) spareMachines() (spares []spareMachine, going float64) {
	ranks := map[*node]int64{}
	for _, d := range slices.Concat(r.waiting, r.buffers) {
		for n := range d.on {
			if rank, held := ranks[n.home()]; !held || d.rank() > rank {
				ranks[n.home()] = d.rank()
			}
		}
	}
	for _, g := range r.Groups {
		going += float64(g.Going) * g.Price
	}
	for _, n := range slices.Concat(r.nodesWhere((*node).releasable), r.machines) {
		rank, held := ranks[n]
		if !held {
			rank = unheld
		}
		if n.returning() {
			going -= n.price()
		}
		if n.releasable() && n.added && n.price() > 0 && !n.runsWorkloads() {
			spares = append(spares, spareMachine{n, rank})
		}
	}
	// Those that the last plan let go of stay first, or their delay would never end.
	slices.SortFunc(spares, func(a, b spareMachine) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), trueFirst(a.returning(), b.returning()), trueFirst(!a.wasUsed, !b.wasUsed), cmp.Compare(a.held, b.held), byName(b.node, a.node))
	})
	return spares, going
}

// reclaimable returns the price of the machines that are going back, or that only buffers below that rank keep.
func (r *run) reclaimable(rank int64) float64 {
	price, known := r.budget.reclaimable[rank]
	if !known {
		var spares []spareMachine
		spares, price = r.spareMachines()
		for _, s := range spares {
			if s.rank < rank {
				price += s.price()
			}
		}
		r.budget.reclaimable[rank] = price
	}
	return price
}

// reserveBudget sets aside what a demand that the cap holds back could buy once other machines have
// gone back, so that no lower demand spends it first. It reports whether there is any such purchase.
func (r *run) reserveBudget(d *demand) bool {
	if r.Policy.MaxHourlyCost == nil || r.evacuation != nil || d.short() <= d.optional ||
		!slices.ContainsFunc(r.kinds, func(g *group) bool { return r.serves(g, d) && g.Priced }) {
		return false
	}
	credit := r.reclaimable(d.rank())
	if credit <= 0 {
		return false
	}
	var price float64
	r.rehearse(d, func() {
		r.budget.left += credit
		before := r.budget.left
		if r.buyFor(d); d.short() == 0 || !d.allOrNothing() {
			price = before - r.budget.left
		}
	})
	if !exceeds(price, max(r.budget.left, 0)) {
		return false
	}
	r.budget.left, r.budget.reserved = r.budget.left-price, r.budget.reserved+price
	if d.buffer != nil {
		r.plan.Outcomes[d.buffer.UID].AwaitsBudget = true
	}
	return true
}
