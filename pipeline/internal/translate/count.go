package translate

import (
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
	"github.com/headroom-operator/headroom/pipeline/internal/schedule"
	"github.com/headroom-operator/headroom/pipeline/internal/spelling"
	"github.com/headroom-operator/headroom/providers/fit"
)

// maxCount is the most that status.replicas holds. Counts saturate there.
const maxCount = math.MaxInt32

// term is one candidate for a buffer's size.
type term struct {
	count  int64
	source string
}

// count fills in the draft's count, and the story of how it came about.
func (j *job) count(d *draft, w *workload) *result.Problem {
	most, binding, unused := fitInLimits(j.settings.Limits, d.requests())
	if len(unused) > 0 {
		d.story.Warning = fmt.Sprintf("spec.limits names %s, which the pod does not request: check the spelling", strings.Join(unused, ", "))
	}
	share := j.share(d, w)
	unscheduled := larger(j.fixed(), share)
	// Beside a schedule, limits only cap: filling them between windows would cost most when least is wanted.
	if unscheduled == nil && len(j.settings.Schedule) == 0 {
		if binding == "" {
			return result.Problemf(crds.ReasonInvalidLimits, "the buffer has no size, since %s, or set spec.replicas", d.story.Warning)
		}
		unscheduled = &term{most, "as many as fit in spec.limits"}
	}
	size := j.timed(d, ptr.Deref(unscheduled, term{0, "no window is open"}), share)
	d.active = size.count > 0
	if !j.settings.NeverRefill {
		j.used = &used{}
	}
	if j.settings.CountsPods != nil {
		size = j.lessSeats(d, size)
	}
	d.story.Asked, d.story.Source, d.count = size.count, size.source, min(size.count, most)
	if d.count < size.count {
		d.story.CutByLimits = "spec.limits on " + binding
	}
	return nil
}

// requests is what one chunk is charged.
func (d *draft) requests() fit.Resources {
	if d.nodeSize == nil {
		return d.chunk.shape.Requests
	}
	list := d.nodeSize.Max(d.chunk.shape.Requests).List()
	list[corev1.ResourcePods] = d.chunk.shape.Requests.List()[corev1.ResourcePods]
	return fit.NewResources(list)
}

func larger(a, b *term) *term {
	if a == nil || b != nil && b.count > a.count {
		return b
	}
	return a
}

func (j *job) fixed() *term {
	if replicas := j.buffer.Spec.Replicas; replicas != nil {
		return &term{max(int64(*replicas), 0), "spec.replicas"}
	}
	return nil
}

func (j *job) share(d *draft, w *workload) *term {
	percentage := j.buffer.Spec.Percentage
	switch {
	case percentage != nil && j.settings.OfPool:
		return j.shareOfPool(d, int64(*percentage))
	case percentage != nil && w.replicas != nil:
		return &term{percentOf(int64(*percentage), int64(*w.replicas), 1), fmt.Sprintf("%d%% of the %d replicas of %s", *percentage, *w.replicas, w.name)}
	default:
		return nil
	}
}

// shareOfPool goes by whichever requested resource gives most chunks. The pool's
// sum is left out of the source, or every pod would cause a status write.
func (j *job) shareOfPool(d *draft, percentage int64) *term {
	j.readsAny(kindPool)
	var requested fit.Resources
	j.Cluster.Read(func(view fit.View) { requested = view.Requested(d.chunk.shape) })
	share := &term{0, fmt.Sprintf("%d%% of what the pool's pods request", percentage)}
	each := d.requests()
	for name := range d.chunk.shape.Requests.All() {
		if count := percentOf(percentage, requested.Get(name), each.Get(name)); name != corev1.ResourcePods && count > share.count {
			share = &term{count, fmt.Sprintf("%d%% of the %s that the pool's pods request", percentage, name)}
		}
	}
	return share
}

// percentOf returns how many of each make up percentage of total, rounded up.
func percentOf(percentage, total, each int64) int64 {
	if percentage <= 0 || total <= 0 {
		return 0
	}
	divisor := new(big.Int).Mul(big.NewInt(100), big.NewInt(each))
	n := new(big.Int).Mul(big.NewInt(percentage), big.NewInt(total))
	n.Add(n, divisor).Sub(n, big.NewInt(1)).Div(n, divisor)
	if !n.IsInt64() {
		return maxCount
	}
	return min(n.Int64(), maxCount)
}

// timed applies the schedule and the expiry, and says when the size next changes.
func (j *job) timed(d *draft, unscheduled term, share *term) term {
	if expired := j.expiry(); expired != nil {
		return *expired
	}
	sizeIn := func(window *schedule.Window) term {
		if window == nil {
			return unscheduled
		}
		return *larger(&term{window.Replicas, "schedule " + window.Name}, share)
	}
	at, count, changes := j.settings.Schedule.Next(j.now, func(w *schedule.Window) int64 { return sizeIn(w).count })
	if expires := j.settings.Expires; changes && (expires.IsZero() || at.Before(expires)) {
		d.story.Next = fmt.Sprintf("The size next changes at %s, to %d", schedule.FormatTime(at), count)
	} else if !expires.IsZero() {
		d.story.Next = "It expires at " + schedule.FormatTime(expires)
	}
	j.changesAt(at)
	return sizeIn(j.settings.Schedule.Open(j.now))
}

// expiry returns the size of a buffer that has expired. For one that has yet to, it sets the timer.
func (j *job) expiry() *term {
	expires := j.settings.Expires
	if expires.IsZero() || j.now.Before(expires) {
		j.changesAt(expires)
		return nil
	}
	return &term{0, "it expired at " + schedule.FormatTime(expires)}
}

// fitInLimits returns how many chunks fit in limits, the resource that sets that
// number ("" if none does), and the limits that do not apply.
func fitInLimits(limits corev1.ResourceList, each fit.Resources) (most int64, binding string, unused []string) {
	most = maxCount
	for _, key := range slices.Sorted(maps.Keys(limits)) {
		applies := false
		for name, amount := range each.All() {
			if !strings.EqualFold(strings.TrimSpace(string(key)), string(name)) {
				continue
			}
			applies = true
			if count := fit.Budget(name, limits[key]) / amount; count < most || binding == "" {
				most, binding = min(count, most), string(name)
			}
		}
		if !applies {
			unused = append(unused, spelling.Quote(string(key)))
		}
	}
	return most, binding, unused
}
