// Package ledger records which pods are on which nodes, and what room is left.
// Only events change it, through a Ledger. Everything else reads it through a
// View. It knows no scheduler rule beyond a shape's node filter, and has no lock.
package ledger

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-operator/headroom/providers/fit/internal/devices"
	"github.com/headroom-operator/headroom/providers/fit/internal/shape"
)

// Ledger takes events. A setter that returns a bool reports whether the change can affect a plan.
type Ledger struct {
	View
	listeners []Listener
	changes   Changes
	// unfinished holds what a setter is changing, or was when it panicked. The event is then repeated, and must not pass for no change.
	unfinished sets.Set[key]
}

// key has one field set.
type key struct {
	node, namespace string
	pod, daemon     types.UID
}

// Listener keeps something that is derived from the ledger up to date.
type Listener interface {
	// NodeChanged says that a node has come or gone, or has other labels or taints.
	NodeChanged(n *Node)
	// PodChanged says that a pod other than a placeholder has come or gone, and whether its shape still has pods.
	PodChanged(s *shape.Shape, inUse bool)
	// NamespaceChanged says that a namespace has other labels.
	NamespaceChanged(name string)
}

// New returns an empty ledger.
func New() *Ledger {
	return &Ledger{changes: Changes{All: true}, unfinished: sets.Set[key]{}, View: View{
		nodes: map[string]*Node{}, byProviderID: map[string]*Node{},
		pods: map[types.UID]*Pod{}, byShape: map[string]map[*shape.Shape][]*Pod{},
		waiting: map[types.UID]*Pod{}, nominated: map[types.UID]*Pod{}, placeholders: map[types.UID][]*Pod{},
		byClaim: map[types.NamespacedName][]*Pod{},
		daemons: map[types.UID]*shape.Shape{}, namespaces: map[string]labels.Set{},
		devices: devices.NewCatalog(),
	}}
}

// Notify adds a listener.
func (l *Ledger) Notify(listener Listener) { l.listeners = append(l.listeners, listener) }

// SetNode adds or updates the node with that name; a nil object removes it.
func (l *Ledger) SetNode(name string, object *corev1.Node) bool {
	n := l.ensureEntry(name)
	if object != nil {
		object = l.devices.Counted(object)
	}
	before := n.object
	updated := before != nil && object != nil && !l.unfinished.Has(key{node: name})
	if n.object = object; updated && SameNode(before, object) {
		return false
	}
	l.unfinished.Insert(key{node: name})
	l.raiseVersion(n)
	l.changes.addNode(n)
	if before != nil && l.byProviderID[before.Spec.ProviderID] == n {
		delete(l.byProviderID, before.Spec.ProviderID)
	}
	if object != nil {
		n.describe(l.daemons)
		if id := object.Spec.ProviderID; id != "" {
			l.byProviderID[id] = n
		}
	}
	if !updated {
		l.sorted = Include(l.sorted, n, object != nil)
		from, _ := slices.BinarySearchFunc(l.sorted, n, byName)
		for i := from; i < len(l.sorted); i++ {
			l.sorted[i].index = i
		}
		l.dropIfUnused(n)
	}
	if !updated || !sameLabelsAndTaints(before, object) {
		l.changes.All = true
		for _, listener := range l.listeners {
			listener.NodeChanged(n)
		}
	}
	l.unfinished.Delete(key{node: name})
	return true
}

// ensureEntry returns a node's entry, which a pod can need before the node has been seen.
func (l *Ledger) ensureEntry(name string) *Node {
	if l.nodes[name] == nil {
		l.nodes[name] = &Node{name: name}
	}
	return l.nodes[name]
}

func (l *Ledger) dropIfUnused(n *Node) {
	if n.object == nil && len(n.pods) == 0 {
		delete(l.nodes, n.name)
	}
}

