package suite

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
)

// A BufferEdit changes a buffer before it is created or updated.
type BufferEdit func(*crds.CapacityBuffer)

// OfTemplate points a buffer at a PodTemplate.
func OfTemplate(name string) BufferEdit {
	return func(b *crds.CapacityBuffer) { b.Spec.PodTemplateRef = &crds.LocalObjectRef{Name: name} }
}

// OfWorkload points a buffer at a scalable object.
func OfWorkload(apiGroup, kind, name string) BufferEdit {
	return func(b *crds.CapacityBuffer) {
		b.Spec.ScalableRef = &crds.ScalableRef{APIGroup: apiGroup, Kind: kind, Name: name}
	}
}

// Replicas sets spec.replicas.
func Replicas(count int32) BufferEdit {
	return func(b *crds.CapacityBuffer) { b.Spec.Replicas = &count }
}

// Percentage sets spec.percentage.
func Percentage(percent int32) BufferEdit {
	return func(b *crds.CapacityBuffer) { b.Spec.Percentage = &percent }
}

// Strategy sets spec.provisioningStrategy.
func Strategy(strategy string) BufferEdit {
	return func(b *crds.CapacityBuffer) { b.Spec.ProvisioningStrategy = &strategy }
}

// Annotation sets an annotation.
func Annotation(key, value string) BufferEdit {
	return func(b *crds.CapacityBuffer) { metav1.SetMetaDataAnnotation(&b.ObjectMeta, key, value) }
}

// LimitedTo replaces spec.limits with a list such as "cpu=4,memory=1Gi". Its values need not be valid.
func LimitedTo(list string) BufferEdit {
	return func(b *crds.CapacityBuffer) {
		b.Spec.Limits = map[corev1.ResourceName]crds.Quantity{}
		for entry := range strings.SplitSeq(list, ",") {
			name, value, _ := strings.Cut(entry, "=")
			b.Spec.Limits[corev1.ResourceName(name)] = crds.Quantity(value)
		}
	}
}
