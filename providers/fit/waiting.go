package fit

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// patience is how long a pod may stay unschedulable, where the model sees room
// for it, before the model is taken to be wrong about it.
const patience = time.Minute

func (r *run) claimForWaitingPods() {
	claims := map[*Shape]*claim{}
	for _, pod := range r.cluster.waiting {
		shape := pod.Shape
		if r.aside.Has(part{waiting: shape}) {
			continue
		}
		if len(pod.Claims) > 0 {
			shape = shape.With(r.Volumes(shape.Namespace, pod.Claims))
		}
		if len(shape.Unmodelled) > 0 || r.stuck(pod) {
			continue
		}
		c := claims[shape]
		if c == nil {
			c = r.newClaim(string(shape.id[:]), shape)
			claims[shape] = c
			r.waiting = append(r.waiting, c)
		}
		c.pods = append(c.pods, pod)
		c.want++
		// Until the scheduler has given up on a pod, it may still preempt its way in.
		if pod.UnschedulableSince == 0 {
			c.optional++
		}
	}
}

// stuck reports whether a pod has run out of patience. It stays so while it
// waits, or each machine given back would be bought for it again.
func (r *run) stuck(pod *Pod) bool {
	since := r.suspects[pod.UID]
	return !since.IsZero() && r.Now.Sub(since) >= patience
}

// watchSuspects starts the clock for unschedulable pods that have just been given room.
func (r *run) watchSuspects() {
	suspects := map[types.UID]time.Time{}
	for uid, pod := range r.cluster.waiting {
		if r.stuck(pod) {
			suspects[uid] = r.suspects[uid]
		}
	}
	for _, c := range r.waiting {
		slices.SortFunc(c.pods, func(a, b *Pod) int { return cmp.Or(cmp.Compare(a.Created, b.Created), cmp.Compare(a.UID, b.UID)) })
		for i, pod := range c.pods {
			if pod.UnschedulableSince == 0 {
				continue
			}
			since, seen := r.suspects[pod.UID]
			switch {
			case int64(i) >= c.placed:
				since = time.Time{}
			case !seen: // It was refused before we first looked, so a restart does not start the minute again.
				since = time.Unix(pod.UnschedulableSince, 0)
			case since.IsZero():
				since = r.Now
			}
			suspects[pod.UID] = since
			if !since.IsZero() {
				r.recheckAt(since.Add(patience))
				r.ranOut = r.ranOut || r.Now.Sub(since) >= patience
			}
		}
	}
	r.suspects = suspects
}

func (r *run) recheckAt(at time.Time) {
	if r.plan.Recheck.IsZero() || at.Before(r.plan.Recheck) {
		r.plan.Recheck = at
	}
}
