package clusterapi

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-operator/headroom/providers/fit"
)

// linker finds a Machine's Node among ours.
type linker struct {
	view fit.View
	keys keys
	// byAnnotation is built only if some machine cannot be found otherwise.
	byAnnotation map[string]*fit.Node
}

// link is a Machine's Node as it was when they were last matched.
type link struct {
	node   *fit.Node
	object *corev1.Node
	sure   bool
}

// relink is link, without the search while neither the Machine nor its Node has changed.
func (l *linker) relink(m *machine) (node *fit.Node, sure bool) {
	if last := m.linked; last.node != nil && last.node.Object() == last.object {
		return last.node, last.sure
	}
	m.linked = link{}
	if node, sure = l.link(m); node != nil {
		m.linked = link{node, node.Object(), sure}
	}
	return node, sure
}

// link returns the node, or nil. sure says that more than a name ties them, since
// another cluster can have a node of the same name.
func (l *linker) link(m *machine) (node *fit.Node, sure bool) {
	if n := l.view.Node(m.nodeName); n != nil {
		object := n.Object()
		switch id := object.Spec.ProviderID; {
		case !l.agrees(m, n):
		case id != "" && m.providerID != "":
			if id == m.providerID {
				return n, true
			}
		case m.nodeUID == "" || m.nodeUID == object.UID:
			return n, m.nodeUID != "" || object.Annotations[l.keys.machine] != ""
		}
	}
	if m.providerID != "" {
		if n := l.view.NodeByProviderID(m.providerID); n != nil && l.agrees(m, n) {
			return n, true
		}
		return nil, false
	}
	if l.byAnnotation == nil {
		l.byAnnotation = map[string]*fit.Node{}
		for n := range l.view.Nodes() {
			if name := n.Object().Annotations[l.keys.machine]; name != "" {
				l.byAnnotation[name] = n
			}
		}
	}
	for _, name := range []string{m.Namespace + "/" + m.Name, m.Name} {
		if n := l.byAnnotation[name]; n != nil && l.agrees(m, n) {
			return n, false
		}
	}
	return nil, false
}

// agrees reports whether nothing on the node says that it is another machine's.
func (l *linker) agrees(m *machine, n *fit.Node) bool {
	annotations := n.Object().Annotations
	name, cluster, namespace := annotations[l.keys.machine], annotations[l.keys.clusterName], annotations[l.keys.clusterNamespace]
	return (name == "" || name == m.Name || name == m.Namespace+"/"+m.Name) &&
		(cluster == "" || m.cluster.name == "" || cluster == m.cluster.name) && (namespace == "" || namespace == m.Namespace)
}
