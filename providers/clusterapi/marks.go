package clusterapi

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-operator/headroom/crds"
)

// liftDelay keeps a node's protection through the moments in which room moves about.
const liftDelay = 2 * time.Second

// marks are what Headroom has put on a node.
type marks struct{ protected, wasUsable, leaving bool }

func marksOf(node *corev1.Node) marks {
	return marks{
		protected: node.Annotations[crds.AnnotationProtected] != "",
		wasUsable: node.Annotations[crds.AnnotationWasUsable] != "",
		leaving:   slices.ContainsFunc(node.Spec.Taints, isLeavingTaint),
	}
}

// names lists the marks for people.
func (m marks) names() (names []string) {
	if m.protected {
		names = append(names, crds.AnnotationScaleDownDisabled, crds.AnnotationProtected)
	}
	if m.wasUsable {
		names = append(names, crds.AnnotationWasUsable)
	}
	if m.leaving {
		names = append(names, "the taint "+crds.TaintLeaving)
	}
	return names
}

func isLeavingTaint(taint corev1.Taint) bool { return taint.Key == crds.TaintLeaving }

// wanted returns the marks that a node should have, given those that it has. It
// never adds the taint, which only a give-back does.
func (t *turn) wanted(node *corev1.Node, has marks) marks {
	m := t.byNode[node.Name]
	if t.problem != nil {
		return marks{protected: has.protected && t.plan.Needed[node.Name], wasUsable: has.wasUsable, leaving: has.leaving}
	}
	if m == nil {
		return marks{}
	}
	if m.group != nil && m.group.aside {
		return has
	}
	if m.phase == gone || m.group == nil {
		return marks{wasUsable: has.wasUsable, leaving: has.leaving}
	}
	// A failed machine that workloads have found a use for is no longer a failed purchase.
	settled := m.phase == arrived || m.phase == returning || m.phase == failed && m.keepers > 0 && m.usable && m.group.backoff != nil
	return marks{
		protected: m.group.settings.optedIn && !pinnedByOthers(node) && (t.plan.Needed[node.Name] || t.plan.Squeezed[node.Name]),
		wasUsable: m.ours && settled,
		leaving:   has.leaving && m.machine != nil && m.group.books.state.Leaving.has(m.machine),
	}
}

// complete reports whether the node is as want has it. Somebody may have removed the annotation that our mark stands beside.
func complete(node *corev1.Node, want marks) bool {
	return marksOf(node) == want && (!want.protected || node.Annotations[crds.AnnotationScaleDownDisabled] == "true")
}

func (t *turn) queueNodeChores() {
	if t.DryRun {
		return
	}
	check := func(node *corev1.Node) {
		has := marksOf(node)
		want := t.wanted(node, has)
		if has.protected && !want.protected && has.wasUsable == want.wasUsable && has.leaving == want.leaving {
			t.nodeChores.add(node.Name, liftDelay)
		} else if !complete(node, want) {
			t.nodeChores.add(node.Name, 0)
		}
	}
	for _, node := range t.marked {
		check(node)
	}
	// The rest can only lack a mark, and few of them can want one.
	checkUnmarked := func(m *member) {
		if m != nil && m.node != nil && m.marks == (marks{}) {
			check(m.node)
		}
	}
	for _, names := range []map[string]bool{t.plan.Needed, t.plan.Squeezed} {
		for name := range names {
			checkUnmarked(t.byNode[name])
		}
	}
	for _, g := range t.groups {
		for _, m := range g.members {
			if m.ours {
				checkUnmarked(m)
			}
		}
	}
}

// markNode brings one node's marks in line with the latest plan.
func (p *provider) markNode(ctx context.Context, name string) error {
	t := p.latest.Load()
	var node *corev1.Node
	var g *group
	if m := t.byNode[name]; m != nil {
		node, g = m.node, m.group
	} else if i := slices.IndexFunc(t.marked, func(n *corev1.Node) bool { return n.Name == name }); i >= 0 {
		node = t.marked[i]
	} else {
		return nil
	}
	had := marksOf(node)
	want := t.wanted(node, had)
	if complete(node, want) {
		return nil
	}
	if had.leaving && !want.leaving {
		if err := t.confirmUnchanged(ctx, g); err != nil {
			return err
		}
	}
	return t.editNode(ctx, name, func(own *marks) {
		// A taint that the plan did not see is a give-back's, begun since.
		*own = marks{protected: want.protected, wasUsable: want.wasUsable, leaving: own.leaving && (want.leaving || !had.leaving)}
	})
}
