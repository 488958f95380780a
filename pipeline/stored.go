package pipeline

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/pipeline/internal/demand"
	"github.com/headroom-operator/headroom/providers/fit"
)

// ReportOfStored is ReportOfStatus, with the size and cost that the buffer's managed PodTemplate adds if it is among templates.
func ReportOfStored(buffer *crds.CapacityBuffer, templates []corev1.PodTemplate) BufferReport {
	r, ref := ReportOfStatus(buffer), buffer.Status.PodTemplateRef
	i := slices.IndexFunc(templates, func(t corev1.PodTemplate) bool {
		return ref != nil && t.Name == ref.Name && metav1.IsControlledBy(&t, buffer)
	})
	if i < 0 {
		return r
	}
	managed := &templates[i]
	requests := fit.NewShape(&corev1.Pod{ObjectMeta: managed.Template.ObjectMeta, Spec: managed.Template.Spec}).Requests
	r.Chunk = withoutPodSlots(requests)
	if r.Ready == nil {
		return r
	}
	// A whole node holds more than its pod requests, and only a plan knows how much.
	if managed.Annotations[crds.AnnotationUnit] == "" {
		r.Held = withoutPodSlots(fit.Resources{}.Plus(requests, *r.Ready))
	}
	// The history lags behind the status, and the cost of another size would mislead.
	if history, err := demand.Decode(managed.Annotations[crds.AnnotationHistory]); err == nil && history.Level.Size == r.Wanted && history.Level.Idle == *r.Ready {
		r.HourlyCost = history.Level.Cost
	}
	return r
}
