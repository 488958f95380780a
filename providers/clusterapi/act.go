package clusterapi

import (
	"context"
	"errors"

	"github.com/headroom-operator/headroom/providers/fit"
)

// turn is a survey with the plan that was made from it.
type turn struct {
	*survey
	plan *fit.Plan
}

// Act buys, and leaves everything that can wait to the chores.
func (s *survey) Act(ctx context.Context, plan *fit.Plan) error {
	if s.pending {
		return nil
	}
	t := &turn{s, plan}
	errs := []error{t.buy(ctx)}
	t.trackIdle()
	s.latest.Store(t)
	t.queueNodeChores()
	for _, g := range s.groups {
		errs = append(errs, s.Metrics.Contain(ctx, "node groups", func() error { t.queueGroupChore(ctx, g); return nil }))
	}
	if len(s.strays) > 0 && s.problem == nil && !s.DryRun {
		s.groupChores.add(noGroup, 0)
	}
	return errors.Join(errs...)
}

func (t *turn) queueGroupChore(ctx context.Context, g *group) {
	t.warnIfBroken(ctx, g)
	if step, at := t.nextStep(g); step != nil {
		t.groupChores.add(g.UID, 0)
	} else if !at.IsZero() {
		t.Replan(context.Background(), at.Sub(t.Clock.Now())) // A timer starts a trace of its own.
	}
}
