package admit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// podSelector points into a pod at one of its selectors of other pods.
type podSelector struct {
	selector        *metav1.LabelSelector
	match, mismatch *[]string
}

func podSelectors(spec *corev1.PodSpec) []podSelector {
	var all []podSelector
	for _, term := range AffinityTerms(spec) {
		all = append(all, podSelector{term.LabelSelector, &term.MatchLabelKeys, &term.MismatchLabelKeys})
	}
	for i := range spec.TopologySpreadConstraints {
		constraint := &spec.TopologySpreadConstraints[i]
		all = append(all, podSelector{constraint.LabelSelector, &constraint.MatchLabelKeys, new([]string)})
	}
	return all
}

// AffinityTerms returns pointers to a pod's affinity and anti-affinity terms, required and preferred.
func AffinityTerms(spec *corev1.PodSpec) []*corev1.PodAffinityTerm {
	var all []*corev1.PodAffinityTerm
	add := func(required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) {
		for i := range required {
			all = append(all, &required[i])
		}
		for i := range preferred {
			all = append(all, &preferred[i].PodAffinityTerm)
		}
	}
	if spec.Affinity == nil {
		return nil
	}
	if a := spec.Affinity.PodAffinity; a != nil {
		add(a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if a := spec.Affinity.PodAntiAffinity; a != nil {
		add(a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	return all
}

// MergeLabelKeys folds matchLabelKeys and mismatchLabelKeys into their selectors.
// It then drops the keys, since a template may not have both.
func MergeLabelKeys(pod *corev1.Pod) {
	for _, s := range podSelectors(&pod.Spec) {
		merge := func(keys *[]string, operator metav1.LabelSelectorOperator) {
			for _, key := range *keys {
				value, labelled := pod.Labels[key]
				merged := metav1.LabelSelectorRequirement{Key: key, Operator: operator, Values: []string{value}}
				same := func(e metav1.LabelSelectorRequirement) bool {
					return e.Key == key && e.Operator == operator && slices.Equal(e.Values, merged.Values)
				}
				if labelled && s.selector != nil && !slices.ContainsFunc(s.selector.MatchExpressions, same) {
					s.selector.MatchExpressions = append(s.selector.MatchExpressions, merged)
				}
			}
			*keys = nil
		}
		merge(s.match, metav1.LabelSelectorOpIn)
		merge(s.mismatch, metav1.LabelSelectorOpNotIn)
	}
}

// SelectsBy reports whether any of the pod's selectors of other pods looks at a label.
func SelectsBy(spec *corev1.PodSpec, key string) bool {
	return slices.ContainsFunc(podSelectors(spec), func(s podSelector) bool {
		if s.selector == nil {
			return false
		}
		_, direct := s.selector.MatchLabels[key]
		return direct || slices.Contains(*s.match, key) || slices.Contains(*s.mismatch, key) ||
			slices.ContainsFunc(s.selector.MatchExpressions, func(e metav1.LabelSelectorRequirement) bool { return e.Key == key })
	})
}
