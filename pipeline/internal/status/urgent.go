package status

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
)

// Available=True is a promise, so taking it back waits for no other write.

// Enqueue queues a buffer whose result has changed.
func (s *Stage) Enqueue(ctx context.Context, key result.Key, after time.Duration) {
	if !leavesTrue(s.Caches.Buffers.Get(key.Namespace, key.Name), s.Results.Placed.Get(key)) {
		s.Queue.AddAfter(ctx, key, after)
		return
	}
	if interrupt := s.interrupts.Get(key); interrupt != nil {
		(*interrupt)()
	}
	s.Queue.AddUrgent(ctx, key, after)
}

// leavesTrue reports whether the buffer is Available, and by its result should not be. Either may be nil.
func leavesTrue(buffer *crds.CapacityBuffer, placed *result.Placed) bool {
	return buffer != nil && placed != nil && meta.IsStatusConditionTrue(buffer.Status.Conditions, crds.ConditionAvailable) &&
		Available(placed).Status != metav1.ConditionTrue
}

// interruptibly writes the managed PodTemplate, which a webhook may hold up, unless the result changes meanwhile so that Enqueue ends it.
func (s *Stage) interruptibly(ctx context.Context, buffer *crds.CapacityBuffer, write templateWrite) (*corev1.PodTemplate, error) {
	key := result.KeyOf(buffer)
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	s.interrupts.Set(key, &cancel)
	defer s.interrupts.Set(key, nil)
	if leavesTrue(buffer, s.Results.Placed.Get(key)) {
		return nil, context.Canceled
	}
	return write(ctx)
}

// writeAvailable writes Available ahead of the managed PodTemplate. The rest of the status must match that template,
// so it keeps its generation, and the watch event of this write brings the buffer back for it.
func (s *Stage) writeAvailable(ctx context.Context, w *written, buffer *crds.CapacityBuffer, placed *result.Placed) error {
	status := s.withAvailable(buffer, Available(placed))
	status.ReadyReplicas = new(int32(placed.Outcome.Ready)) // Counts saturate at MaxInt32.
	return s.store(ctx, w, buffer, placed, status)
}

func (s *Stage) withAvailable(buffer *crds.CapacityBuffer, available metav1.Condition) crds.CapacityBufferStatus {
	status := *buffer.Status.DeepCopy()
	if was := meta.FindStatusCondition(status.Conditions, crds.ConditionAvailable); was != nil {
		available.ObservedGeneration = was.ObservedGeneration
	}
	setConditions(&status, available.ObservedGeneration, s.Clock.Now(), available)
	return status
}

// markStale takes back the promise while the cache of buffers is itself stale, so it reads the buffer from the server.
func (s *Stage) markStale(ctx context.Context, known *crds.CapacityBuffer, cause error) error {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	live, err := s.Buffers.Buffers(known.Namespace).Get(ctx, known.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("read the buffer: %w", err)
	}
	if live.UID != known.UID || live.Strategy() != known.Strategy() || !meta.IsStatusConditionTrue(live.Status.Conditions, crds.ConditionAvailable) {
		return nil
	}
	if w := s.records.Get(result.KeyOf(known)); w != nil {
		w.status = nil // This write must not pass for a rival's.
	}
	_, err = s.update(ctx, live, s.withAvailable(live, condition(crds.ConditionAvailable, metav1.ConditionUnknown, crds.ReasonStaleView, cause.Error())))
	return err
}
