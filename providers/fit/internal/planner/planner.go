// Package planner shares out the ledger's room among waiting pods and buffers,
// and says which machines to buy for the rest.
//
// A plan is a function of a view of the ledger, the last plan and the input; see
// makePlan. All that it changes on the way belongs to its run. Most plans come to the
// same result with only the buffers that a change can affect; see makePartialPlan.
package planner

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-operator/headroom/providers/fit/internal/constraint"
	"github.com/headroom-operator/headroom/providers/fit/internal/ledger"
	"github.com/headroom-operator/headroom/providers/fit/internal/shape"
)

// Result is a plan, with what its caller needs to answer questions about it later.
type Result struct {
	Plan *Plan
	// Templates are those of the groups that took part, by group ID.
	Templates []*corev1.Node
	// Held are the nodes on which buffers have room. HeldUntilNow adds those where this plan ends it.
	Held, HeldUntilNow []*ledger.Node
	// Partial says that settled buffers were left out. Held then lacks their nodes.
	Partial  bool
	next     lastPlan
	baseline *baseline
}

// Holds reports whether a buffer has room on the node.
func (r *Result) Holds(n *ledger.Node) bool {
	return r.baseline != nil && len(r.baseline.byNode[n]) > 0 || slices.Contains(r.Held, n)
}

// setting is what the runs of one plan have in common.
type setting struct {
	Input
	*quarantine
	supplied *supplyIndex
	// partial and settled are nil in a whole plan.
	partial *partial
	settled *settled
}

// run is the making of one plan.
type run struct {
	setting
	cluster    *constraint.Cycle
	last, next lastPlan
	plan       *Plan

	// nodes is in the ledger's order. Only those in touched are set up, which in a whole plan is all.
	nodes   []node
	touched []*node
	serial  uint64
	// needsAll says that the run has asked for something that only a whole plan knows.
	needsAll bool
	// shifted holds the nodes on which some demand has, at any step, not had exactly what it had before.
	shifted sets.Set[*ledger.Node]
	// tier is that of the buffers being placed, and lastTier that of the last.
	tier, lastTier int64
	nodeCosts      []Cost // Memory for recordCosts.
	// groups is sorted by ID, and machines has those of their machines that are in use, oldest first.
	groups            []*group
	kinds             []*group // Every kind of node of every group.
	machines          []*node
	quarantinedGroups []Group

	shapes           map[*shape.Shape]*shapeState
	waiting, buffers []*demand          // In the order in which they are served.
	merger           *constraint.Merger // Nil until shapeOf needs it.
	hasVolumes       *bool              // The answer of anyVolumes, once it has been asked.
	options          []option           // Memory for chooseGroup.

	budget   budget
	anyPrice bool
	excluded exclusions
	// trialsPassed has groups sell all that they would once a machine had proved them.
	trialsPassed bool
	// evacuation is set in a what-if.
	evacuation *evacuation
	// unsure names the nodes that are kept for buffers that cannot be counted.
	unsure sets.Set[string]
}

// makePlan is the algorithm. It changes none of its arguments, except to note in q what it is working on.
func makePlan(cluster *constraint.Cache, last lastPlan, input Input, q *quarantine) Result {
	s := setting{Input: input, quarantine: q, supplied: indexSupply(cluster, input.Supply)}
	r := shareOut(s, cluster, last, nil)
	// If that leaves buffers on machines that they may not keep, begin again without those.
	for round := range maxReleases {
		excluded, found := r.release(round == maxReleases-1)
		if !found {
			break
		}
		r.recycle()
		r = shareOut(s, cluster, last, excluded)
	}
	return r.finish()
}

// shareOut gives every demand what room there is or can be bought.
func shareOut(s setting, cluster *constraint.Cache, last lastPlan, excluded exclusions) *run {
	// Waiting pods go first. If one turns out to be stuck, begin again without it.
	r := newRun(s, cluster, last, excluded, nil)
	for r.placeWaitingPods() {
		last.roomSince = r.next.roomSince
		r.recycle()
		r = newRun(s, cluster, last, excluded, nil)
	}
	// Buffers share what is left on today's nodes. That is what they can report as ready.
	r.placeBuffers()
	if r.Tidy {
		r.pack()
		r.next.neededAsOverflow = r.findNeededAsOverflow()
	}
	r.recordNodes()
	// Whatever is still short goes onto machines that are on the way, and then onto new ones.
	r.awaitQuota()
	short := r.shortDemands()
	r.placeOnMachines(short)
	r.recordMachines(short)
	for _, d := range short {
		r.noteShifts(d, d.before)
	}
	return r
}

func newRun(s setting, cluster *constraint.Cache, last lastPlan, excluded exclusions, e *evacuation) *run {
	buffers := len(s.takingPart())
	r := &run{
		setting: s, cluster: cluster.NewCycle(s.Withheld), last: last, next: last.successor(buffers),
		plan:   &Plan{Outcomes: make(map[types.UID]*Outcome, buffers), Awaited: map[string]int64{}, Needed: map[string]bool{}},
		shapes: make(map[*shape.Shape]*shapeState, buffers), excluded: excluded, evacuation: e, unsure: sets.New[string](),
		shifted: sets.New[*ledger.Node](), tier: beforeBuffers,
		anyPrice: slices.ContainsFunc(s.Groups, func(g Group) bool { return g.Price > 0 }),
	}
	r.addNodes()
	r.openBudget()
	r.addGroups()
	r.addWaitingPods()
	if e != nil {
		r.evacuate()
	}
	if r.partial != nil {
		r.partial.takeInRelated(r.waiting)
	}
	r.addBuffers()
	slices.SortFunc(r.waiting, byPrecedence)
	slices.SortFunc(r.buffers, byPrecedence)
	r.recallLastPlan()
	return r
}

// takingPart returns the buffers that a run places.
func (s *setting) takingPart() []*Demand {
	if s.partial != nil {
		return s.partial.demands
	}
	return s.Demands
}

// finish records all that follows from where the room is.
func (r *run) finish() Result {
	r.recordPodsOverBudget()
	r.recordDevices()
	r.keepForStale()
	r.recordQuarantined()
	if r.Tidy {
		r.consolidate()
	}
	r.recordConsolidation()
	r.recordCosts()
	if r.plan.Squeezed = r.next.neededAsOverflow; r.partial != nil {
		r.addSettledToPlan()
	}
	result := Result{Plan: r.plan, Partial: r.partial != nil, next: r.next, baseline: r.newBaseline()}
	for _, g := range r.groups {
		result.Templates = append(result.Templates, g.Template)
	}
	for _, n := range r.touched {
		if n.held > 0 {
			result.Held = append(result.Held, n.Node.Node)
		}
		if n.bufferWasHere {
			result.HeldUntilNow = append(result.HeldUntilNow, n.Node.Node)
		}
	}
	r.recycle()
	return result
}

// recycle ends the run.
func (r *run) recycle() { spareNodes.Put(new(r.nodes)) }

func (r *run) recheckAt(at time.Time) {
	if r.plan.Recheck.IsZero() || at.Before(r.plan.Recheck) {
		r.plan.Recheck = at
	}
}
