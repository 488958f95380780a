package actuate

import (
	"context"
	"slices"
	"time"

	"github.com/headroom-operator/headroom/pipeline/internal/result"
)

// purchaseFirst lets a purchase reach the API server before the status that announces it.
const purchaseFirst = 50 * time.Millisecond

// publish stores the round's results, and queues the buffers whose status would change.
func (s *Stage) publish(ctx context.Context, round *Round) {
	var delay time.Duration
	if len(round.Plan.Purchases) > 0 {
		delay = purchaseFirst
	}
	for i, placed := range round.Placed {
		if entry := &round.buffers.entries[i]; entry.published != placed {
			s.publishOne(ctx, placed, delay)
			entry.published = placed
		}
	}
	if !round.buffers.pruned {
		s.prune(round.Placed)
		round.buffers.pruned = true
	}
}

func (s *Stage) publishOne(ctx context.Context, placed *result.Placed, delay time.Duration) {
	if !isNews(placed) {
		return
	}
	key := result.KeyOf(placed.Buffer)
	before := s.Results.Placed.Get(key)
	if s.Results.Placed.Set(key, placed); s.Placed != nil {
		s.Placed(placed)
	}
	if !sameStatus(before, placed) {
		s.timeRefill(ctx, key, placed)
		s.Status(ctx, key, delay)
	}
}

// prune removes the results of all buffers but these.
func (s *Stage) prune(kept []*result.Placed) {
	present := make(map[result.Key]bool, len(kept))
	for _, placed := range kept {
		present[result.KeyOf(placed.Buffer)] = true
	}
	for _, placed := range s.Results.Placed.All() {
		if key := result.KeyOf(placed.Buffer); !present[key] {
			s.Results.Placed.Set(key, nil)
			s.shortSince.Set(key, nil)
		}
	}
}

// isNews reports whether a result says enough to replace the status that the buffer has.
func isNews(placed *result.Placed) bool {
	switch {
	case placed.Granted == nil:
		return !placed.Provisional
	case placed.Stale != "":
		return true
	}
	// A provisional result is news only if the room that the buffer had is gone.
	return !placed.Verdict.Pending && (!placed.Provisional || placed.Outcome.Ready < placed.Granted.Count)
}

func sameStatus(a, b *result.Placed) bool {
	if a == nil || a.Translated != b.Translated || a.Stale != b.Stale {
		return false
	}
	return b.Outcome == nil || a.Outcome.Ready == b.Outcome.Ready && a.Outcome.Short == b.Outcome.Short && slices.Equal(a.Outcome.Doubts, b.Outcome.Doubts) &&
		a.Verdict.Reason == b.Verdict.Reason && a.Verdict.Detail == b.Verdict.Detail
}

func (s *Stage) timeRefill(ctx context.Context, key result.Key, placed *result.Placed) {
	since := s.shortSince.Get(key)
	switch isShort := placed.Granted != nil && placed.Outcome.Ready < placed.Granted.Count; {
	case isShort && since == nil:
		s.shortSince.Set(key, new(s.Clock.Now()))
	case !isShort && since != nil:
		s.shortSince.Set(key, nil)
		if placed.Granted != nil && placed.Granted.Count > 0 {
			s.Metrics.Refilled(ctx, placed.Provider, s.Clock.Since(*since))
		}
	}
}
