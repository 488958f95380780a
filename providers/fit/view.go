package fit

import (
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/providers/fit/internal/ledger"
	"github.com/headroom-operator/headroom/providers/fit/internal/shape"
)

// View reads a Cluster while it stands still. It is valid only during the call
// that was given it. Its Nodes may be kept, but read only during such a call.
type View struct{ c *Cluster }

// Node returns the node with that name, or nil.
func (v View) Node(name string) *Node { return (*Node)(v.c.ledger.Node(name)) }

// NodeByProviderID returns the node with that whole provider ID, or nil.
func (v View) NodeByProviderID(id string) *Node { return (*Node)(v.c.ledger.NodeByProviderID(id)) }

// Nodes yields all nodes, by name.
func (v View) Nodes() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for _, n := range v.c.ledger.Nodes() {
			if !yield((*Node)(n)) {
				return
			}
		}
	}
}

// Version rises whenever a node comes or goes, or the Version of one does.
func (v View) Version() uint64 { return v.c.ledger.Version() }

// Pods yields a namespace's pods that match selector, ended ones too, in no order.
func (v View) Pods(namespace string, selector labels.Selector) iter.Seq[*Pod] {
	return v.c.ledger.Pods(namespace, selector)
}

// Placeholders yields each buffer's UID with its placeholder pods.
func (v View) Placeholders() iter.Seq2[types.UID, []*Pod] {
	return func(yield func(types.UID, []*Pod) bool) {
		for buffer, pods := range v.c.ledger.Placeholders() {
			if !yield(buffer, slices.Clone(pods)) {
				return
			}
		}
	}
}

// Requested sums what workloads request on the nodes that the shape can use.
// A cordoned or unready node counts, since its pods are still the pool's load.
func (v View) Requested(s *Shape) (sum Resources) {
	keepsOff := func(taint corev1.Taint) bool {
		tolerates, _ := s.Tolerates(taint)
		return Repels(taint) && !tolerates && !Passing(taint)
	}
	for _, n := range v.c.ledger.Nodes() {
		if s.Selects(n.Object()) && !slices.ContainsFunc(n.Object().Spec.Taints, keepsOff) && n.Size().Holds(s.Requests) > 0 {
			sum = sum.Plus(n.Requested(), 1)
		}
	}
	return sum
}

// LargestNode returns, per resource, the most that a node has which the shape
// can use, whether it exists or could be bought.
func (v View) LargestNode(s *Shape) (largest Resources) {
	for _, n := range v.c.cache.Admitting(s) {
		if n.Size().Holds(s.Requests) > 0 {
			largest = largest.Max(n.Size())
		}
	}
	for _, template := range v.c.last.Templates {
		if size := NewResources(template.Status.Allocatable); shape.Filter(s).Admits(template) && size.Holds(s.Requests) > 0 {
			largest = largest.Max(size)
		}
	}
	return largest
}

// Anchored reports whether some bound pod already satisfies the shape's pod affinity.
func (v View) Anchored(s *Shape) bool { return v.c.cache.Anchored(s) }

// Barred returns, by topology key and sorted, the domains that other pods keep the
// shape out of: by anti-affinity in either direction, or by a host port.
func (v View) Barred(s *Shape) map[string][]string { return v.c.cache.Barred(s) }

// Node is a node's entry in the ledger. It may be read only through a View.
type Node ledger.Node

// Object returns the Node, which must not be changed. It is nil once the node has gone.
func (n *Node) Object() *corev1.Node { return (*ledger.Node)(n).Object() }

// Version is the view's as of the last change to the node's object, devices, storage or Overhead, or to whether
// it has Keepers. It lets a provider keep what it has worked out, since most pods change none of those.
func (n *Node) Version() uint64 { return (*ledger.Node)(n).Version() }

// Usable reports whether the node is ready, not cordoned and not on its way out.
func (n *Node) Usable() bool { return (*ledger.Node)(n).Usable() }

// Marked reports whether the node has an annotation or a taint of Headroom's.
func (n *Node) Marked() bool { return (*ledger.Node)(n).Marked() }

// HasPodSlot reports whether the node runs fewer pods than it may.
func (n *Node) HasPodSlot() bool {
	entry := (*ledger.Node)(n)
	return int64(len(entry.Pods())) < entry.Size().Get(corev1.ResourcePods)
}

// Keepers counts the pods other than resident and expendable ones.
func (n *Node) Keepers() int { return (*ledger.Node)(n).Keepers() }

// Overhead returns what the node's resident pods request beyond what the
// DaemonSets' templates say: static pods, injected sidecars, other kinds of daemon.
func (n *Node) Overhead() Resources { return (*ledger.Node)(n).Overhead() }
