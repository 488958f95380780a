package clusterapi

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/observability"
	"github.com/headroom-operator/headroom/providers/fit"
)

func (t *turn) buy(ctx context.Context) error {
	if t.DryRun {
		t.pretendToBuy(ctx)
		return nil
	}
	if len(t.plan.Purchases) == 0 {
		return nil
	}
	if fresh, err := t.fresh(ctx); !fresh {
		if err == nil {
			t.Replan(ctx, 0)
		}
		return err
	}
	var errs []error
	for _, purchase := range t.plan.Purchases {
		g := t.byID[purchase.Group]
		if g == nil || t.now.Before(g.stall.until) {
			continue
		}
		var refused refusedError
		switch err := t.Metrics.Contain(ctx, "node groups", func() error { return t.purchase(ctx, g, purchase) }); {
		case errors.Is(err, errStale):
			// Never "try the next group": whoever changed this one may have bought what was missing.
			t.Replan(ctx, 0)
			return errors.Join(errs...)
		case errors.As(err, &refused):
			t.backOff(ctx, g, "refused", fmt.Sprintf("the server refused to scale it: %.300s", refused))
			t.replan()
		case err != nil:
			t.stall(g, err)
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// fresh reports whether the plan knew of all our writes. It reads again the groups
// where a write may have landed unseen.
func (t *turn) fresh(ctx context.Context) (bool, error) {
	for _, g := range t.groups {
		var unsure bool
		if t.remember(g.UID, func(m *memo) { unsure = m.unsure }); unsure {
			_, err := t.reread(ctx, g.scalable)
			t.epoch.Add(1)
			return false, err
		}
	}
	return t.epoch.Load() == t.atEpoch, nil
}

func (t *turn) purchase(ctx context.Context, g *group, purchase fit.Purchase) (err error) {
	ctx, span := observability.StartSpan(ctx, "buy", trace.WithAttributes(
		observability.AttrNodeGroup.String(g.id), observability.AttrMachines.Int64(purchase.Machines)))
	defer func() { observability.EndSpan(span, err) }()

	b, size := g.books, g.replicas+purchase.Machines
	if b.added == 0 {
		b.state.Before = newWatermark(g.members)
	}
	b.added += purchase.Machines
	if b.state.Leaving != nil && !b.state.Leaving.Paid {
		b.state.Leaving = nil // The plan counts on those nodes too.
	}
	if err := t.write(ctx, g.scalable, size, b); err != nil {
		return err
	}
	t.remember(g.UID, func(m *memo) {
		m.bought, m.boughtAt, m.missingSince = size, t.Clock.Now(), time.Time{}
		m.stall = stall{}
		for _, uid := range purchase.Buffers {
			if len(m.buyers) < maxBuyers {
				m.buyers[uid] = true
			}
		}
	})
	t.Metrics.Bought(ctx, g.id, int(purchase.Machines))
	t.announce(ctx, g, purchase.Buffers, corev1.EventTypeNormal, crds.EventBought, "Bought "+t.describePurchase(g, purchase))
	return nil
}

func (t *turn) pretendToBuy(ctx context.Context) {
	messages, buyers := map[string]string{}, map[string][]types.UID{}
	for _, purchase := range t.plan.Purchases {
		if g := t.byID[purchase.Group]; g != nil {
			messages[g.id], buyers[g.id] = "Dry run: would buy "+t.describePurchase(g, purchase), purchase.Buffers
		}
	}
	for _, g := range t.groups {
		if t.news(g.UID, crds.EventWouldBuy, messages[g.id]) {
			t.announce(ctx, g, buyers[g.id], corev1.EventTypeNormal, crds.EventWouldBuy, messages[g.id])
		}
	}
}

func (t *turn) describePurchase(g *group, purchase fit.Purchase) string {
	var names, causes []string
	for _, b := range t.buffersAmong(purchase.Buffers) {
		names = append(names, b.Object.Namespace+"/"+b.Object.Name)
	}
	if len(names) > 0 {
		causes = append(causes, "the missing room of "+some(names))
	}
	if purchase.WaitingPods > 0 {
		causes = append(causes, plural(purchase.WaitingPods, "waiting pod"))
	}
	if len(causes) == 0 {
		causes = append(causes, "topology spread")
	}
	return fmt.Sprintf("%s on %s (%d to %d) for %s", plural(purchase.Machines, "machine"), g.id,
		g.replicas, g.replicas+purchase.Machines, strings.Join(causes, " and "))
}
