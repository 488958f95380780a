package translate

import (
	"context"
	"math"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/observability"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
	"github.com/headroom-operator/headroom/pipeline/internal/schedule"
)

const (
	// apiTimeout bounds how long one buffer's API calls hold up its namespace.
	apiTimeout = 12 * time.Second
	// After passLength, a pass publishes what it has and leaves the other buffers for the next.
	passLength = time.Second
)

var retryBackoff = wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Cap: 15 * time.Second, Steps: math.MaxInt}

// refreshDue makes the requests that are out of date again, beginning with the buffer that has waited longest.
func (s *Stage) refreshDue(ctx context.Context, namespace string, buffers []*bufferState) {
	start, free := s.Clock.Now(), freeBytes(buffers)
	due := slices.DeleteFunc(slices.Clone(buffers), func(b *bufferState) bool {
		return !b.read.Stale.Load() && !b.wouldFit(free) && (b.due.IsZero() || start.Before(b.due))
	})
	slices.SortStableFunc(due, func(a, b *bufferState) int { return a.refreshed.Compare(b.refreshed) })
	calls := ctx
	if s.Starting != nil && s.Starting() && slices.ContainsFunc(due, func(b *bufferState) bool { return b.published == nil }) {
		// All namespaces wait for the first plan, so a slow webhook in this one must not hold it up.
		var cancel context.CancelFunc
		calls, cancel = context.WithTimeout(ctx, passLength)
		defer cancel()
	}
	for _, b := range due {
		if s.Starting == nil || s.Clock.Since(start) < passLength {
			first, had := b.refreshed.IsZero(), b.podBytes()
			s.refresh(calls, b, free)
			if free -= b.podBytes() - had; calls.Err() == nil || b.request.problem == nil || !first {
				continue
			}
			b.refreshed = time.Time{} // It was cut short, which says nothing about the buffer.
			b.read.Stale.Store(true)
		}
		if b.requestFor == nil {
			problem := result.Retryf(crds.ReasonTemporaryFailure, "the other buffers of its namespace are slow to read, and its turn has not come yet")
			b.request, b.requestFor = s.refused(b, problem), b.Resolved
			free -= b.podBytes()
		}
		s.Queue.Wake(namespace, 0)
	}
	for _, b := range buffers {
		if b.wouldFit(free) {
			s.Queue.Wake(namespace, 0)
		} else if !b.due.IsZero() {
			s.Queue.Wake(namespace, b.due.Sub(s.Clock.Now()))
		}
	}
}

// refresh makes one buffer's request again. A failure affects only that buffer, which backs off by itself.
func (s *Stage) refresh(ctx context.Context, b *bufferState, freeBytes int) {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	b.read.Clear()
	// After a panic the last request stands, so that the buffer keeps its room.
	if err := s.Metrics.Contain(ctx, "translate", func() error { b.request = s.newRequest(ctx, b, freeBytes); return nil }); err != nil {
		b.request.problem, b.request.size.Changes = result.Retryf(crds.ReasonTemporaryFailure, "%v", err), time.Time{}
	}
	s.readDeviceClaims(ctx, b)
	b.requestFor, b.refreshed, b.due = b.Resolved, s.Clock.Now(), b.request.size.Changes
	if problem := b.request.problem; problem == nil || !problem.Retry {
		b.backoff = retryBackoff
		return
	}
	observability.Log(ctx).V(1).Info("Cannot translate yet", "buffer", b.Buffer.Name, "cause", b.request.problem)
	b.due = schedule.Earliest(b.due, s.Clock.Now().Add(b.backoff.Step()))
}
