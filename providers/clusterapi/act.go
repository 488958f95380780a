package clusterapi

import (
	"context"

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
	err := t.buy(ctx)
	t.trackIdle()
	s.latest.Store(t)
	t.queueNodeChores()
	for _, g := range s.groups {
		t.warnIfBroken(ctx, g)
		if step, at := t.nextStep(g); step != nil {
			s.groupChores.add(g.UID, 0)
		} else if !at.IsZero() {
			s.Replan(context.Background(), at.Sub(s.Clock.Now()))
		}
	}
	if len(s.strays) > 0 && s.problem == nil && !s.DryRun {
		s.groupChores.add(noGroup, 0)
	}
	return err
}
