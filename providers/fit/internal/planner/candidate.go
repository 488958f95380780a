package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers/fit/internal/constraint"
	"github.com/headroom-operator/headroom/providers/fit/internal/ledger"
	"github.com/headroom-operator/headroom/providers/fit/internal/resources"
	"github.com/headroom-operator/headroom/providers/fit/internal/shape"
)

// maxEvictions bounds the pods of one drain, which are stored with it.
const maxEvictions = 110

// Drain says whether a node could go back if its pods were evicted.
type Drain struct {
	// Pods are those that keep the node, the largest first.
	Pods []*ledger.Pod
	// Why is empty if it could. Passing says that Why may end by itself at any moment, and tells nothing about room.
	Why     string
	Passing bool
	// MovesBack says that it goes because a preferred group works again, and not for being lightly used.
	MovesBack bool
	// heldSince is since when something passing has held such a move up.
	heldSince time.Time
}

// candidate is a node that is considered for going back although something is on it.
type candidate struct {
	*node
	from *stock
	Drain
	// moves are the pods that need room elsewhere, with their shapes as limited by their volumes.
	moves    []move
	used     float64
	draining bool
	// backsOff says that nothing may be bought to replace the node.
	backsOff bool
}

type move struct {
	*ledger.Pod
	shape *shape.Shape
}

func (n *node) usedByPods() float64 { return resources.Share(n.Requested(), n.Size()) }

// newCandidate sets Why if something other than room keeps the node's pods where they are.
func (r *run) newCandidate(n *node, from *stock, draining bool) *candidate {
	c := &candidate{node: n, from: from, used: n.usedByPods(), draining: draining}
	c.Pods = slices.DeleteFunc(slices.Clone(n.Pods()), func(p *ledger.Pod) bool { return !p.KeepsNode() })
	slices.SortFunc(c.Pods, func(a, b *ledger.Pod) int {
		return cmp.Or(resources.CompareSize(b.Shape.Requests, a.Shape.Requests), cmp.Compare(a.Name, b.Name), cmp.Compare(a.UID, b.UID))
	})
	_, needed := r.plan.Needed[n.Name()]
	switch {
	case r.unsure.Has(n.Name()):
		c.Why = "a buffer that Headroom cannot count just now may have room on it"
	case draining && needed:
		c.Why = "its room is needed"
	case len(c.Pods) > 0 && ledger.DoNotDisrupt(n.Object().Annotations):
		c.Why = "it has the annotation " + crds.AnnotationDoNotDisrupt
	case len(c.Pods) > maxEvictions:
		c.Why = fmt.Sprintf("it has more than %d pods to evict", maxEvictions)
	default:
		c.Why = r.findMoves(c)
	}
	if c.Why == "" && !draining {
		c.Why = r.whyNotYet(c.Pods)
		c.Passing = c.Why != ""
	}
	return c
}

// findMoves says why one of the candidate's pods cannot move, or returns "".
func (r *run) findMoves(c *candidate) string {
	defer r.end()
	for _, pod := range c.node.Pods() {
		if len(c.Pods) > 0 && ledger.AsksToStay(pod) { // Even an expendable one, which would go with the node.
			return describe(pod, pod.Unevictable())
		}
	}
	for _, pod := range c.Pods {
		if ledger.Replaced(pod) {
			continue
		}
		if why := pod.Unevictable(); why != "" && !pod.Terminating {
			return describe(pod, why)
		}
		if !r.begin(object{waiting: pod.Shape}) {
			return describe(pod, "is left out of plans for now, after a panic that Headroom's log shows")
		}
		s := r.shapeOf(pod)
		if unmodelled := constraint.Unmodelled(s, r.Schedulers); len(unmodelled) > 0 {
			return describe(pod, "might find no room, since Headroom does not model "+strings.Join(unmodelled, ", or "))
		}
		if constraint.ClaimsDevices(s) {
			return describe(pod, "has device claims, and Headroom moves no such pod")
		}
		c.moves = append(c.moves, move{pod, s})
	}
	return ""
}

// whyNotYet says what keeps a drain from beginning at this moment, or returns "".
func (r *run) whyNotYet(pods []*ledger.Pod) string {
	for _, pod := range pods {
		if pod.Terminating || !pod.Bound {
			return describe(pod, "is arriving or terminating")
		}
	}
	if r.Policy.Disruption == nil || len(pods) == 0 {
		return ""
	}
	return r.Policy.Disruption(pods)
}
