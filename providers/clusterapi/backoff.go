package clusterapi

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-operator/headroom/crds"
)

// A group backs off when maxReverts of our purchases are undone within revertWindow.
// A decrement that we have not answered within revertAnswer took nothing that was needed.
const (
	maxReverts   = 3
	revertWindow = 30 * time.Minute
	revertAnswer = time.Minute
)

// nextBackoff doubles with each failure in a row.
func (s *survey) nextBackoff(g *group, why string) *backoff {
	next := &backoff{Failures: 1, Why: why, Digest: g.settings.digest}
	if g.backoff != nil {
		next.Failures = g.backoff.Failures + 1
	}
	length := s.config.InitialBackoff
	for i := 1; i < next.Failures && length < s.config.MaxBackoff; i++ {
		length *= 2
	}
	next.Until = s.Clock.Now().Add(min(length, s.config.MaxBackoff)).UTC()
	return next
}

// backOff stops purchases on a group at once; a chore stores that.
func (s *survey) backOff(ctx context.Context, g *group, reason, why string) {
	next := s.nextBackoff(g, why)
	s.remember(g.UID, func(m *memo) { m.backoff, m.reverts = next, nil })
	s.epoch.Add(1) // No plan from before may buy here.
	s.Metrics.BackedOff(ctx, g.id, reason)
	s.announce(ctx, g, s.concerned(g), corev1.EventTypeWarning, crds.EventBackedOff,
		fmt.Sprintf("Headroom buys nothing on %s until %s: %s", g.id, next.Until.Format(time.RFC3339), why))
}

// watchReverts counts each time that somebody takes back our last purchase. Our own decrements clear m.bought.
func (s *survey) watchReverts(g *group, m *memo) {
	if g.replicas < m.bought {
		if s.now.Sub(m.boughtAt) < revertWindow {
			m.reverts = append(m.reverts, s.now)
		}
		m.bought = 0
	}
	if last := len(m.reverts) - 1; last >= 0 && m.bought == 0 && s.now.Sub(m.reverts[last]) > revertAnswer {
		m.reverts = nil
	}
	m.reverts = slices.DeleteFunc(m.reverts, func(at time.Time) bool { return s.now.Sub(at) > revertWindow })
	g.reverted = len(m.reverts) >= maxReverts
}

const revertedWhy = "another writer keeps reverting its replicas: take spec.replicas out of whatever applies it"

// recovered reports whether a machine bought since the last failure has arrived.
func (g *group) recovered(now time.Time) bool {
	return g.backoff != nil && !now.Before(g.backoff.Until) && slices.ContainsFunc(g.members, func(m *member) bool {
		return m.phase == arrived && m.node != nil && !m.created().Before(g.backoff.Until.Truncate(time.Second))
	})
}
