package placeholder

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers/fit"
)

// translateTopology makes placeholders stand where the real pods could.
//
// They never carry the tenant's labels, and their anti-affinity matches only each
// other, so nothing but their requests stands in a real pod's way. See barred for
// how they keep away from real pods.
func translateTopology(pod *corev1.Pod, from *corev1.PodSpec, shape *fit.Shape, anchored bool) {
	affinity, antiAffinity := fit.RequiredTerms(from)
	own := byLabel(crds.LabelBuffer, pod.Labels[crds.LabelBuffer])

	for _, term := range antiAffinity {
		if term = inTenantNamespace(term, shape); matchesSelf(term, shape) {
			// Buffers with the same term share its label, so that a domain holds one placeholder of them all.
			encoded, _ := term.Marshal() // Generated marshalers fail only on a short buffer.
			key := crds.Prefix + "apart-" + short(encoded)
			pod.Labels[key] = "true"
			repel(pod, corev1.PodAffinityTerm{TopologyKey: term.TopologyKey, LabelSelector: byLabel(key, "true")})
		}
	}

	gathers := !anchored && !slices.ContainsFunc(affinity, func(t corev1.PodAffinityTerm) bool { return !matchesSelf(inTenantNamespace(t, shape), shape) })
	for _, term := range affinity {
		if term = inTenantNamespace(term, shape); gathers {
			term = corev1.PodAffinityTerm{TopologyKey: term.TopologyKey, LabelSelector: own}
		}
		if pod.Spec.Affinity.PodAffinity == nil {
			pod.Spec.Affinity.PodAffinity = &corev1.PodAffinity{}
		}
		required := &pod.Spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		*required = append(*required, term)
	}

	// Spread counts only pods of one namespace, so it can hold among placeholders alone.
	for _, constraint := range from.TopologySpreadConstraints {
		if constraint.WhenUnsatisfiable == corev1.DoNotSchedule {
			if !selects(constraint.LabelSelector, shape.Labels) {
				constraint.LabelSelector = nil // It still keeps them off nodes without the key.
			} else {
				constraint.LabelSelector = own
			}
			constraint.MatchLabelKeys = nil
			pod.Spec.TopologySpreadConstraints = append(pod.Spec.TopologySpreadConstraints, constraint)
		}
	}
}

// inTenantNamespace makes a term mean on a placeholder what it means on the real pod.
func inTenantNamespace(term corev1.PodAffinityTerm, shape *fit.Shape) corev1.PodAffinityTerm {
	// Defaulting has merged these into the selector. The server would merge them again, from the wrong labels.
	term.MatchLabelKeys, term.MismatchLabelKeys = nil, nil
	if len(term.Namespaces) == 0 && term.NamespaceSelector == nil {
		term.Namespaces = []string{shape.Namespace}
	}
	return term
}

// matchesSelf takes a namespace selector to include the pod's own, as they nearly always do.
func matchesSelf(term corev1.PodAffinityTerm, shape *fit.Shape) bool {
	return (term.NamespaceSelector != nil || slices.Contains(term.Namespaces, shape.Namespace)) && selects(term.LabelSelector, shape.Labels)
}

func selects(selector *metav1.LabelSelector, set labels.Set) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(set)
}

func byLabel(key, value string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{key: value}}
}

func repel(pod *corev1.Pod, term corev1.PodAffinityTerm) {
	if pod.Spec.Affinity.PodAntiAffinity == nil {
		pod.Spec.Affinity.PodAntiAffinity = &corev1.PodAntiAffinity{}
	}
	required := &pod.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	*required = append(*required, term)
}
