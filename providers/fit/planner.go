package fit

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Planner shares out the room of one Cluster. It remembers its last plan, so
// that room stays where it is. It is not safe for concurrent use.
type Planner struct {
	cluster *Cluster
	past    past
	// retryAt holds the parts that are set aside, and when each is tried again.
	retryAt map[part]time.Time
}

// past is what one plan leaves for the next. A run replaces its maps and changes
// none, so one that is abandoned leaves no trace.
type past struct {
	memory memory
	// suspects holds since when each unschedulable pod has had room; zero if it has none.
	suspects map[types.UID]time.Time
	squeezed map[string]bool
}

// NewPlanner returns a planner with no past.
func NewPlanner(cluster *Cluster) *Planner {
	return &Planner{cluster: cluster, retryAt: map[part]time.Time{}}
}

// run is the making of one plan.
type run struct {
	cluster *Cluster
	past
	Input
	// aside holds the parts that the run leaves out.
	aside   sets.Set[part]
	plan    *Plan
	placers map[*Shape]*placer
	waiting []*claim
	buffers []*claim // In the order of their turns.
	offers  []*offer
	// machines are the nodes to come that have been called on, in that order.
	machines []*Node
	// staying and its domains are worked out when a claim with spread first looks ahead.
	staying []*Node
	domains domainSets
	// ranOut says that a pod that was given room is stuck.
	ranOut bool
	// groupsAside make no offer. If one has machines on the way, nothing is for sale: it might be bought twice.
	groupsAside []Group
}

// Plan holds the cluster still, asks gather for the input, and plans.
func (p *Planner) Plan(gather func(View) Input) *Plan {
	p.cluster.mu.Lock()
	defer p.cluster.mu.Unlock()
	r := p.runContained(gather(View{p.cluster}))
	r.plan.TemplatesChanged = r.noteTemplates()
	p.past = r.past
	p.cluster.age()
	return r.plan
}

// run makes a plan without some parts of the input.
func (p *Planner) run(input Input, aside sets.Set[part]) *run {
	r := p.start(input, aside, p.past)
	for r.ranOut {
		r = p.start(input, aside, r.past) // Without the pods that turned out to be stuck.
	}
	r.placeBuffers()
	if r.Tidy {
		r.pack()
		r.squeezed = r.findSqueezed()
	}
	r.plan.Squeezed = r.squeezed
	r.recordPresent()
	r.placeOnMachinesToCome()
	r.recordFuture()
	return r
}

// start sets up a run and places the waiting pods.
func (p *Planner) start(input Input, aside sets.Set[part], before past) *run {
	r := &run{cluster: p.cluster, past: before, Input: input, aside: aside, placers: map[*Shape]*placer{}}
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
		if r.aside.Has(part{buffer: d.UID}) {
			r.chargePlaceholders(d)
			continue
		}
		c := r.newClaim(string(d.UID), d.Shape)
		c.demand, c.want = d, max(0, min(d.Count, r.freeSeats(d)))
		if d.Frozen {
			c.optional = c.want
		}
		r.buffers = append(r.buffers, c)
	}
	slices.SortFunc(r.waiting, byTurn)
	slices.SortFunc(r.buffers, byTurn)

	linkAntiAffinity(r.placers, r.cluster.namespaces)
}

func (r *run) newClaim(id string, shape *Shape) *claim {
	p := r.placers[shape]
	if p == nil {
		p = r.cluster.newPlacer(shape)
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
