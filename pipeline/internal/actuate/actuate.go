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

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/observability"
	"github.com/headroom-operator/headroom/pipeline/internal/caches"
	"github.com/headroom-operator/headroom/pipeline/internal/csi"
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
	// Repacking moves chunks off spare nodes, and takes a whole plan. It follows a change after repackDelay,
	// after repackPerNode for each node, or after repackFactor times as long as it last took, whichever is longest.
	repackDelay   = 500 * time.Millisecond
	repackPerNode = time.Millisecond
	repackFactor  = 20
)

// Stage plans, and runs the providers.
type Stage struct {
	Caches  *caches.Caches
	CSI     *csi.Source
	Cluster *fit.Cluster
	Planner *fit.Planner
	// Schedulers names those besides the default one that filter nodes as it does.
	Schedulers []string
	Results    *result.Stores
	Providers  map[string]providers.Provider
	Clock      clock.PassiveClock
	Metrics    *observability.Metrics
	Plans      *queue.Queue[string]
	Acts       *queue.Queue[string]
	// Status is told of each buffer whose result has changed.
	Status func(ctx context.Context, key result.Key, after time.Duration)
	// Placed, if set, is given each result that is news.
	Placed func(*result.Placed)
	// PodSeen, if set, is called for every event of a pod, after the ledger has taken it in.
	PodSeen func(before, after *fit.Pod)
	// TemplatesChanged is called when node groups describe other nodes than before.
	TemplatesChanged func()

	// awaited holds the buffers that existed at the start and have no result yet.
	awaited    []*crds.CapacityBuffer
	buffers    *bufferList
	settled    atomic.Bool
	restEnds   atomic.Int64 // In Unix nanoseconds.
	repackAt   time.Time
	repackCost time.Duration
	// shortSince holds when each buffer that is short of room became so.
	shortSince result.Store[time.Time]
	daemonMu   sync.Mutex
	// latest is the last plan, which the providers carry out.
	latest atomic.Pointer[Round]
}

// Await holds the first plan back until each of these buffers has a result or is
// gone. A restart must not look like no demand.
func (s *Stage) Await(buffers []*crds.CapacityBuffer) { s.awaited = buffers }

// Settled reports whether the first plan has been made.
func (s *Stage) Settled() bool { return s.settled.Load() }

// Latest returns the last plan, or nil before the first.
func (s *Stage) Latest() *Round { return s.latest.Load() }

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
	repack := !s.repackAt.IsZero() && !start.Before(s.repackAt)
	round := s.Plan(ctx, fit.Input{Now: start, Tidy: repack})
	trace.SpanFromContext(ctx).SetAttributes(observability.AttrBuffers.Int(len(round.Placed)))
	s.latest.Store(round)
	for name := range round.Surveys {
		// A provider with nothing to do for this change stays out of its trace.
		if !trace.SpanContextFromContext(ctx).IsValid() || round.concerns(name) {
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
	s.pace(start, repack, round.Plan.Recheck)
	return round.Err
}

// allTranslated reports whether every awaited buffer has a result or is gone.
func (s *Stage) allTranslated() bool {
	s.awaited = slices.DeleteFunc(s.awaited, func(awaited *crds.CapacityBuffer) bool {
		key := result.KeyOf(awaited)
		buffer, resolved := s.Caches.Buffers.Get(key.Namespace, key.Name), s.Results.Resolved.Get(key)
		return buffer == nil || buffer.DeletionTimestamp != nil || resolved != nil && resolved.Provider == "" || s.Results.Translated.Get(key) != nil
	})
	return len(s.awaited) == 0
}

// pace sets the planner's rest, and its timers.
func (s *Stage) pace(start time.Time, repacked bool, recheck time.Time) {
	now := s.Clock.Now()
	took := now.Sub(start)
	if repacked {
		s.repackAt, s.repackCost = time.Time{}, took
	} else if took > quickPlan {
		s.restEnds.Store(now.Add(min(restFactor*took, 100*time.Millisecond+took)).UnixNano())
	}
	if !repacked && s.repackAt.IsZero() {
		s.repackAt = now.Add(max(repackDelay, time.Duration(len(s.Caches.Nodes.All()))*repackPerNode, repackFactor*s.repackCost))
	}
	// The queue keeps only a key's earliest timer, so each plan sets them all again.
	for _, at := range [...]time.Time{s.repackAt, recheck} {
		if !at.IsZero() {
			s.Plans.Wake(Key, at.Sub(now))
		}
	}
}

// Act lets a provider carry out its part of the latest plan.
func (s *Stage) Act(ctx context.Context, provider string) error {
	trace.SpanFromContext(ctx).SetName(observability.ProviderSpan + provider)
	round := s.latest.Load()
	if survey := round.Surveys[provider]; survey != nil && round.Stale == "" {
		return survey.Act(ctx, round.Plan)
	}
	return nil // Its survey panicked or the view is stale. Either way, another plan will follow.
}
