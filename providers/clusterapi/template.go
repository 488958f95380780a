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
	var unusable []*corev1.Node
	usable := make([]*corev1.Node, 0, len(g.members)) // Newest first.
	for _, m := range g.members {
		if m.node == nil || !m.current || m.phase != arrived && m.phase != returning {
			continue
		}
		if m.usable || fit.Ready(m.node) {
			usable = append(usable, m.node)
		} else {
			unusable = append(unusable, m.node)
		}
	}
	// A newer node that has gone back says more than the older ones that stay. Forgetting
	// it would have a group that no longer delivers bought from again after each give-back.
	observed := g.books.observed
	g.fromNodes, g.undescribed = len(usable) > 0 && (observed == nil || observed.Created <= usable[0].CreationTimestamp.Unix()), ""
	switch {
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
	template := newTemplate(nodes[0].Status.Allocatable, labels, taints)
	template.CreationTimestamp = nodes[0].CreationTimestamp
	return template
}

func (s *settings) describes() bool { return hasCompute(s.capacity) }

func hasCompute(list corev1.ResourceList) bool {
	return !list.Cpu().IsZero() && !list.Memory().IsZero()
}

// advertised returns the node that the group claims to make, or nil with g.undescribed set.
func (s *survey) advertised(g *group) *corev1.Node {
	if !g.settings.optedIn {
		return nil
	}
	infra, err := s.infraTemplate(g.scalable)
	node := advertisedNode(&g.settings, cmp.Or(infra, &infraTemplate{}), s.config.DefaultArch)
	if hasCompute(node.Status.Allocatable) {
		return node
	}
	g.undescribed = "nothing says what its nodes have: annotate it with " + capacityPrefix + "cpu and memory"
	if err != nil {
		g.undescribed += fmt.Sprintf(" (%v)", err)
	}
	return nil
}

// advertisedNode lays the annotations over the infrastructure template.
func advertisedNode(own *settings, infra *infraTemplate, defaultArch string) *corev1.Node {
	capacity := corev1.ResourceList{corev1.ResourcePods: *resource.NewQuantity(defaultMaxPods, resource.DecimalSI)}
	maps.Copy(capacity, infra.capacity)
	maps.Copy(capacity, own.capacity)
	labels := map[string]string{corev1.LabelArchStable: cmp.Or(infra.arch, defaultArch), corev1.LabelOSStable: cmp.Or(infra.os, "linux")}
	maps.Copy(labels, own.labels)
	return newTemplate(capacity, labels, own.taints)
}

// observation returns what to remember of the group's nodes for when the newest has gone.
func (g *group) observation() *observedNode {
	if !g.fromNodes || !g.settings.optedIn || g.settings.min > 0 && g.books.added == 0 && g.books.observed == nil {
		return g.books.observed
	}
	labels := maps.Clone(g.template.Labels)
	delete(labels, corev1.LabelHostname)
	return &observedNode{
		Digest: g.settings.digest, Created: g.template.CreationTimestamp.Unix(),
		Allocatable: fit.NewResources(g.template.Status.Allocatable).List(), Overhead: g.overhead.List(),
		Labels: labels, Taints: g.template.Spec.Taints,
	}
}
