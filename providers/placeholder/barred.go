package placeholder

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers/fit"
)

// labelBarred stands for the domains that a placeholder was told to avoid.
const labelBarred = crds.Prefix + "barred"

// barred holds, by topology key and sorted, the domains that other pods keep the real ones out of.
//
// Placeholders avoid them by node affinity, or hosts by a blocker. Anti-affinity would follow those pods by
// itself, but it binds both ways, and a pod that preempts its way past it is not
// tried again for five minutes: the scheduler does not see that the victim's end helps.
type barred map[string][]string

func (b barred) digest() string {
	if len(b) == 0 {
		return ""
	}
	return short(fmt.Append(nil, map[string][]string(b))) // Maps print in order of key.
}

func (b barred) applyTo(pod *corev1.Pod) {
	if len(b) == 0 {
		return
	}
	var term corev1.NodeSelectorTerm
	for _, key := range slices.Sorted(maps.Keys(b)) {
		term.MatchExpressions = append(term.MatchExpressions, corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpNotIn, Values: b[key]})
	}
	fit.Require(&pod.Spec, corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}})
}

// with returns a copy that has other domains for one key.
func (b barred) with(key string, domains []string) barred {
	changed := maps.Clone(b)
	if changed[key] = domains; len(domains) == 0 {
		delete(changed, key)
	}
	return changed
}

// misplaces reports whether a pod stands in a barred domain, or waits under another list. node may be nil.
func (b barred) misplaces(pod *fit.Pod, node *fit.Node, digest func() string) bool {
	if !pod.Bound {
		return pod.Shape.Labels[labelBarred] != digest()
	}
	if node == nil {
		return false
	}
	for key, domains := range b {
		domain, labelled := node.Object().Labels[key]
		if _, isBarred := slices.BinarySearch(domains, domain); labelled && isBarred {
			return true
		}
	}
	return false
}
