package clusterapi

import (
	"context"
	"sync"
	"time"

	"github.com/headroom-operator/headroom/providers"
)

// alarm hears the provider ask for plans. Until such a plan is due, whatever has been worked out
// about a group holds for as long as its objects and nodes stay the same.
type alarm struct {
	env providers.Env

	mu sync.Mutex
	// due is the earliest plan that has been asked for, and rung counts those that have come due.
	due  time.Time
	rung int64
}

// replan stands in for Env.Replan.
func (a *alarm) replan(ctx context.Context, after time.Duration) {
	a.mu.Lock()
	if at := a.env.Clock.Now().Add(after); a.due.IsZero() || at.Before(a.due) {
		a.due = at
	}
	a.mu.Unlock()
	a.env.Replan(ctx, after)
}

// check returns how often the alarm has rung. The planner's queue keeps only its earliest timer, so this sets ours again.
func (a *alarm) check(now time.Time) int64 {
	a.mu.Lock()
	if !a.due.IsZero() && !now.Before(a.due) {
		a.due, a.rung = time.Time{}, a.rung+1
	}
	due, rung := a.due, a.rung
	a.mu.Unlock()
	if !due.IsZero() {
		a.env.Replan(context.Background(), due.Sub(now))
	}
	return rung
}
