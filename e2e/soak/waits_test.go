package soak

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"
)

const (
	// overdue is how long a wait lasts before the operator is left alone to end it.
	overdue = 45 * time.Second
	// glance is the time between two looks at the storm's own memory.
	glance = 50 * time.Millisecond
)

// await repeats a step until it succeeds, since the API servers come and go. Its patience begins again with each
// operator that starts, up to a limit, because a slow machine with many kills is no hang.
func (s *storm) await(ctx context.Context, what string, step func(context.Context) error) {
	began := time.Now()
	s.waits.Store(&what, began)
	defer s.waits.Delete(&what)
	for ctx.Err() == nil {
		attempt, cancel := context.WithTimeout(ctx, *patience)
		err := step(attempt)
		cancel()
		waited := time.Since(began)
		if err == nil {
			return
		} else if min(waited, time.Since(s.oldestStart())) > *patience || waited > 4**patience {
			s.violated("%s: %w", what, err)
		}
		// Many waits poll at once, so the long ones do it seldom.
		time.Sleep(min(max(waited/4, glance), time.Second))
	}
}

// outwaitOverdue returns when the waits that are overdue now have ended. Headroom has to recover only
// once a fault has passed, and on a slow machine the kills could keep it from ever finishing.
func (s *storm) outwaitOverdue(ctx context.Context) {
	due := time.Now().Add(-overdue)
	for what, began := range s.waits.Range {
		if began.(time.Time).Before(due) {
			s.t.Logf("no kill until this holds: %s", *what.(*string))
		}
	}
	for earliest(&s.waits).Before(due) && ctx.Err() == nil {
		time.Sleep(glance)
	}
}

// oldestStart is the time from before which no running operator can have anything in its caches.
func (s *storm) oldestStart() time.Time { return earliest(&s.starts) }

// awaitFreshView returns once every operator that runs has seen all that happened before the call.
// Only a start proves that, since each watch lags by itself.
func (s *storm) awaitFreshView(ctx context.Context) {
	for now := time.Now(); s.oldestStart().Before(now) && ctx.Err() == nil; time.Sleep(glance) {
		select {
		case s.restartWanted <- struct{}{}:
		default:
		}
	}
}

// earliest returns the first of some times, or the present.
func earliest(times *sync.Map) time.Time {
	first := time.Now()
	for _, value := range times.Range {
		if at := value.(time.Time); at.Before(first) {
			first = at
		}
	}
	return first
}

func (s *storm) awaitSignal(ctx context.Context, signal <-chan struct{}) {
	select {
	case <-signal:
	case <-ctx.Done():
	}
}

func closed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// linger lets a random time pass. Nothing is checked by it: it spreads the blows.
func linger(ctx context.Context, random *rand.Rand, most time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(time.Duration(random.Int64N(int64(most)))):
	}
}
