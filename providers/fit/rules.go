package fit

import (
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	schedulinghelper "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// rules are the constraints that depend on a node alone, not on the pods on it.
// Many shapes share few rules, so the nodes that pass them are worth keeping.
type rules struct {
	id          digest
	affinity    nodeaffinity.RequiredNodeAffinity
	tolerations []corev1.Toleration
	volumes     []*nodeaffinity.LazyErrorNodeSelector
}

var allRules interned[rules]

func newRules(spec *corev1.PodSpec) *rules {
	relevant := &corev1.PodSpec{NodeSelector: spec.NodeSelector, Tolerations: spec.Tolerations}
	if spec.Affinity != nil && spec.Affinity.NodeAffinity != nil {
		relevant.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution,
		}}
	}
	id := digestOf(digest{}, relevant)
	return allRules.get(id, func() *rules {
		return &rules{id: id, tolerations: spec.Tolerations, affinity: nodeaffinity.NewRequiredNodeAffinity(spec.NodeSelector, relevant.Affinity)}
	})
}

func (r *rules) with(volumes []corev1.NodeSelector) *rules {
	id := r.id
	for i := range volumes {
		id = digestOf(id, &volumes[i])
	}
	return allRules.get(id, func() *rules {
		limited := &rules{id: id, affinity: r.affinity, tolerations: r.tolerations, volumes: slices.Clone(r.volumes)}
		for i := range volumes {
			limited.volumes = append(limited.volumes, nodeaffinity.NewLazyErrorNodeSelector(&volumes[i]))
		}
		return limited
	})
}

func (r *rules) admits(node *corev1.Node) bool {
	return r.selects(node) && r.tolerates(node) && r.reaches(node)
}

// selects ignores parse errors as the scheduler does: such a term matches nothing.
func (r *rules) selects(node *corev1.Node) bool {
	matches, _ := r.affinity.Match(node)
	return matches
}

func (r *rules) tolerates(node *corev1.Node) bool {
	return len(node.Spec.Taints) == 0 || untolerated(r.tolerations, node.Spec.Taints) == ""
}

func (r *rules) reaches(node *corev1.Node) bool {
	for _, volume := range r.volumes {
		if matches, _ := volume.Match(node); !matches {
			return false
		}
	}
	return true
}

// untolerated returns the key of a taint that keeps the pod off, or "".
func untolerated(tolerations []corev1.Toleration, taints []corev1.Taint) string {
	for i := range taints {
		if Repels(taints[i]) && !schedulinghelper.TolerationsTolerateTaint(logr.Discard(), tolerations, &taints[i], true) {
			return taints[i].Key
		}
	}
	return ""
}
