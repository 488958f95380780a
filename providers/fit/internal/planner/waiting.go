package planner

import (
	"cmp"
	"slices"
	"time"

	"github.com/headroom-operator/headroom/providers/fit/internal/constraint"
	"github.com/headroom-operator/headroom/providers/fit/internal/ledger"
	"github.com/headroom-operator/headroom/providers/fit/internal/shape"
)

// stuckAfter is how long a pod may stay unschedulable, where the model sees room
// for it, before the model is taken to be wrong about it.
const stuckAfter = time.Minute

// addWaitingPods makes one demand for the waiting pods of each shape.
func (r *run) addWaitingPods() {
	for uid, pod := range r.cluster.Waiting() {
		// A pod stays stuck while it waits, or each machine given back would be bought for it again.
		if since := r.last.roomSince[uid]; r.stuck(since) {
			r.next.roomSince[uid] = since
			continue
		}
		if !r.begin(object{waiting: pod.Shape}) || !r.cluster.Counts(pod) {
			continue
		}
		s := r.shapeOf(pod)
		// From here on, a panic is blamed on all the pods that are planned together.
		if !r.begin(object{waiting: s}) || len(constraint.Unmodelled(s, r.Schedulers)) > 0 {
			continue
		}
		if r.shapes[s] == nil {
			r.waiting = append(r.waiting, r.newDemand(shape.ID(s), s))
		}
		d := r.shapes[s].demands[0]
		d.pods, d.want = append(d.pods, pod), d.want+1
		// Until the scheduler has given up on a pod, it may still preempt its way in.
		if pod.UnschedulableSince == 0 {
			d.optional++
		}
	}
	r.end()
}

// shapeOf returns the shape under which a pod is placed, together with all that the rules cannot tell from it.
func (r *run) shapeOf(pod *ledger.Pod) *shape.Shape {
	if r.merger == nil {
		current := r.current
		r.merger = r.newMerger()
		r.begin(current)
	}
	if len(pod.Claims) > 0 {
		return r.merger.Merged(pod.Shape.With(r.volumesOf(pod)))
	}
	return r.merger.Merged(pod.Shape)
}

func (r *run) newMerger() *constraint.Merger {
	m := r.cluster.NewMerger()
	for _, b := range r.Demands {
		if !r.begin(object{buffer: b.UID}) {
			continue
		}
		if m.AddBuffer(b.Shape); b.Seats != nil {
			m.AddSelector(b.Shape.Namespace, b.Seats.Selector)
		}
	}
	return m
}

func (r *run) stuck(roomSince time.Time) bool {
	return !roomSince.IsZero() && r.Now.Sub(roomSince) >= stuckAfter
}

// placeWaitingPods gives the waiting pods room on today's nodes, starts the clock for the
// unschedulable ones that get some, and reports whether one of those is stuck already.
func (r *run) placeWaitingPods() (foundStuck bool) {
	r.placeEquals(r.waiting)
	for d := range r.each(r.waiting) {
		slices.SortFunc(d.pods, func(a, b *ledger.Pod) int {
			return cmp.Or(cmp.Compare(a.Created, b.Created), cmp.Compare(a.UID, b.UID))
		})
		for i, pod := range d.pods {
			if pod.UnschedulableSince == 0 {
				continue
			}
			since, seen := r.last.roomSince[pod.UID]
			switch {
			case int64(i) >= d.placed || r.Stale:
				since = time.Time{}
			case !seen: // It was refused before we first looked, so a restart does not start the minute again.
				since = time.Unix(pod.UnschedulableSince, 0)
			case since.IsZero():
				since = r.Now
			}
			if r.next.roomSince[pod.UID] = since; !since.IsZero() {
				r.recheckAt(since.Add(stuckAfter))
				foundStuck = foundStuck || r.stuck(since)
			}
		}
	}
	return foundStuck
}
