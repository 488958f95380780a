package fit

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Planner shares out the room of one Cluster. It remembers its last plan, so
// that room stays where it is. It is not safe for concurrent use.
type Planner struct {
	cluster *Cluster
	memory  memory
	// suspects holds since when each unschedulable pod has had room; zero if it has none.
	suspects map[types.UID]time.Time
	squeezed map[string]bool
}

// NewPlanner returns a planner with no past.
func NewPlanner(cluster *Cluster) *Planner { return &Planner{cluster: cluster} }

// run is the making of one plan.
type run struct {
	*Planner
	Input
	plan    *Plan
	placers map[*Shape]*placer
	waiting []*claim
	buffers []*claim // In the order of their turns.
	offers  []*offer
	// machines are the nodes to come that have been called on, in that order.
	machines []*Node
	// ranOut says that a pod that was given room is stuck.
	ranOut bool
}

// Plan holds the cluster still, asks gather for the input, and plans.
func (p *Planner) Plan(gather func(View) Input) *Plan {
	p.cluster.mu.Lock()
	defer p.cluster.mu.Unlock()
	input := gather(View{p.cluster})

	r := p.start(input)
	for r.ranOut {
		r = p.start(input) // Without the pods that turned out to be stuck.
	}
	r.placeBuffers()
	if r.Tidy {
		r.pack()
		p.squeezed = r.findSqueezed()
	}
	r.plan.Squeezed = p.squeezed
	r.recordPresent()

	r.placeOnMachinesToCome()
	r.recordFuture()
	p.cluster.index.age()
	return r.plan
}

// start sets up a run and places the waiting pods.
func (p *Planner) start(input Input) *run {
	r := &run{Planner: p, Input: input, placers: map[*Shape]*placer{}}
	r.plan = &Plan{Outcomes: make(map[types.UID]*Outcome, len(r.Demands)), Awaited: map[string]int64{}, Needed: map[string]bool{}}
	r.wipeSlates()
	r.makeOffers()
	r.makeClaims()
	r.recall()
	r.placeWaiting()
	return r
}

func (r *run) wipeSlates() {
	for _, n := range r.cluster.index.all {
		n.slate = slate{open: n.usable, left: n.free}
	}
	view := View{r.cluster}
	for _, name := range r.Withheld {
		if n := view.Node(name); n != nil {
			n.open = false
		}
	}
	for _, name := range r.Removable {
		if n := view.Node(name); n != nil {
			n.removable = n.keepers == 0
		}
	}
}

func (r *run) makeClaims() {
	r.claimForWaitingPods()
	for _, d := range r.Demands {
		c := r.newClaim(string(d.UID), d.Shape)
		c.demand, c.want = d, max(0, min(d.Count, r.freeSeats(d)))
		if d.Frozen {
			c.optional = c.want
		}
		r.buffers = append(r.buffers, c)
	}
	slices.SortFunc(r.waiting, byTurn)
	slices.SortFunc(r.buffers, byTurn)

	placers := make([]*placer, 0, len(r.placers))
	for _, p := range r.placers {
		placers = append(placers, p)
	}
	linkAntiAffinity(placers, r.cluster.namespaces)
}

func (r *run) newClaim(id string, shape *Shape) *claim {
	p := r.placers[shape]
	if p == nil {
		p = newPlacer(r.cluster, shape)
		r.placers[shape] = p
	}
	c := &claim{placer: p, id: id, on: map[*Node]int64{}, reach: len(r.cluster.index.admitting(shape.rules))}
	for _, o := range r.offers {
		if o.admits(shape.rules) {
			c.reach++
		}
	}
	p.claims = append(p.claims, c)
	return c
}

func (r *run) freeSeats(d *Demand) int64 {
	if d.Seats == nil {
		return unbounded
	}
	free := d.Seats.Total
	for pod := range (View{r.cluster}).Pods(d.Shape.Namespace, d.Seats.Selector) {
		if pod.placed() {
			free--
		}
	}
	for _, c := range r.waiting {
		if c.Namespace == d.Shape.Namespace && d.Seats.Selector.Matches(c.Labels) {
			free -= c.want
		}
	}
	return free
}
