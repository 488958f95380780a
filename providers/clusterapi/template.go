package clusterapi

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-operator/headroom/providers/fit"
)

const defaultMaxPods = 110

// describe gives the group its template: from its real nodes, else from the last
// real one, else from what it advertises.
func (s *survey) describe(g *group, memo *memo, view fit.View) {
	var usable, unusable []*corev1.Node // Newest first.
	for _, m := range g.members {
		if m.node == nil || !m.current || m.phase != arrived && m.phase != returning {
			continue
		}
		if fit.Ready(m.node) {
			usable = append(usable, m.node)
		} else {
			unusable = append(unusable, m.node)
		}
	}
	g.fromNodes, g.undescribed = len(usable) > 0, ""
	switch observed := g.books.observed; {
	case g.fromNodes:
		if !slices.Equal(usable, memo.learntFrom) {
			memo.learnt, memo.learntFrom = fromNodes(usable), usable
		}
		g.template, g.overhead = memo.learnt, view.Node(usable[0].Name).Overhead()
	case observed != nil:
		g.template, g.overhead = newTemplate(observed.Allocatable, observed.Labels, observed.Taints), fit.NewResources(observed.Overhead)
	default:
		if g.template = s.advertised(g); g.template == nil && len(unusable) > 0 {
			g.template = fromNodes(unusable)
		}
	}
}

func newTemplate(allocatable corev1.ResourceList, labels map[string]string, taints []corev1.Taint) *corev1.Node {
	node := &corev1.Node{Status: corev1.NodeStatus{Allocatable: allocatable}}
	node.Labels = map[string]string{}
	maps.Copy(node.Labels, labels)
	node.Labels[corev1.LabelHostname] = "new-node"
	for _, taint := range taints {
		if fit.Repels(taint) && !fit.Passing(taint) {
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: taint.Effect})
		}
	}
	return node
}

// fromNodes takes the newest node, less the labels and taints that somebody put on
// only some. The newest is what the next will be like, so a group that does not
// deliver what it did before is found out after one purchase.
func fromNodes(nodes []*corev1.Node) *corev1.Node {
	labels, taints := maps.Clone(nodes[0].Labels), slices.Clone(nodes[0].Spec.Taints)
	for _, other := range nodes[1:] {
		maps.DeleteFunc(labels, func(key, _ string) bool {
			_, has := other.Labels[key]
			return !has
		})
		taints = slices.DeleteFunc(taints, func(t corev1.Taint) bool {
			return !slices.ContainsFunc(other.Spec.Taints, func(o corev1.Taint) bool { return o.MatchTaint(&t) })
		})
	}
	return newTemplate(nodes[0].Status.Allocatable, labels, taints)
}

func (s *settings) describes() bool { return hasCompute(s.capacity) }

func hasCompute(list corev1.ResourceList) bool {
	return !list.Cpu().IsZero() && !list.Memory().IsZero()
}

// advertised lays the annotations over the infrastructure template.
func (s *survey) advertised(g *group) *corev1.Node {
	if !g.settings.optedIn {
		return nil
	}
	infra, err := s.infraTemplate(g.scalable)
	if infra == nil {
		infra = &infraTemplate{}
	}
	capacity := corev1.ResourceList{corev1.ResourcePods: *resource.NewQuantity(defaultMaxPods, resource.DecimalSI)}
	maps.Copy(capacity, infra.capacity)
	maps.Copy(capacity, g.settings.capacity)
	if !hasCompute(capacity) {
		g.undescribed = "nothing says what its nodes have: annotate it with " + capacityPrefix + "cpu and memory"
		if err != nil {
			g.undescribed += fmt.Sprintf(" (%v)", err)
		}
		return nil
	}
	labels := map[string]string{corev1.LabelArchStable: cmp.Or(infra.arch, s.config.DefaultArch), corev1.LabelOSStable: cmp.Or(infra.os, "linux")}
	maps.Copy(labels, g.settings.labels)
	return newTemplate(capacity, labels, g.settings.taints)
}

// observation returns what to remember of the group's nodes for when it is empty.
func (g *group) observation() *observedNode {
	if !g.fromNodes || g.settings.min > 0 || !g.settings.optedIn {
		return g.books.observed
	}
	labels := maps.Clone(g.template.Labels)
	delete(labels, corev1.LabelHostname)
	return &observedNode{
		Digest: g.settings.digest, Allocatable: fit.NewResources(g.template.Status.Allocatable).List(),
		Overhead: g.overhead.List(), Labels: labels, Taints: g.template.Spec.Taints,
	}
}
