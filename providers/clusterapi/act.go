package clusterapi

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/observability"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/nodegroup"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/nodesync"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/objects"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/scaledown"
	"github.com/headroom-operator/headroom/providers/fit"
)

// noGroup is the queue's key for machines whose group Headroom no longer manages.
const noGroup = types.UID("")

// Act buys at once. Everything that can wait goes to the two queues, so that it delays no later purchase.
func (s *survey) Act(ctx context.Context, plan *fit.Plan) error {
	p, snapshot := s.provider, s.Snapshot
	if snapshot.Pending {
		return nil
	}
	p.recorder.SetBuffers(snapshot.Buffers)
	last := p.acted
	p.acted = acted{}
	errs := []error{p.buyer.Buy(ctx, snapshot, plan, s.epoch)}

	latest := &nodesync.Syncer{Snapshot: snapshot, Plan: plan, Scaler: p.scaler, Markers: p.markers}
	changed := s.changedGroups(plan, last)
	groups := slices.DeleteFunc(slices.Clone(snapshot.Groups), func(g *nodegroup.Group) bool { return !changed.Has(g.UID) })
	for _, g := range groups {
		p.scaleDown.TrackUnneeded(g, plan)
	}
	if p.latest.Store(latest); !p.DryRun {
		latest.Enqueue(groups, changed.Has(noGroup), p.nodes.add)
	}
	for _, g := range groups {
		errs = append(errs, p.Metrics.Contain(ctx, "node groups", func() error {
			p.warnIfInvalid(ctx, g)
			p.warnIfOverBudget(ctx, g, s.PodsOverBudget(g, plan))
			p.buyer.ReportShortfall(ctx, g, plan)
			if step, due := p.nextStep(g, snapshot, plan); step != nil {
				p.groups.add(g.UID, 0)
			} else {
				p.replanAt(due)
			}
			return nil
		}))
	}
	if len(snapshot.Orphans) > 0 && snapshot.Problem == nil && !p.DryRun {
		p.groups.add(noGroup, 0)
	}
	err := errors.Join(errs...)
	if err == nil {
		p.acted = acted{s, plan}
	}
	return err
}

// nextStep returns what to do for a group now or, failing that, when there may be something.
func (p *provider) nextStep(g *nodegroup.Group, s *nodegroup.Snapshot, plan *fit.Plan) (*scaledown.Step, time.Time) {
	if s.Problem != nil || g.Quarantined {
		return nil, time.Time{}
	}
	// The back-off comes first, because giving back a failed machine removes the evidence for it.
	if !p.DryRun && p.tracker.NeedsBackoff(g, p.Clock.Now()) {
		return &scaledown.Step{Name: "back off", Run: func(ctx context.Context) error {
			p.buyer.BackOff(ctx, g, g.FailureKind(), g.Failure)
			return nil
		}}, time.Time{}
	}
	step, due := p.scaleDown.Next(s, g, plan)
	if step == nil && !p.DryRun && g.Writable() && g.Stored.Leaving == nil {
		if stored := g.ToStore(); !g.Stores(stored.Annotations(g.Replicas)) {
			step = &scaledown.Step{Name: "store state", Run: func(ctx context.Context) error { return p.scaler.Write(ctx, g.Scalable, g.Replicas, stored) }}
		}
	}
	return step, due
}

// syncGroup takes one step. The change that it makes causes a new plan, which queues the next step.
func (p *provider) syncGroup(ctx context.Context, uid types.UID) error {
	latest := p.latest.Load()
	groups := latest.Snapshot.Groups
	var step *scaledown.Step
	var id string
	if uid == noGroup {
		step = p.scaleDown.Release(nil, latest.Snapshot.Orphans)
	} else if i := slices.IndexFunc(groups, func(g *nodegroup.Group) bool { return g.UID == uid }); i >= 0 && !p.scaler.Outdated(groups[i].Scalable) {
		id = groups[i].ID
		step, _ = p.nextStep(groups[i], latest.Snapshot, latest.Plan)
	}
	if step == nil {
		return nil
	}
	ctx, span := observability.StartSpan(ctx, step.Name, trace.WithAttributes(observability.AttrNodeGroup.String(id)))
	err := step.Run(ctx)
	if errors.Is(err, objects.ErrStale) {
		p.Replan(context.Background(), 0)
	}
	observability.EndSpan(span, err)
	return err
}

// warnIfOverBudget speaks when the first pod is held back, and not for each that joins it.
func (p *provider) warnIfOverBudget(ctx context.Context, g *nodegroup.Group, message string) {
	if _, cause, _ := strings.Cut(message, ": "); p.recorder.IsNews(g, crds.ReasonBudgetReached, cause) {
		p.recorder.Record(ctx, g, corev1.EventTypeWarning, crds.ReasonBudgetReached, "On "+g.ID+" "+message)
	}
}

func (p *provider) warnIfInvalid(ctx context.Context, g *nodegroup.Group) {
	var message string
	switch {
	case g.Broken != nil:
		message = fmt.Sprintf("Headroom leaves this node group alone: %v", g.Broken)
	case g.Undescribed != "" && g.Template == nil && g.Replicas == 0:
		message = strings.TrimSuffix("Headroom cannot buy on this node group: "+g.Undescribed+"; "+g.Settings.Ignored, "; ")
	case g.Settings.Ignored != "":
		message = "Headroom ignores a setting of this node group: " + g.Settings.Ignored
	}
	if p.recorder.IsNews(g, crds.EventInvalidNodeGroup, message) {
		p.recorder.RecordFor(ctx, g, nil, corev1.EventTypeWarning, crds.EventInvalidNodeGroup, message)
	}
}
