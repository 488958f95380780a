package fit

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/crds"
)

// maxPodsPerNode bounds the work on a node that claims more slots than any kubelet has.
const maxPodsPerNode = 4096

// Node is a node's line in the ledger. It may be read only through a View.
type Node struct {
	name   string
	object *corev1.Node // Nil while pods name a node that has not been seen.
	pods   []*Pod
	// daemons are the DaemonSets that want a pod here.
	daemons map[types.UID]*Shape
	heldAt  time.Time
	size    Resources
	usable  bool
	marked  bool

	sums
	slate
}

// sums follow from a node's pods. They are added up afresh on every change,
// because saturating arithmetic cannot be undone.
type sums struct {
	// free leaves out placeholders: their room is their buffer's, and the planner charges it.
	free Resources
	// requested is what workloads ask for.
	requested Resources
	// notable holds the shapes, one per pod, that are expendable or have host ports.
	notable []*Shape
	// keepers counts the pods that keep the node from being empty.
	keepers int
}

// Object returns the Node, which must not be changed. It is nil once the node has gone.
func (n *Node) Object() *corev1.Node { return n.object }

// Usable reports whether the node is ready, not cordoned and not on its way out.
func (n *Node) Usable() bool { return n.usable }

// Marked reports whether the node has an annotation or a taint of Headroom's.
func (n *Node) Marked() bool { return n.marked }

func (n *Node) protected() bool { return n.object.Annotations[crds.AnnotationProtected] != "" }

// Keepers counts the pods other than resident and expendable ones.
func (n *Node) Keepers() int { return n.keepers }

// Overhead returns what the node's resident pods request beyond what the
// DaemonSets' templates say: static pods, injected sidecars, other kinds of daemon.
func (n *Node) Overhead() Resources {
	var overhead Resources
	for _, pod := range n.pods {
		if pod.Role != RoleResident || pod.Terminating {
			continue
		}
		overhead = overhead.Plus(pod.Shape.Requests, 1)
		if template, ok := n.daemons[pod.Owner]; ok {
			overhead = overhead.Plus(template.Requests, -1)
		}
	}
	return NewResources(overhead.List())
}

func (n *Node) describe(object *corev1.Node, daemons map[types.UID]*Shape) {
	n.object, n.usable = object, usable(object)
	n.marked = slices.ContainsFunc(object.Spec.Taints, func(t corev1.Taint) bool { return hasPrefix(t.Key, crds.Prefix) })
	for key := range object.Annotations {
		n.marked = n.marked || hasPrefix(key, crds.Prefix)
	}
	n.size = NewResources(object.Status.Allocatable)
	n.size.pods = min(n.size.pods, maxPodsPerNode)
	n.daemons = nil
	for uid, shape := range daemons {
		if shape.rules.admits(object) {
			if n.daemons == nil {
				n.daemons = map[types.UID]*Shape{}
			}
			n.daemons[uid] = shape
		}
	}
	n.addUp()
}

func (n *Node) addUp() {
	n.sums = sums{free: n.size}
	for _, pod := range n.pods {
		if pod.KeepsNode() {
			n.keepers++
		}
		if pod.Role == RoleWorkload {
			n.requested = n.requested.Plus(pod.Shape.Requests, 1)
		}
		if pod.Role != RolePlaceholder {
			n.charge(pod.Shape)
		}
	}
	// A DaemonSet's pod that is not here yet is about to be, if there is room for it.
	var absent []types.UID
	for uid := range n.daemons {
		if !slices.ContainsFunc(n.pods, func(p *Pod) bool { return p.Owner == uid }) {
			absent = append(absent, uid)
		}
	}
	slices.Sort(absent)
	for _, uid := range absent {
		if shape := n.daemons[uid]; n.free.Holds(shape.Requests) > 0 {
			n.charge(shape)
		}
	}
}

func (n *Node) charge(shape *Shape) {
	n.free = n.free.Plus(shape.Requests, -1)
	if shape.expendable() || len(shape.ports) > 0 {
		n.notable = append(n.notable, shape)
	}
}

// domain returns the node's value for a topology key.
func (n *Node) domain(key string) (string, bool) {
	if n.offer != nil && key == corev1.LabelHostname {
		return n.name, true
	}
	value, ok := n.object.Labels[key]
	return value, ok
}

func usable(node *corev1.Node) bool {
	return Ready(node) && node.DeletionTimestamp == nil && !node.Spec.Unschedulable && !slices.ContainsFunc(node.Spec.Taints, departing)
}

// Ready reports whether the node's Ready condition is True.
func Ready(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

// sameNode reports whether an update changes nothing that a plan or a provider reads.
func sameNode(a, b *corev1.Node) bool {
	return a.UID == b.UID && usable(a) == usable(b) && Ready(a) == Ready(b) && a.Spec.ProviderID == b.Spec.ProviderID &&
		sameToRules(a, b) && maps.Equal(a.Annotations, b.Annotations) &&
		NewResources(a.Status.Allocatable).Equal(NewResources(b.Status.Allocatable))
}

// sameToRules reports whether every shape's rules and topology keys see the two alike.
func sameToRules(a, b *corev1.Node) bool {
	return maps.Equal(a.Labels, b.Labels) &&
		slices.EqualFunc(a.Spec.Taints, b.Spec.Taints, func(x, y corev1.Taint) bool { return x.MatchTaint(&y) && x.Value == y.Value })
}
