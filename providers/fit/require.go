package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Require narrows a pod's required node affinity to the nodes that also match selector.
func Require(spec *corev1.PodSpec, selector corev1.NodeSelector) {
	if spec.Affinity == nil {
		spec.Affinity = &corev1.Affinity{}
	}
	if spec.Affinity.NodeAffinity == nil {
		spec.Affinity.NodeAffinity = &corev1.NodeAffinity{}
	}
	required := &spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	if *required == nil {
		*required = selector.DeepCopy()
		return
	}
	var both corev1.NodeSelector
	for _, a := range (*required).NodeSelectorTerms {
		for _, b := range selector.NodeSelectorTerms {
			both.NodeSelectorTerms = append(both.NodeSelectorTerms, corev1.NodeSelectorTerm{
				MatchExpressions: slices.Concat(a.MatchExpressions, b.MatchExpressions),
				MatchFields:      slices.Concat(a.MatchFields, b.MatchFields),
			})
		}
	}
	*required = &both
}
