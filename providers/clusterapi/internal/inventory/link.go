package inventory

import (
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/annotations"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/objects"
	"github.com/headroom-operator/headroom/providers/fit"
)

// linker finds a Machine's Node among this cluster's.
type linker struct {
	view fit.View
	keys annotations.Keys
	// byAnnotation is built only if some machine cannot be found otherwise.
	byAnnotation map[string]*fit.Node
}

// link is a Machine's Node.
type link struct {
	node *fit.Node
	// sure says that more than a name ties them, since another cluster can have a node of the same name.
	sure bool
}

func (l *linker) find(m *objects.Machine) link {
	if n := l.view.Node(m.NodeName); l.agrees(m, n) {
		object := n.Object()
		switch id := object.Spec.ProviderID; {
		case id != "" && m.ProviderID != "":
			if id == m.ProviderID {
				return link{n, true}
			}
		case m.NodeUID == "" || m.NodeUID == object.UID:
			return link{n, m.NodeUID != "" || object.Annotations[l.keys.Machine] != ""}
		}
	}
	if m.ProviderID != "" {
		if n := l.view.NodeByProviderID(m.ProviderID); l.agrees(m, n) {
			return link{n, true}
		}
		return link{}
	}
	if l.byAnnotation == nil {
		l.byAnnotation = map[string]*fit.Node{}
		for n := range l.view.Nodes() {
			if name := n.Object().Annotations[l.keys.Machine]; name != "" {
				l.byAnnotation[name] = n
			}
		}
	}
	for _, name := range []string{m.Namespace + "/" + m.Name, m.Name} {
		if n := l.byAnnotation[name]; l.agrees(m, n) {
			return link{n, false}
		}
	}
	return link{}
}

// agrees reports whether there is a node, and nothing on it says that it is another machine's.
func (l *linker) agrees(m *objects.Machine, n *fit.Node) bool {
	if n == nil {
		return false
	}
	annotations := n.Object().Annotations
	name, cluster, namespace := annotations[l.keys.Machine], annotations[l.keys.ClusterName], annotations[l.keys.ClusterNamespace]
	return (name == "" || name == m.Name || name == m.Namespace+"/"+m.Name) &&
		(cluster == "" || m.Cluster.Name == "" || cluster == m.Cluster.Name) && (namespace == "" || namespace == m.Namespace)
}
