package planner

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-operator/headroom/providers/fit/internal/ledger"
	"github.com/headroom-operator/headroom/providers/fit/internal/shape"
)

// baseline is what a plan leaves so that the next can be partial. That next plan uses it up.
type baseline struct {
	*settled
	// serial is that of the changes that the plan took in.
	serial         int
	demandsVersion uint64
	lastTier       int64
	supplied       *supplyIndex
	schedulers     []string
	inStock        map[string]inStock
	// nodes and shapes are those of the demands that have not settled.
	nodes  sets.Set[*ledger.Node]
	shapes []*shape.Shape
	// unsettled are the buffers among those demands.
	unsettled []*Demand
	// waitingIn holds the namespaces of the waiting pods.
	waitingIn sets.Set[string]
	// costs has the split of each added node's price, in the ledger's order.
	costs []Cost
}

// inStock is what a buffer that stays short depends on in a group that is not busy, besides its kind.
type inStock struct{ forSale, afterTrial, priority, size int64 }

func (g *Group) inStock() inStock { return inStock{g.ForSale, g.AfterTrial, g.Priority, g.Size} }

// newBaseline settles what it can. It returns nil if the next plan must be whole.
func (r *run) newBaseline() *baseline {
	if len(r.until)+len(r.quarantinedGroups)+len(r.excluded) > 0 {
		return nil
	}
	b := &baseline{
		settled: r.settled, supplied: r.supplied, schedulers: slices.Clone(r.Schedulers), demandsVersion: r.DemandsVersion, lastTier: r.lastTier,
		inStock: map[string]inStock{}, nodes: r.shifted, waitingIn: sets.New[string](), costs: r.nodeCosts,
	}
	if b.settled == nil {
		b.settled = newSettled(len(r.buffers))
	}
	for _, g := range r.groups {
		b.inStock[g.ID] = g.inStock()
	}
	for _, n := range r.touched {
		if n.finished != nil {
			b.nodes.Insert(n.Node.Node)
		}
	}
	for d := range r.each(r.waiting, r.buffers) {
		if d.buffer != nil && r.settles(d) {
			b.add(r, d)
			continue
		}
		if b.shapes = append(b.shapes, d.shape); d.buffer == nil {
			b.waitingIn.Insert(d.shape.Namespace)
		} else {
			b.unsettled = append(b.unsettled, d.buffer)
		}
		for n := range d.before {
			if !n.Future() {
				b.nodes.Insert(n.Node.Node)
			}
		}
		for _, p := range r.next.positions[d.id] {
			if n := r.cluster.Node(p.node); n != nil {
				b.nodes.Insert(n)
			}
		}
	}
	return b
}

// noteShifts records where the demand has, on today's nodes, other than what it should.
func (r *run) noteShifts(d *demand, should map[*node]int64) {
	for _, nodes := range [...]map[*node]int64{d.on, should} {
		for n := range nodes {
			if n.Future() {
				d.shifted = true
			} else if d.on[n] != should[n] {
				d.shifted = true
				r.shifted.Insert(n.Node.Node)
			}
		}
	}
}
