package status

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/observability"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
	"github.com/headroom-operator/headroom/pipeline/internal/spelling"
)

// After maxOverwrites changes to our fields within rivalWindow, Headroom steps back for that long.
const (
	maxOverwrites = 4
	rivalWindow   = 20 * time.Minute
)

// rivalry follows another controller's changes to the fields that we write.
type rivalry struct {
	overwrites []time.Time
	// until is when we try again; a change of spec ends the pause sooner.
	until      time.Time
	generation int64
	// markedUnknown says that Available has been set to Unknown for this pause.
	markedUnknown bool
}

// contested reports whether to leave the buffer alone for now.
func (s *Stage) contested(ctx context.Context, w *written, buffer *crds.CapacityBuffer, placed *result.Placed) bool {
	now, key := s.Clock.Now(), result.KeyOf(buffer)
	if w.status != nil && overwritten(w.status, &buffer.Status, placed.Traits.FeedsInjector) {
		w.status = nil
		w.overwrites = append(slices.DeleteFunc(w.overwrites, func(at time.Time) bool { return now.Sub(at) > rivalWindow }), now)
	}
	if len(w.overwrites) >= maxOverwrites {
		w.rivalry = rivalry{until: now.Add(rivalWindow), generation: buffer.Generation}
		rival := lastOtherWriter(buffer)
		s.Results.Contested.Set(key, &rival)
		observability.Log(ctx).Info("Stepping back from a contested buffer", "rival", rival)
		s.Events.Eventf(buffer, corev1.EventTypeWarning, crds.EventStatusContested,
			"Another controller (%s) keeps changing this buffer's status, so Headroom neither writes it nor buys for it for %s. "+
				"Turn that controller off, or give the buffer a strategy that only one of the two serves.", spelling.Quote(rival), rivalWindow)
		s.Replan(ctx, 0)
	}
	if now.Before(w.until) && buffer.Generation == w.generation {
		s.Queue.Wake(key, w.until.Sub(now))
		return true
	}
	if !w.until.IsZero() {
		w.rivalry = rivalry{}
		s.Results.Contested.Set(key, nil)
		s.Replan(ctx, 0)
	}
	return false
}

// markUnknown is the last write to a contested buffer. Without it, an Available
// that nobody keeps up could stay True.
func (s *Stage) markUnknown(ctx context.Context, w *written, buffer *crds.CapacityBuffer) error {
	if w.markedUnknown {
		return nil
	}
	status := steppedBack(buffer, "another controller keeps changing this status, so Headroom has stepped back: see the buffer's events", s.Clock.Now())
	stored, err := s.update(ctx, buffer, status)
	if stored != nil {
		w.markedUnknown, w.version = true, stored.ResourceVersion
	}
	return err
}

// steppedBack returns the buffer's status with nothing promised.
func steppedBack(buffer *crds.CapacityBuffer, why string, now time.Time) crds.CapacityBufferStatus {
	status := *buffer.Status.DeepCopy()
	setConditions(&status, buffer.Generation, now, condition(crds.ConditionAvailable, metav1.ConditionUnknown, crds.ReasonStatusContested, why))
	status.ReadyReplicas = nil
	return status
}

// overwritten ignores what Cluster Autoscaler's injector does in the ordinary way:
// it drops readyReplicas and, when fed, writes Provisioning.
func overwritten(ours, live *crds.CapacityBufferStatus, fed bool) bool {
	if !ptr.Equal(ours.Replicas, live.Replicas) || !ptr.Equal(ours.PodTemplateRef, live.PodTemplateRef) ||
		!ptr.Equal(ours.PodTemplateGeneration, live.PodTemplateGeneration) || !ptr.Equal(ours.ProvisioningStrategy, live.ProvisioningStrategy) {
		return true
	}
	kinds := []string{crds.ConditionAvailable, crds.ConditionReadyForProvisioning, crds.ConditionLimitedByQuotas}
	if !fed {
		kinds = append(kinds, crds.ConditionProvisioning)
	}
	return slices.ContainsFunc(kinds, func(kind string) bool {
		was, is := meta.FindStatusCondition(ours.Conditions, kind), meta.FindStatusCondition(live.Conditions, kind)
		return was != nil && (is == nil || is.Status != was.Status || is.Reason != was.Reason || is.Message != was.Message)
	})
}

func lastOtherWriter(buffer *crds.CapacityBuffer) string {
	name, latest := "unknown", time.Time{}
	for _, entry := range buffer.ManagedFields {
		if entry.Manager != crds.FieldManager && entry.Time != nil && !entry.Time.Time.Before(latest) {
			name, latest = entry.Manager, entry.Time.Time
		}
	}
	return name
}
