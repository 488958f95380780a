package admit

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-operator/headroom/pipeline/internal/caches"
	"github.com/headroom-operator/headroom/providers/fit"
)

// DaemonShape returns the shape of a DaemonSet's pods, or nil if it will make none.
func DaemonShape(c *caches.Caches, set *appsv1.DaemonSet) *fit.Shape {
	if set.DeletionTimestamp != nil {
		return nil
	}
	// A pod that would be refused is counted all the same: too little room is the safe mistake.
	pod, _ := Locally(c, set.Namespace, &set.Spec.Template)
	// The DaemonSet controller adds these.
	for _, key := range []string{corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable} {
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists})
	}
	PinToNode(&pod.Spec)
	return fit.NewShape(pod)
}

// PinToNode turns a template's nodeName into the node affinity that means the same.
func PinToNode(spec *corev1.PodSpec) {
	if spec.NodeName == "" {
		return
	}
	pin := corev1.NodeSelectorTerm{MatchFields: []corev1.NodeSelectorRequirement{
		{Key: "metadata.name", Operator: corev1.NodeSelectorOpIn, Values: []string{spec.NodeName}},
	}}
	spec.NodeName = ""
	fit.Require(spec, corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{pin}})
}
