package caches

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/pipeline/internal/trim"
)

// These change an object that nobody else has seen yet. A streamed list passes
// an object through twice, so the second pass must write nothing new.

func slimMeta[T metav1.Object](object T) T {
	object.SetManagedFields(nil)
	delete(object.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	return object
}

func withoutAnnotations[T metav1.Object](object T) T {
	object.SetAnnotations(nil)
	return slimMeta(object)
}

func slimClaim(claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolumeClaim {
	claim.Annotations = trim.Annotations(claim.Annotations, func(key string) bool {
		return key == volume.AnnSelectedNode || key == volume.AnnBindCompleted || key == corev1.BetaStorageClassAnnotation
	})
	claim.Labels, claim.Status.Conditions = nil, nil
	return slimMeta(claim)
}

func slimClaimTemplate(template *resourceapi.ResourceClaimTemplate) *resourceapi.ResourceClaimTemplate {
	template.Spec.ObjectMeta = metav1.ObjectMeta{}
	return withoutAnnotations(template)
}

// slimBuffer keeps who wrote the status: that tells a buffer that was ours, and names a rival.
func (c *Caches) slimBuffer(buffer *crds.CapacityBuffer) *crds.CapacityBuffer {
	buffer.Annotations, buffer.Labels = c.BufferAnnotations(buffer.Annotations), trim.Few(buffer.Labels)
	buffer.ManagedFields = slices.DeleteFunc(buffer.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Subresource != "status"
	})
	return buffer
}

func slimNode(node *corev1.Node) *corev1.Node {
	maps.DeleteFunc(node.Annotations, func(key, _ string) bool {
		return !strings.HasPrefix(key, crds.Prefix) && key != crds.AnnotationScaleDownDisabled && key != crds.AnnotationDoNotDisrupt &&
			!strings.HasSuffix(key, "/machine") && !strings.HasSuffix(key, "/cluster-name") && !strings.HasSuffix(key, "/cluster-namespace")
	})
	node.ManagedFields = nil
	status := corev1.NodeStatus{Allocatable: node.Status.Allocatable}
	for _, c := range node.Status.Conditions {
		if c.Type == corev1.NodeReady {
			status.Conditions = []corev1.NodeCondition{{Type: c.Type, Status: c.Status}}
		}
	}
	node.Status = status
	return node
}
