package ledger

import (
	"iter"
	"maps"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-operator/headroom/providers/fit/internal/devices"
	"github.com/headroom-operator/headroom/providers/fit/internal/shape"
)

// View reads a ledger. The slices and maps that it and its Nodes return must not be changed.
type View struct {
	nodes, byProviderID map[string]*Node
	sorted              []*Node
	pods, waiting       map[types.UID]*Pod
	nominated           map[types.UID]*Pod
	byShape             map[string]map[*shape.Shape][]*Pod // By namespace, without placeholders.
	placeholders        map[types.UID][]*Pod
	byClaim             map[types.NamespacedName][]*Pod
	daemons             map[types.UID]*shape.Shape
	namespaces          map[string]labels.Set
	devices             *devices.Catalog
	version             uint64
	// evacuated names the nodes whose pods NodeOf takes to have left.
	evacuated sets.Set[string]
}

// Without returns a view in which the pods that keep those nodes are on no node.
func (v *View) Without(nodes sets.Set[string]) *View {
	without := *v
	without.evacuated = nodes
	return &without
}

// Node returns the node with that name, or nil.
func (v *View) Node(name string) *Node {
	if n := v.nodes[name]; n != nil && n.object != nil {
		return n
	}
	return nil
}

// Entry is like Node, but also finds a node that is known only because pods name it.
func (v *View) Entry(name string) *Node { return v.nodes[name] }

// NodeOf returns the node on which the pod takes room, or nil.
func (v *View) NodeOf(pod *Pod) *Node {
	if !Placed(pod) || v.evacuated.Has(pod.Node) && pod.KeepsNode() {
		return nil
	}
	return v.Node(pod.Node)
}

// NodeByProviderID returns the node with that whole provider ID, or nil.
func (v *View) NodeByProviderID(id string) *Node { return v.byProviderID[id] }

// Nodes returns all nodes, by name.
func (v *View) Nodes() []*Node { return v.sorted }

// Pods yields a namespace's pods that match selector, ended ones too, in no order.
func (v *View) Pods(namespace string, selector labels.Selector) iter.Seq[*Pod] {
	return func(yield func(*Pod) bool) {
		for s, pods := range v.byShape[namespace] {
			if !selector.Matches(s.Labels) {
				continue
			}
			for _, pod := range pods {
				if !yield(pod) {
					return
				}
			}
		}
	}
}

// Pod returns the pod with that UID, or nil.
func (v *View) Pod(uid types.UID) *Pod { return v.pods[uid] }

// PodsOf returns the pods of one shape.
func (v *View) PodsOf(s *shape.Shape) []*Pod { return v.byShape[s.Namespace][s] }

// Waiting returns the pods that need room and have no node yet.
func (v *View) Waiting() map[types.UID]*Pod { return v.waiting }

// Placeholders returns the placeholder pods, by the UID of their buffer.
func (v *View) Placeholders() map[types.UID][]*Pod { return v.placeholders }

// Nominated returns the pods that take room on a node and are not bound to it yet.
func (v *View) Nominated() map[types.UID]*Pod { return v.nominated }

// Daemons returns the shape of each DaemonSet's pods.
func (v *View) Daemons() map[types.UID]*shape.Shape { return v.daemons }

// Namespaces yields the namespaces that have pods.
func (v *View) Namespaces() iter.Seq[string] { return maps.Keys(v.byShape) }

// HasPods reports whether the namespace is among Namespaces.
func (v *View) HasPods(namespace string) bool { return len(v.byShape[namespace]) > 0 }

// NamespaceLabels returns the labels of a namespace.
func (v *View) NamespaceLabels(name string) labels.Set { return v.namespaces[name] }
