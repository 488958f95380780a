package fit

import (
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Cluster is the ledger of room, kept up by events. It is safe for concurrent
// use. Each setter reports whether the change can affect a plan.
type Cluster struct {
	mu          sync.Mutex
	nodes       map[string]*Node
	byProvider  map[string]*Node
	index       nodeIndex
	census      census
	pods        map[types.UID]*Pod
	byShape     map[string]map[*Shape][]*Pod // By namespace.
	repellers   map[string]map[*Shape]bool   // Shapes with anti-affinity, by the namespace it applies to; "" is any.
	waiting     map[types.UID]*Pod
	placeholder map[types.UID][]*Pod // By buffer.
	daemons     map[types.UID]*Shape
	namespaces  namespaceLabels
	templates   []*corev1.Node // Of the node groups in the last plan.
}

// NewCluster returns an empty ledger.
func NewCluster() *Cluster {
	return &Cluster{
		nodes: map[string]*Node{}, byProvider: map[string]*Node{},
		index: nodeIndex{admitted: map[*rules]*admitted{}, domains: domainSets{}}, census: census{},
		pods: map[types.UID]*Pod{}, byShape: map[string]map[*Shape][]*Pod{}, repellers: map[string]map[*Shape]bool{},
		waiting: map[types.UID]*Pod{}, placeholder: map[types.UID][]*Pod{},
		daemons: map[types.UID]*Shape{}, namespaces: namespaceLabels{},
	}
}

// SetNode adds or updates a node.
func (c *Cluster) SetNode(object *corev1.Node) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	n := c.node(object.Name)
	if n.object != nil && sameNode(n.object, object) {
		n.object = object
		return false
	}
	before := n.object
	c.forgetProviderID(n)
	n.describe(object, c.daemons)
	if id := object.Spec.ProviderID; id != "" {
		c.byProvider[id] = n
	}
	if before == nil || !sameToRules(before, object) {
		c.index.update(n)
		clear(c.census)
	}
	return true
}

// RemoveNode forgets a node.
func (c *Cluster) RemoveNode(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	n := c.node(name)
	c.forgetProviderID(n)
	n.object = nil
	c.index.update(n)
	clear(c.census)
	c.dropIfUnused(n)
}

func (c *Cluster) node(name string) *Node {
	n := c.nodes[name]
	if n == nil {
		n = &Node{name: name}
		c.nodes[name] = n
	}
	return n
}

func (c *Cluster) forgetProviderID(n *Node) {
	if n.object != nil && c.byProvider[n.object.Spec.ProviderID] == n {
		delete(c.byProvider, n.object.Spec.ProviderID)
	}
}

func (c *Cluster) dropIfUnused(n *Node) {
	if n.object == nil && len(n.pods) == 0 {
		delete(c.nodes, n.name)
	}
}

// SetDaemon records the shape of a DaemonSet's pods; nil forgets it.
func (c *Cluster) SetDaemon(uid types.UID, shape *Shape) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.daemons[uid] == shape {
		return false
	}
	c.daemons[uid] = shape
	if shape == nil {
		delete(c.daemons, uid)
	}
	for _, n := range c.index.all {
		n.describe(n.object, c.daemons)
	}
	return true
}

// SetNamespace records a namespace's labels; nil forgets them.
func (c *Cluster) SetNamespace(name string, labels map[string]string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	changed := !maps.Equal(c.namespaces[name], labels)
	if c.namespaces[name] = labels; changed {
		delete(c.census, name)
	}
	if labels == nil {
		delete(c.namespaces, name)
	}
	return changed
}

// ReplacePod swaps the pod with the given UID for pod in one step; either may be absent.
func (c *Cluster) ReplacePod(uid types.UID, pod *Pod) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	old := c.pods[uid]
	if old != nil && pod != nil && old.sameToScheduler(pod) {
		return false
	}
	if old != nil {
		c.removePod(old)
	}
	if pod != nil {
		c.addPod(pod)
	}
	return true
}

func (c *Cluster) addPod(pod *Pod) {
	c.pods[pod.UID] = pod
	if pod.placed() {
		n := c.node(pod.Node)
		n.pods = append(n.pods, pod)
		n.addUp()
	}
	if pod.Role == RolePlaceholder {
		c.placeholder[pod.Owner] = append(c.placeholder[pod.Owner], pod)
		return
	}
	if pod.waiting() {
		c.waiting[pod.UID] = pod
	}
	shape := pod.Shape
	c.census.podChanged(shape, c.namespaces)
	put(c.byShape, shape.Namespace, shape, append(c.byShape[shape.Namespace][shape], pod))
	for _, namespace := range repelsIn(shape) {
		put(c.repellers, namespace, shape, true)
	}
}

func (c *Cluster) removePod(pod *Pod) {
	delete(c.pods, pod.UID)
	delete(c.waiting, pod.UID)
	if pod.placed() {
		n := c.nodes[pod.Node]
		n.pods = without(n.pods, pod)
		n.addUp()
		c.dropIfUnused(n)
	}
	if pod.Role == RolePlaceholder {
		if c.placeholder[pod.Owner] = without(c.placeholder[pod.Owner], pod); len(c.placeholder[pod.Owner]) == 0 {
			delete(c.placeholder, pod.Owner)
		}
		return
	}
	shape := pod.Shape
	c.census.podChanged(shape, c.namespaces)
	if others := without(c.byShape[shape.Namespace][shape], pod); len(others) > 0 {
		c.byShape[shape.Namespace][shape] = others
		return
	}
	drop(c.byShape, shape.Namespace, shape)
	for _, namespace := range repelsIn(shape) {
		drop(c.repellers, namespace, shape)
	}
}

// age notes that a plan has passed. Now and then it drops what is kept for shapes that may be gone.
func (c *Cluster) age() {
	if c.index.age(); c.index.plans%keepAdmittedFor == 0 {
		clear(c.index.domains)
		clear(c.census)
	}
}

// HeldSince reports whether a buffer has had room on the node at or after the given time.
func (c *Cluster) HeldSince(node string, since time.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	n := c.nodes[node]
	return n != nil && (n.held > 0 || !n.heldAt.Before(since))
}

func repelsIn(shape *Shape) []string {
	var namespaces []string
	for _, t := range shape.antiAffinity {
		if t.inNamespaces != nil {
			return []string{""}
		}
		namespaces = append(namespaces, t.namespaces...)
	}
	return namespaces
}

func without(pods []*Pod, pod *Pod) []*Pod {
	i, last := slices.Index(pods, pod), len(pods)-1
	pods[i], pods[last] = pods[last], nil
	return pods[:last]
}

func put[A, B comparable, V any](outer map[A]map[B]V, a A, b B, value V) {
	if outer[a] == nil {
		outer[a] = map[B]V{}
	}
	outer[a][b] = value
}

func drop[A, B comparable, V any](outer map[A]map[B]V, a A, b B) {
	if delete(outer[a], b); len(outer[a]) == 0 {
		delete(outer, a)
	}
}
