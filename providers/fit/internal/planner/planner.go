// Package planner shares out the ledger's room among waiting pods and buffers,
// and says which machines to buy for the rest.
//
// A plan is a function of a view of the ledger, the last plan and the input; see
// makePlan. All that it changes on the way belongs to its run.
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
	next               lastPlan
}

// run is the making of one plan.
type run struct {
	Input
	*quarantine
	cluster    *constraint.Cycle
	last, next lastPlan
	plan       *Plan

	nodes []node // In the ledger's order.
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
	r := shareOut(cluster, last, input, q, nil)
	// If that leaves buffers on machines that they may not keep, begin again without those.
	for round := range maxReleases {
		excluded, found := r.release(round == maxReleases-1)
		if !found {
			break
		}
		r.recycle()
		r = shareOut(cluster, last, input, q, excluded)
	}
	r.recordPodsOverBudget()
	r.recordDevices()
	r.keepForStale()
	r.recordQuarantined()
	if r.Tidy {
		r.consolidate()
	}
	r.recordConsolidation()
	r.recordCosts()
	return r.finish()
}

// shareOut gives every demand what room there is or can be bought.
func shareOut(cluster *constraint.Cache, last lastPlan, input Input, q *quarantine, excluded exclusions) *run {
	// Waiting pods go first. If one turns out to be stuck, begin again without it.
	r := newRun(cluster, last, input, q, excluded, nil)
	for r.placeWaitingPods() {
		last.roomSince = r.next.roomSince
		r = newRun(cluster, last, input, q, excluded, nil)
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
	return r
}

func newRun(cluster *constraint.Cache, last lastPlan, input Input, q *quarantine, excluded exclusions, e *evacuation) *run {
	r := &run{
		Input: input, quarantine: q, cluster: cluster.NewCycle(input.Withheld), last: last, next: last.successor(),
		plan:   &Plan{Outcomes: make(map[types.UID]*Outcome, len(input.Demands)), Awaited: map[string]int64{}, Needed: map[string]bool{}},
		shapes: make(map[*shape.Shape]*shapeState, len(input.Demands)), excluded: excluded, evacuation: e, unsure: sets.New[string](),
	}
	r.addNodes()
	r.priceNodes()
	r.openBudget()
	r.addGroups()
	r.addWaitingPods()
	if e != nil {
		r.evacuate()
	}
	r.addBuffers()
	slices.SortFunc(r.waiting, byPrecedence)
	slices.SortFunc(r.buffers, byPrecedence)
	r.recallLastPlan()
	return r
}

func (r *run) finish() Result {
	r.plan.Squeezed = r.next.neededAsOverflow
	result := Result{Plan: r.plan, next: r.next}
	for _, g := range r.groups {
		result.Templates = append(result.Templates, g.Template)
	}
	for i, entry := range r.cluster.Nodes() {
		if r.nodes[i].held > 0 {
			result.Held = append(result.Held, entry)
		}
		if r.nodes[i].bufferWasHere {
			result.HeldUntilNow = append(result.HeldUntilNow, entry)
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
