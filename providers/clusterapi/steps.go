package clusterapi

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/otel/trace"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/observability"
)

// noGroup is the chore for machines whose group we no longer follow.
const noGroup = types.UID("")

// step is the next thing to do for a group. Each ends in a state that the API
// holds, from which any process can go on.
type step struct {
	name string
	run  func(context.Context) error
}

// tendGroup takes one step. The change that it makes brings a plan, and that the next step.
func (p *provider) tendGroup(ctx context.Context, uid types.UID) error {
	t := p.latest.Load()
	var next *step
	var id string
	if uid == noGroup {
		next = t.machineStep(nil, t.strays)
	} else if i := slices.IndexFunc(t.groups, func(g *group) bool { return g.UID == uid }); i >= 0 && !t.overtaken(t.groups[i]) {
		id = t.groups[i].id
		next, _ = t.nextStep(t.groups[i])
	}
	if next == nil {
		return nil
	}
	ctx, span := observability.StartSpan(ctx, next.name, trace.WithAttributes(observability.AttrNodeGroup.String(id)))
	err := next.run(ctx)
	if errors.Is(err, errStale) {
		p.replan()
	}
	observability.EndSpan(span, err)
	return err
}

// nextStep returns what to do for a group now or, failing that, when there may be something.
func (t *turn) nextStep(g *group) (*step, time.Time) {
	if t.problem != nil || g.aside {
		return nil, time.Time{}
	}
	if next := t.failureStep(g); next != nil {
		return next, time.Time{}
	}
	going, at := t.going(g)
	var blocked string
	if going != nil {
		if blocked = rival(g.machines(), going); blocked != "" {
			going = nil
		}
	}
	if t.DryRun {
		return t.dryRunStep(g, going), at
	}
	if next := t.machineStep(g, g.members); next != nil {
		return next, time.Time{}
	}
	if g.books.state.Leaving != nil {
		return t.leavingStep(g)
	}
	switch {
	case !g.writable():
		return nil, time.Time{}
	case g.overdue && t.spare(g) > 0 && t.steady(g, g.sets, g.machines(), g.missing) == "":
		return &step{"take back replicas", func(ctx context.Context) error { return t.takeBackMissing(ctx, g) }}, time.Time{}
	case going != nil:
		return &step{"choose machines to give back", func(ctx context.Context) error {
			b := t.booksOf(g)
			b.state.Leaving = going
			return t.write(ctx, g.scalable, g.replicas, b)
		}}, time.Time{}
	case !g.stores(t.booksOf(g).annotations(g.replicas)):
		return &step{"keep books", func(ctx context.Context) error { return t.write(ctx, g.scalable, g.replicas, t.booksOf(g)) }}, time.Time{}
	default:
		return t.blockedStep(g, blocked), at
	}
}

// blockedStep says once why machines that are due cannot go, since that lasts until somebody acts.
func (t *turn) blockedStep(g *group, why string) *step {
	if t.said(g.UID, crds.EventGiveBackBlocked) == why {
		return nil
	}
	return &step{"report a blocked give-back", func(ctx context.Context) error {
		if t.news(g.UID, crds.EventGiveBackBlocked, why) {
			t.announce(ctx, g, t.concerned(g), corev1.EventTypeWarning, crds.EventGiveBackBlocked,
				fmt.Sprintf("Headroom gives nothing back on %s while %s", g.id, why))
		}
		t.replan()
		return nil
	}}
}

// failureStep starts a back-off, before the evidence for it is given back.
func (t *turn) failureStep(g *group) *step {
	var backoff *backoff
	t.remember(g.UID, func(m *memo) { backoff = m.backoff })
	now := t.Clock.Now()
	if g.failure == "" || t.DryRun || g.backoff.holdsAt(t.now) || backoff.holdsAt(now) {
		return nil
	}
	reason := "never_usable"
	if g.reverted {
		reason = "reverted"
	}
	return &step{"back off", func(ctx context.Context) error {
		t.backOff(ctx, g, reason, g.failure)
		t.replan()
		return nil
	}}
}

// booksOf returns the group's books brought up to date.
func (t *turn) booksOf(g *group) books {
	b := g.books
	b.observed, b.state.Backoff = g.observation(), g.backoff
	// A failure is forgotten once the group delivers again, or long after.
	if g.recovered(t.now) || g.backoff != nil && t.now.Sub(g.backoff.Until) > t.config.MaxBackoff+2*t.config.ProvisionTimeout {
		b.state.Backoff = nil
		t.remember(g.UID, func(m *memo) { m.backoff = nil })
	}
	return b
}

func (t *turn) dryRunStep(g *group, going *leaving) *step {
	if going == nil {
		t.news(g.UID, crds.EventWouldGiveBack, "")
		return nil
	}
	return &step{"dry run", func(ctx context.Context) error {
		if message := "Dry run: would give back " + t.describeLeaving(g, going); t.news(g.UID, crds.EventWouldGiveBack, message) {
			t.announce(ctx, g, t.concerned(g), corev1.EventTypeNormal, crds.EventWouldGiveBack, message)
		}
		return nil
	}}
}

func (t *turn) describeLeaving(g *group, l *leaving) string {
	n, why := int64(len(l.Machines)), fmt.Sprintf("empty and not needed for %s", t.config.ScaleDownDelay)
	if l.Failed {
		why = "never usable"
	}
	return fmt.Sprintf("%s on %s (%d to %d), %s: %s", plural(n, "machine"), g.id, g.replicas, g.replicas-n, why, some(l.Machines))
}
