package clusterapi

import (
	"fmt"
	"maps"
	"slices"
	"strings"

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

// evidence is what a cluster's machines say about whose nodes they are.
type evidence struct{ sure, linked, unlinked bool }

func (e *evidence) add(node *fit.Node, sure, hasNode bool) {
	e.sure, e.linked, e.unlinked = e.sure || sure, e.linked || node != nil, e.unlinked || node == nil && hasNode
}

// ourClusters decides whose groups may be written. A management cluster holds
// many clusters' groups, and scaling another's would buy machines that never join ours.
func (p *provider) ourClusters(seen map[clusterID]*evidence) (map[clusterID]bool, error) {
	maps.DeleteFunc(seen, func(id clusterID, _ *evidence) bool { return !scopes(p.config.Scopes).hasCluster(id) })
	maps.DeleteFunc(p.proven, func(id clusterID, _ bool) bool { return seen[id] == nil })
	ours := map[clusterID]bool{}
	var names, elsewhere []string
	for id, e := range seen {
		if e.sure {
			p.proven[id] = true // A group at zero has nothing to show.
		}
		switch {
		case p.proven[id]:
			ours[id] = true
		case e.unlinked && !e.linked:
			elsewhere = append(elsewhere, id.String())
		case len(seen) == 1 || p.names(id, seen):
			ours[id] = true
		default:
			names = append(names, id.String())
		}
	}
	const fix = "name ours with --node-group-auto-discovery=clusterapi:namespace=NAMESPACE,clusterName=NAME"
	switch {
	case len(ours) > 0 || len(seen) == 0:
		return ours, nil
	case len(names) > 0:
		return nil, fmt.Errorf("no Machine is a Node of this cluster yet, so it could be any of %s: %s", some(append(names, elsewhere...)), fix)
	default:
		return nil, fmt.Errorf("the Machines of %s have Nodes that are not in this cluster: check --kubeconfig and --cloud-config, or %s", some(elsewhere), fix)
	}
}

// names reports whether a scope singles the cluster out by name.
func (p *provider) names(id clusterID, seen map[clusterID]*evidence) bool {
	return slices.ContainsFunc(p.config.Scopes, func(s Scope) bool {
		for other := range seen {
			if other != id && s.hasCluster(other) {
				return false
			}
		}
		return s.cluster != "" && s.hasCluster(id)
	})
}

// some lists names, as many as a message has room for.
func some(names []string) string {
	const most = 5
	names = slices.Sorted(slices.Values(names))
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