// SetDaemon records the shape of a DaemonSet's pods; nil forgets it.
func (l *Ledger) SetDaemon(uid types.UID, s *shape.Shape) bool {
	if l.daemons[uid] == s && !l.unfinished.Has(key{daemon: uid}) {
		return false
	}
	l.unfinished.Insert(key{daemon: uid})
	l.changes.All = true
	l.RaiseVersions()
	if l.daemons[uid] = s; s == nil {
		delete(l.daemons, uid)
	}
	for _, n := range l.sorted {
		n.describe(l.daemons)
	}
	l.unfinished.Delete(key{daemon: uid})
	return true
}

// SetNamespace records a namespace's labels; nil forgets them.
func (l *Ledger) SetNamespace(name string, set labels.Set) bool {
	if maps.Equal(l.namespaces[name], set) && !l.unfinished.Has(key{namespace: name}) {
		return false
	}
	l.unfinished.Insert(key{namespace: name})
	l.changes.All = true
	if l.namespaces[name] = set; len(set) == 0 {
		delete(l.namespaces, name)
	}
	for _, listener := range l.listeners {
		listener.NamespaceChanged(name)
	}
	l.unfinished.Delete(key{namespace: name})
	return true
}

// ReplacePod swaps the pod with the given UID for pod in one step; either may be absent.
func (l *Ledger) ReplacePod(uid types.UID, pod *Pod) bool {
	old := l.pods[uid]
	if old != nil && pod != nil && samePod(old, pod) && !l.unfinished.Has(key{pod: uid}) {
		return false
	}
	l.unfinished.Insert(key{pod: uid})
	if old != nil {
		l.updateLists(old, without)
		delete(l.pods, uid)
		delete(l.waiting, uid)
		delete(l.nominated, uid)
	}
	if pod != nil {
		if l.pods[pod.UID] = pod; pod.waiting() {
			l.waiting[pod.UID] = pod
		} else if Placed(pod) && !pod.Bound {
			l.nominated[pod.UID] = pod
		}
		l.updateLists(pod, func(pods []*Pod, pod *Pod) []*Pod { return append(pods, pod) })
	}
	l.unfinished.Delete(key{pod: uid})
	return true
}

// updateLists applies a change to each list that the pod belongs in.
func (l *Ledger) updateLists(pod *Pod, change func([]*Pod, *Pod) []*Pod) {
	l.updateClaims(pod, change)
	l.changes.addPod(pod)
	if Placed(pod) {
		n := l.ensureEntry(pod.Node)
		l.changes.addNode(n)
		// The last pod to go and the first to come both find at most one there.
		if n.keepers <= 1 || pod.Role == RoleResident {
			l.raiseVersion(n)
		}
		n.pods = change(n.pods, pod)
		n.addUp()
		l.dropIfUnused(n)
	}
	if pod.Role == RolePlaceholder {
		if l.placeholders[pod.Owner] = change(l.placeholders[pod.Owner], pod); len(l.placeholders[pod.Owner]) == 0 {
			delete(l.placeholders, pod.Owner)
		}
		return
	}
	s, shapes := pod.Shape, l.byShape[pod.Shape.Namespace]
	if shapes == nil {
		shapes = map[*shape.Shape][]*Pod{}
		l.byShape[s.Namespace] = shapes
	}
	if shapes[s] = change(shapes[s], pod); len(shapes[s]) == 0 {
		if delete(shapes, s); len(shapes) == 0 {
			delete(l.byShape, s.Namespace)
		}
	}
	for _, listener := range l.listeners {
		listener.PodChanged(s, len(shapes[s]) > 0)
	}
}

func without(pods []*Pod, pod *Pod) []*Pod {
	i, last := slices.Index(pods, pod), len(pods)-1
	if i < 0 {
		return pods // A panic kept it from being added.
	}
	pods[i], pods[last] = pods[last], nil
	return pods[:last]
}

// Include adds a node to a list that is sorted by name or, if it is not wanted, removes it.
func Include(nodes []*Node, n *Node, wanted bool) []*Node {
	switch i, present := slices.BinarySearchFunc(nodes, n, byName); {
	case wanted && !present:
		return slices.Insert(nodes, i, n)
	case present && !wanted:
		return slices.Delete(nodes, i, i+1)
	}
	return nodes
}

func byName(a, b *Node) int { return cmp.Compare(a.name, b.name) }
