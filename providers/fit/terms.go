package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// term is a required pod affinity or anti-affinity term.
type term struct {
	key        string
	selector   labels.Selector
	namespaces []string
	// inNamespaces is nil unless the term selects namespaces by label.
	inNamespaces labels.Selector
}

// namespaceLabels holds the labels of every namespace.
type namespaceLabels map[string]labels.Set

func (t *term) covers(namespace string, all namespaceLabels) bool {
	return slices.Contains(t.namespaces, namespace) || t.inNamespaces != nil && t.inNamespaces.Matches(all[namespace])
}

// coveredBy returns the namespaces that a term applies to, among the keys of inUse at least.
func coveredBy[V any](t *term, inUse map[string]V, all namespaceLabels) []string {
	if t.inNamespaces == nil {
		return t.namespaces
	}
	var namespaces []string
	for namespace := range inUse {
		if t.covers(namespace, all) {
			namespaces = append(namespaces, namespace)
		}
	}
	return namespaces
}

func (t *term) matches(s *Shape, all namespaceLabels) bool {
	return t.covers(s.Namespace, all) && t.selector.Matches(s.Labels)
}

// RequiredTerms returns a pod's required affinity and anti-affinity terms.
func RequiredTerms(spec *corev1.PodSpec) (affinity, antiAffinity []corev1.PodAffinityTerm) {
	if spec.Affinity == nil {
		return nil, nil
	}
	if a := spec.Affinity.PodAffinity; a != nil {
		affinity = a.RequiredDuringSchedulingIgnoredDuringExecution
	}
	if a := spec.Affinity.PodAntiAffinity; a != nil {
		antiAffinity = a.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return affinity, antiAffinity
}

// parseTerms expects matchLabelKeys to be merged already, as the API server does on create.
func (s *Shape) parseTerms(terms []corev1.PodAffinityTerm) []term {
	var parsed []term
	for _, t := range terms {
		p := term{key: t.TopologyKey, selector: s.parseSelector(t.LabelSelector), namespaces: t.Namespaces}
		if t.NamespaceSelector != nil {
			p.inNamespaces = s.parseSelector(t.NamespaceSelector)
		} else if len(t.Namespaces) == 0 {
			p.namespaces = []string{s.Namespace}
		}
		parsed = append(parsed, p)
	}
	return parsed
}

func (s *Shape) parseSelector(selector *metav1.LabelSelector) labels.Selector {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		s.Unmodelled = append(slices.Clip(s.Unmodelled), "a label selector that does not parse")
		return labels.Nothing()
	}
	return parsed
}

// drawnTo reports whether a pod of shape other satisfies the affinity of s.
// The scheduler counts only pods that match every term.
func (s *Shape) drawnTo(other *Shape, all namespaceLabels) bool {
	return !slices.ContainsFunc(s.affinity, func(t term) bool { return !t.matches(other, all) })
}

// repels reports whether an anti-affinity term of s matches other.
func (s *Shape) repels(other *Shape, all namespaceLabels) bool {
	return slices.ContainsFunc(s.antiAffinity, func(t term) bool { return t.matches(other, all) })
}
