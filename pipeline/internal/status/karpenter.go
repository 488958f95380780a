package status

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/observability"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
)

// Nothing announces that Karpenter's gate has been turned off. So every probeEvery Headroom writes its own
// ReadyForProvisioning, and it takes the buffer back if Karpenter lets that stand for answerWithin.
const (
	probeEvery   = 30 * time.Second
	answerWithin = 10 * time.Second
)

// yielding is what is kept about a buffer while Karpenter serves it.
type yielding struct {
	// probed is zero before the first probe, and generation is the buffer's at the last.
	probed     time.Time
	generation int64
	warned     bool
}

// yieldToKarpenter reports whether the buffer is Karpenter's for now. Unlike another rival, it is not given
// several chances: it adds nodes whoever wins the status.
func (s *Stage) yieldToKarpenter(ctx context.Context, w *written, buffer *crds.CapacityBuffer, placed *result.Placed) (bool, error) {
	now, key, theirs := s.Clock.Now(), result.KeyOf(buffer), result.WrittenByKarpenter(buffer)
	if w.yielding == nil && theirs {
		w.yielding, w.rivalry, w.status = &yielding{}, rivalry{}, nil
	}
	y := w.yielding
	if y == nil {
		return false, nil
	}
	s.leaveRoomToKarpenter(ctx, key, result.KarpenterWouldAdd(buffer))
	if theirs && !y.probed.IsZero() && !y.warned {
		y.warned = true
		observability.Log(ctx).Info("Stepping back from a contested buffer", "rival", result.Karpenter)
		s.Events.Event(buffer, corev1.EventTypeWarning, crds.EventStatusContested, aboutKarpenter(buffer))
	}
	switch since := now.Sub(y.probed); {
	case !theirs && since >= answerWithin:
		w.yielding = nil
		s.leaveRoomToKarpenter(ctx, key, false)
		s.Queue.Wake(key, minInterval) // In case the plan changes nothing.
	case !theirs:
		s.Queue.Wake(key, answerWithin-since)
	case since < probeEvery && y.generation == buffer.Generation:
		s.Queue.Wake(key, probeEvery-since)
	default:
		return true, s.probe(ctx, w, buffer, placed)
	}
	return true, nil
}

func (s *Stage) leaveRoomToKarpenter(ctx context.Context, key result.Key, leave bool) {
	var rival *string
	if leave {
		rival = new(result.Karpenter)
	}
	if !ptr.Equal(rival, s.Results.Contested.Get(key)) {
		s.Results.Contested.Set(key, rival)
		s.Replan(ctx, 0)
	}
}

func aboutKarpenter(buffer *crds.CapacityBuffer) string {
	if result.KarpenterWouldAdd(buffer) {
		return result.KarpenterServes
	}
	return result.KarpenterRefuses
}

func (s *Stage) probe(ctx context.Context, w *written, buffer *crds.CapacityBuffer, placed *result.Placed) error {
	now, ready := s.Clock.Now(), ReadyForProvisioning(placed, nil)
	if was := meta.FindStatusCondition(buffer.Status.Conditions, ready.Type); was != nil {
		ready.Status = was.Status // Karpenter goes by it.
	}
	status := steppedBack(buffer, aboutKarpenter(buffer), now)
	setConditions(&status, buffer.Generation, now, ready)
	stored, err := s.update(ctx, buffer, status)
	if stored != nil {
		w.yielding.probed, w.yielding.generation, w.version = now, buffer.Generation, stored.ResourceVersion
		s.Queue.Wake(result.KeyOf(buffer), answerWithin)
	}
	return err
}
