package status

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/pipeline/internal/demand"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
)

// storeHistory writes the buffer's history onto its managed PodTemplate, if that is due. It comes after the status, which must not wait for it.
func (s *Stage) storeHistory(ctx context.Context, w *written, buffer *crds.CapacityBuffer) error {
	tracked, live := s.Usage.Get(buffer), s.managedTemplate(w, buffer)
	if tracked == nil || live == nil {
		return nil // The template's creation brings us back.
	}
	wait, err := tracked.Store(live.Annotations[crds.AnnotationHistory] != "", func(text string) error {
		if _, err := demand.Decode(live.Annotations[crds.AnnotationHistory]); errors.Is(err, demand.ErrNewer) {
			return nil // The release that wrote it goes on with it after the next upgrade.
		}
		update := toUpdate(live)
		metav1.SetMetaDataAnnotation(&update.ObjectMeta, crds.AnnotationHistory, text)
		_, err := s.interruptibly(ctx, buffer, func(ctx context.Context) (*corev1.PodTemplate, error) {
			stored, err := s.Templates.PodTemplates(buffer.Namespace).Update(ctx, update, metav1.UpdateOptions{FieldManager: crds.FieldManager})
			if err != nil {
				return nil, fmt.Errorf("store the history: %w", err)
			}
			// An edit that templateFor has yet to undo must not pass for our own.
			if stored.ManagedFields = nil; live.Generation == w.expectedGeneration(buffer, live) {
				w.template = stored
			}
			return stored, nil
		})
		return err
	})
	if wait > 0 {
		s.Queue.Wake(result.KeyOf(buffer), wait)
	}
	return err
}
