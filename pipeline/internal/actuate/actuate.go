// Package actuate is the fourth stage. It plans for all buffers at once, over one
// ledger of room, and then hands each provider its part. Providers act behind a
// queue of their own, one worker each, so a slow one holds up nobody else.
package actuate

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/trace"
	"k8s.io/utils/clock"

	"github.com/headroom-operator/headroom/observability"
	"github.com/headroom-operator/headroom/pipeline/internal/caches"
	"github.com/headroom-operator/headroom/pipeline/internal/queue"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/fit"
)

// Key is the only key of the stage's queue: there is one plan for everything.
const Key = "plan"

const (
	// A plan that took longer than quickPlan is followed by restFactor times as long a
	// rest, so that planning takes a bounded share of a core however much changes.
	quickPlan  = 2 * time.Millisecond
	restFactor = 3
	// tidyDelay is how long after a change the slower work follows; tidyFactor spaces it out where it is slow.
	tidyDelay  = 500 * time.Millisecond
	tidyFactor = 20
)

// Stage plans, and runs the providers.
type Stage struct {
	Caches    *caches.Caches
	Cluster   *fit.Cluster
	Planner   *fit.Planner
	Board     *result.Board
	Providers map[string]providers.Provider
	Clock     clock.PassiveClock
	Metrics   *observability.Metrics
	Plans     *queue.Queue[string]
	Acts      *queue.Queue[string]
	// Status is told of each buffer whose result has changed.
	Status func(ctx context.Context, key result.Key, after time.Duration)
	// TemplatesChanged is called when node groups describe other nodes than before.
	TemplatesChanged func()

	// awaited holds the buffers of the start that have no result yet; nil once all have.
	awaited  []result.Key
	settled  atomic.Bool
	restEnds atomic.Int64 // In Unix nanoseconds.
	tidyAt   time.Time
	tidyCost time.Duration
	// shortSince holds since when each short buffer has been so.
	shortSince result.Store[time.Time]
	daemonMu   sync.Mutex
	// turns holds each provider's latest turn, by name.
	turns sync.Map
}

// turn is a provider's part in one plan.
type turn struct {
	survey providers.Survey
	plan   *fit.Plan
}

// Await holds the first plan back until each of these buffers has a result or is
// gone. A restart must not look like no demand.
func (s *Stage) Await(keys []result.Key) { s.awaited = keys }

// Settled reports whether the first plan has been made.
func (s *Stage) Settled() bool { return s.settled.Load() }

// Replan asks for a plan, at once unless the planner is resting.
func (s *Stage) Replan(ctx context.Context, after time.Duration) {
	s.Plans.AddAfter(ctx, Key, max(after, time.Unix(0, s.restEnds.Load()).Sub(s.Clock.Now())))
}

// Translated is called after every pass of translate.
func (s *Stage) Translated(ctx context.Context, changed bool) {
	if changed || !s.Settled() {
		s.Replan(ctx, 0)
	}
}

// Sync makes one plan.
func (s *Stage) Sync(ctx context.Context, _ string) error {
	if !s.allTranslated() {
		return nil
	}
	start := s.Clock.Now()
	if rest := time.Unix(0, s.restEnds.Load()).Sub(start); rest > 0 {
		s.Plans.AddAfter(ctx, Key, rest)
		return nil
	}
	tidy := !s.tidyAt.IsZero() && !start.Before(s.tidyAt)
	round := s.Plan(ctx, fit.Input{Now: start, Tidy: tidy})
	trace.SpanFromContext(ctx).SetAttributes(observability.AttrBuffers.Int(len(round.Placed)))
	for name, survey := range round.Surveys {
		s.turns.Store(name, turn{survey, round.Plan})
		// A provider with nothing to do for this change stays out of its trace.
		if round.concerns(name, s.Board) {
			s.Acts.Add(ctx, name)
		} else {
			s.Acts.Add(context.Background(), name)
		}
	}
	s.publish(ctx, round)
	s.settled.Store(true)
	if round.Plan.TemplatesChanged {
		s.TemplatesChanged()
	}
	s.pace(start, tidy, round.Plan.Recheck)
	return round.Err
}

// allTranslated reports whether every awaited buffer has a result or is gone.
func (s *Stage) allTranslated() bool {
	s.awaited = slices.DeleteFunc(s.awaited, func(key result.Key) bool {
		buffer, resolved := s.Caches.Buffers.Get(key.Namespace, key.Name), s.Board.Resolved.Get(key)
		return buffer == nil || buffer.DeletionTimestamp != nil || resolved != nil && resolved.Provider == "" || s.Board.Translated.Get(key) != nil
	})
	return len(s.awaited) == 0
}

// pace sets the planner's rest, and its timers.
func (s *Stage) pace(start time.Time, tidied bool, recheck time.Time) {
	now := s.Clock.Now()
	took := now.Sub(start)
	if tidied {
		s.tidyAt, s.tidyCost = time.Time{}, took
	} else if took > quickPlan {
		s.restEnds.Store(now.Add(min(restFactor*took, 100*time.Millisecond+took)).UnixNano())
	}
	if !tidied && s.tidyAt.IsZero() {
		s.tidyAt = now.Add(max(tidyDelay, tidyFactor*s.tidyCost))
	}
	// The queue keeps only a key's earliest timer, so each plan sets them all again.
	for _, at := range [...]time.Time{s.tidyAt, recheck} {
		if !at.IsZero() {
			s.Plans.Wake(Key, at.Sub(now))
		}
	}
}

// Act lets a provider carry out its latest turn.
func (s *Stage) Act(ctx context.Context, provider string) error {
	trace.SpanFromContext(ctx).SetName(observability.ProviderSpan + provider)
	stored, _ := s.turns.Load(provider)
	latest, _ := stored.(turn)
	return latest.survey.Act(ctx, latest.plan)
}
