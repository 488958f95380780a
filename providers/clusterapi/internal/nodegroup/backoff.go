package nodegroup

import (
	"fmt"
	"slices"
	"time"

	"github.com/headroom-operator/headroom/providers/clusterapi/internal/annotations"
)

// maxSettling is how long the machine that tries a group must stay healthy, after a back-off for nodes that broke.
const maxSettling = time.Minute

// judge decides whether the group is failing, backing off, on trial after a back-off, or in order.
func (g *Group) judge(h *history) {
	g.countReverts(h)
	g.noteFaults(h)
	h.backoff = g.unlessHealed(h.backoff.For(&g.Settings))
	b := g.unlessHealed(g.Stored.Backoff)
	if b == nil || h.backoff != nil && h.backoff.Until.After(b.Until) {
		b = h.backoff
	}
	// A failure from before a back-off began has been answered by it. If it counted again,
	// a machine that cannot be given back would keep the group from ever being tried.
	var since time.Time
	if g.Backoff = b; b != nil {
		g.FailureTaint, since = b.Taint, b.Until.Add(-g.tracker.backoffLength(b.Failures)).Truncate(time.Second)
		if b.WhileMax != 0 || !g.passed(b.Until) {
			g.hold(h, b, since)
			return
		}
		if g.OnTrial = !g.delivers(b) && !g.passed(b.Until.Add(g.tracker.MaxBackoff+2*g.timeout)); !g.OnTrial {
			g.FailureTaint = nil
		}
	}
	if g.failure = g.findFailure(h, since); g.failure.why != "" {
		g.Failure, g.FailureTaint = g.failure.why, g.failure.taint
	} else if b != nil && !g.OnTrial && g.findFailure(h, time.Time{}).why == "" {
		g.Backoff, h.backoff = nil, nil
	}
}

// hold applies a back-off that has not ended. One for a taint still lets some pods be bought for, so other failures must count meanwhile.
func (g *Group) hold(h *history, b *annotations.Backoff, since time.Time) {
	g.Failure = fmt.Sprintf("%s; backing off until %s", b.Why, b.End())
	if b.Taint == nil {
		return
	}
	if f := g.findFailure(h, since); f.why != "" && (f.taint == nil || !f.taint.MatchTaint(b.Taint)) {
		f.taint = nil
		g.failure, g.Failure, g.FailureTaint = f, f.why, nil
	}
}

// unlessHealed returns the back-off, or nil if most of the nodes whose breaking caused it are Ready again.
func (g *Group) unlessHealed(b *annotations.Backoff) *annotations.Backoff {
	if b == nil {
		return nil
	}
	var ready int
	for _, m := range g.Members {
		if m.State == Ready && slices.Contains(b.Machines, m.name()) {
			ready++
		}
	}
	if 2*ready > len(b.Machines) {
		return nil
	}
	return b
}

// delivers reports whether a machine that was made after the back-off has proved the group.
func (g *Group) delivers(b *annotations.Backoff) bool {
	for _, m := range g.Members {
		if m.State != Ready || m.created().Before(b.Until.Truncate(time.Second)) {
			continue
		}
		if len(b.Machines) == 0 || g.passed(m.record.readyAt.Add(min(maxSettling, g.tracker.InitialBackoff))) {
			return true
		}
		g.settling = true
	}
	return false
}

// NeedsBackoff reports whether the group is failing and no back-off has been started for that.
func (t *Tracker) NeedsBackoff(g *Group, now time.Time) bool {
	started := t.histories.Get(g.UID).backoff
	return g.failure.why != "" && (!started.HoldsAt(now) || started.Taint != nil && g.failure.taint == nil)
}

// StartBackoff stops purchases on a group from its next observation on, and returns it.
func (t *Tracker) StartBackoff(g *Group, why string, now time.Time) *annotations.Backoff {
	next := &annotations.Backoff{Failures: 1, Why: why, Digest: g.Settings.Digest, Bootstrap: g.Settings.Bootstrap}
	if g.OnTrial || g.Backoff.HoldsAt(g.Now) {
		next.Failures = g.Backoff.Failures + 1
	}
	if why == g.failure.why {
		next.Machines, next.Taint = g.failure.machines[:min(len(g.failure.machines), maxNamed)], g.failure.taint
	}
	if g.lacksWebhook {
		next.WhileMax = g.Settings.Max // Every further trial could cost a busy machine.
	}
	next.Until = now.Add(t.backoffLength(next.Failures)).UTC()
	t.note(g, func(h *history) { h.backoff, h.reverts, h.faults = next, nil, nil })
	return next
}

// backoffLength doubles with each failure in a row. It follows from a stored count, so
// that it survives a restart, which none of client-go's back-offs do.
func (t *Tracker) backoffLength(failures int) time.Duration {
	length := t.InitialBackoff
	for i := 1; i < failures && length < t.MaxBackoff; i++ {
		length *= 2
	}
	return min(length, t.MaxBackoff)
}
