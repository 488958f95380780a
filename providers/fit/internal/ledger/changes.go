package ledger

import (
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Changes says what events have touched since it was last taken.
type Changes struct {
	// All says that a node has come or gone or has other labels or taints, or that
	// a DaemonSet or a namespace has changed. The sets are then not kept up.
	All bool
	// Nodes have other pods, or another object.
	Nodes sets.Set[*Node]
	// Namespaces have other pods, and Buffers other placeholders.
	Namespaces sets.Set[string]
	Buffers    sets.Set[types.UID]
}

// TakeChanges returns the changes, and starts afresh.
func (l *Ledger) TakeChanges() Changes {
	changes := l.changes
	l.changes = Changes{Nodes: sets.New[*Node](), Namespaces: sets.New[string](), Buffers: sets.New[types.UID]()}
	return changes
}

func (c *Changes) addNode(n *Node) {
	if !c.All && n.object != nil {
		c.Nodes.Insert(n)
	}
}

func (c *Changes) addPod(pod *Pod) {
	switch {
	case c.All:
	case pod.Role == RolePlaceholder:
		c.Buffers.Insert(pod.Owner)
	default:
		c.Namespaces.Insert(pod.Shape.Namespace)
	}
}

// Version rises whenever a node comes or goes, or its own Version does.
func (v *View) Version() uint64 { return v.version }

// Version is the view's as of the last change that a provider would see: to the node's
// object, devices or resident pods, or to whether it is empty. Most pods change none of those.
func (n *Node) Version() uint64 { return n.version }

func (l *Ledger) raiseVersion(n *Node) {
	l.version++
	n.version = l.version
}

// RaiseVersion marks a node as changed, if there is one of that name.
func (l *Ledger) RaiseVersion(name string) {
	if n := l.Node(name); n != nil {
		l.raiseVersion(n)
	}
}

// RaiseVersions marks every node as changed.
func (l *Ledger) RaiseVersions() {
	for _, n := range l.sorted {
		l.raiseVersion(n)
	}
}
