package actuate

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/observability"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/fit"
)

// Round is one plan with all that went into it.
type Round struct {
	Plan    *fit.Plan
	Surveys map[string]providers.Survey
	Placed  []*result.Placed
	// Err is set if a provider panicked; the status of its buffers is then left as it was.
	Err error
	// Stale says why the plan must not be carried out, or is "".
	Stale string
	// PodsLeftOut names a cache that is still filling, if the plan lacks waiting pods because of it.
	PodsLeftOut error

	buffers *bufferList // In the order of Placed.
}

// Plan makes a plan from the translated buffers, and changes nothing but the planner's memory.
func (s *Stage) Plan(ctx context.Context, input fit.Input) *Round {
	round := &Round{Surveys: map[string]providers.Survey{}}
	if err := s.Caches.Stale(); err != nil {
		round.Stale = err.Error()
	}
	buffers := s.currentBuffers()
	input.Demands, input.DemandsVersion, round.buffers = buffers.demands, 1+buffers.translated+buffers.contested, buffers
	waiting := s.CSI.ForPods()
	input.Volumes, input.Schedulers, input.Stale = waiting.Volumes, s.Schedulers, s.Caches.AnyStale()
	input.Contain = func(work func() error) error { return s.Metrics.Contain(ctx, "actuate", work) }
	if input.Tidy {
		s.Cluster.Refresh()
	}
	s.Cluster.SetDeviceWatches(s.Caches.Devices.Watches())
	round.Plan = s.Planner.Plan(func(view fit.View) fit.Input {
		for _, name := range slices.Sorted(maps.Keys(s.Providers)) {
			round.Err = cmp.Or(input.Contain(func() error {
				survey := s.Providers[name].Survey(ctx, view, slices.Clone(buffers.served[name]))
				input.Add(name, survey.Supply())
				round.Surveys[name] = survey
				return nil
			}), round.Err)
		}
		return input
	})
	round.PodsLeftOut = waiting.LeftOut
	for _, cause := range round.Plan.Blamed {
		observability.Log(ctx).Info("Planning without the cause of a panic for a minute", "cause", cause)
	}
	round.Placed = make([]*result.Placed, len(buffers.entries))
	for i, e := range buffers.entries {
		placed := result.Placed{Translated: e.Translated, Stale: cmp.Or(round.Stale, e.StaleInput)}
		if e.Granted != nil {
			placed.Outcome, placed.Verdict.Pending = round.Plan.Outcomes[e.Granted.UID], true
			if survey := round.Surveys[e.Provider]; survey != nil {
				err := s.Metrics.Contain(ctx, "actuate", func() error { placed.Verdict = survey.Explain(e.Granted, placed.Outcome); return nil })
				round.Err = cmp.Or(err, round.Err)
			}
			if e.elsewhere {
				placed.Verdict.Reason, placed.Verdict.Detail = crds.ReasonStatusContested, result.KarpenterServes
			}
			placed.Verdict.HourlyCost = cmp.Or(placed.Verdict.HourlyCost, placed.Outcome.HourlyCost)
			s.explainDevices(&placed)
		}
		if round.Placed[i] = e.published; e.published == nil || *e.published != placed || input.Tidy {
			round.Placed[i] = new(placed)
		}
	}
	return round
}

// concerns reports whether the provider serves a buffer that is short or has changed.
func (r *Round) concerns(provider string) bool {
	for i, p := range r.Placed {
		if p.Provider == provider && (r.buffers.entries[i].published == nil || p.Granted != nil && p.Outcome.Ready < p.Granted.Count) {
			return true
		}
	}
	return false
}
