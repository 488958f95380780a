package ledger

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers/fit/internal/resources"
	"github.com/headroom-operator/headroom/providers/fit/internal/shape"
)

// maxPodsPerNode bounds the work on a node that reports more slots than any kubelet has.
const maxPodsPerNode = 4096

// Node is a node's entry in the ledger.
type Node struct {
	name                   string
	index, keepers         int
	version                uint64
	object                 *corev1.Node
	usable, marked, future bool
	size, free, requested  resources.Resources
	pods                   []*Pod
	shapes, expendable     []*shape.Shape
	daemons                map[types.UID]*shape.Shape
	// host and zone are copies of the two labels that plans read all the time.
	host, zone label
}

type label struct {
	value string
	set   bool
}

// FutureNode returns the node that a template would become, less overhead. It is not added to the ledger.
func (v *View) FutureNode(template *corev1.Node, overhead resources.Resources) *Node {
	n := &Node{object: template, future: true}
	n.describe(v.daemons)
	n.free = n.free.Plus(overhead, -1)
	return n
}

// AsItWillBe returns a future node that has the pods of a present one, and the labels, taints and resources of object.
func (v *View) AsItWillBe(present *Node, object *corev1.Node) *Node {
	n := &Node{name: cmp.Or(present.object.Labels[corev1.LabelHostname], present.name), object: object, future: true, pods: present.pods}
	n.describe(v.daemons)
	return n
}

// Named returns a copy of a future node under a name of its own.
func (n *Node) Named(name string) *Node {
	named := *n
	named.name = name
	return &named
}

// Name returns the node's name.
func (n *Node) Name() string { return n.name }

// Index returns the node's position in View.Nodes. A future node has none.
func (n *Node) Index() int { return n.index }

// Object returns the Node, with its devices counted among its allocatable resources. It is nil once the node has gone.
func (n *Node) Object() *corev1.Node { return n.object }

// Future reports whether the node stands for a machine that has not joined yet.
func (n *Node) Future() bool { return n.future }

// Usable reports whether the node is ready, not cordoned and not on its way out.
func (n *Node) Usable() bool { return n.usable }

// Marked reports whether the node has an annotation or a taint of Headroom's.
func (n *Node) Marked() bool { return n.marked }

// Size returns what is allocatable.
func (n *Node) Size() resources.Resources { return n.size }

// Free returns what Shapes leave of Size. Placeholders do not count: the planner charges their room to their buffer.
func (n *Node) Free() resources.Resources { return n.free }

// Requested returns what the workloads on the node ask for.
func (n *Node) Requested() resources.Resources { return n.requested }

// Pods returns the pods that are bound or nominated to the node.
func (n *Node) Pods() []*Pod { return n.pods }

// Shapes returns the shape of each pod other than placeholders, and of each DaemonSet pod that is about to come.
func (n *Node) Shapes() []*shape.Shape { return n.shapes }

// Expendable returns the expendable ones among Shapes.
func (n *Node) Expendable() []*shape.Shape { return n.expendable }

// Daemons returns the DaemonSets that want a pod here.
func (n *Node) Daemons() map[types.UID]*shape.Shape { return n.daemons }

// Keepers counts the pods that keep the node from being empty.
func (n *Node) Keepers() int { return n.keepers }

// Domain returns the node's value for a topology key. Each future node is a host of its own.
func (n *Node) Domain(key string) (string, bool) {
	switch {
	case key == corev1.LabelHostname && n.future:
		return n.name, true
	case key == corev1.LabelHostname:
		return n.host.value, n.host.set
	case key == corev1.LabelTopologyZone:
		return n.zone.value, n.zone.set
	}
	value, ok := n.object.Labels[key]
	return value, ok
}

// Overhead returns what the node's resident pods request beyond what the DaemonSets' templates say.
func (n *Node) Overhead() resources.Resources {
	var overhead resources.Resources
	for _, pod := range n.pods {
		if !OnEveryNode(pod) {
			continue
		}
		overhead = overhead.Plus(pod.Shape.Requests, 1)
		if template, ok := n.daemons[pod.Owner]; ok {
			overhead = overhead.Plus(template.Requests, -1)
		}
	}
	return resources.New(overhead.List())
}

// describe works out all that follows from the node's object.
func (n *Node) describe(daemons map[types.UID]*shape.Shape) {
	n.usable = usable(n.object)
	n.host.value, n.host.set = n.object.Labels[corev1.LabelHostname]
	n.zone.value, n.zone.set = n.object.Labels[corev1.LabelTopologyZone]
	n.marked = slices.ContainsFunc(n.object.Spec.Taints, func(t corev1.Taint) bool { return hasPrefix(t.Key, crds.Prefix) })
	for key := range n.object.Annotations {
		n.marked = n.marked || hasPrefix(key, crds.Prefix)
	}
	n.size = resources.LimitPods(resources.New(n.object.Status.Allocatable), maxPodsPerNode)
	n.daemons = map[types.UID]*shape.Shape{}
	for uid, s := range daemons {
		if shape.Filter(s).Admits(n.object) {
			n.daemons[uid] = s
		}
	}
	n.addUp()
}

// addUp sums the node's pods afresh, because saturating arithmetic cannot be undone.
func (n *Node) addUp() {
	clear(n.shapes)
	n.free, n.requested, n.keepers, n.shapes, n.expendable = n.size, resources.Resources{}, 0, n.shapes[:0], nil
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
		if s := n.daemons[uid]; n.free.Holds(s.Requests) > 0 {
			n.charge(s)
		}
	}
}

func (n *Node) charge(s *shape.Shape) {
	n.free, n.shapes = n.free.Plus(s.Requests, -1), append(n.shapes, s)
	if shape.Expendable(s) {
		n.expendable = append(n.expendable, s)
	}
}

// SameNode reports whether an update changes nothing that a plan or a provider reads.
func SameNode(a, b *corev1.Node) bool {
	return a == b || a.UID == b.UID && usable(a) == usable(b) && Ready(a) == Ready(b) && a.Spec.ProviderID == b.Spec.ProviderID &&
		sameLabelsAndTaints(a, b) && maps.Equal(a.Annotations, b.Annotations) &&
		resources.New(a.Status.Allocatable).Equal(resources.New(b.Status.Allocatable))
}

func sameLabelsAndTaints(a, b *corev1.Node) bool {
	return maps.Equal(a.Labels, b.Labels) &&
		slices.EqualFunc(a.Spec.Taints, b.Spec.Taints, func(x, y corev1.Taint) bool { return x.MatchTaint(&y) && x.Value == y.Value })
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
