package fit

import (
	"iter"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
)

// View reads a Cluster while it stands still. It is valid only during the call
// that was given it. Its Nodes may be kept, but read only during such a call.
type View struct{ c *Cluster }

// Read calls read with a view.
func (c *Cluster) Read(read func(View)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	read(View{c})
}

// Node returns the node with that name, or nil.
func (v View) Node(name string) *Node {
	if n := v.c.nodes[name]; n != nil && n.object != nil {
		return n
	}
	return nil
}

// NodeByProviderID returns the node with that whole provider ID, or nil.
func (v View) NodeByProviderID(id string) *Node { return v.c.byProvider[id] }

// Nodes yields all nodes, by name.
func (v View) Nodes() iter.Seq[*Node] { return slices.Values(v.c.index.all) }

// Pods yields a namespace's pods that match selector, ended ones too, in no order.
func (v View) Pods(namespace string, selector labels.Selector) iter.Seq[*Pod] {
	return func(yield func(*Pod) bool) {
		for shape, pods := range v.c.byShape[namespace] {
			if !selector.Matches(shape.Labels) {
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

// Placeholders yields each buffer's UID with its placeholder pods.
func (v View) Placeholders() iter.Seq2[types.UID, []*Pod] {
	return func(yield func(types.UID, []*Pod) bool) {
		for buffer, pods := range v.c.placeholder {
			if !yield(buffer, slices.Clone(pods)) {
				return
			}
		}
	}
}

// Requested sums what workloads request on the nodes that the shape can use.
// A cordoned or unready node counts, since its pods are still the pool's load.
func (v View) Requested(shape *Shape) Resources {
	var sum Resources
	for _, n := range v.c.index.all {
		if shape.Selects(n.object) && toleratesLasting(shape, n) && n.size.Holds(shape.Requests) > 0 {
			sum = sum.Plus(n.requested, 1)
		}
	}
	return sum
}

func toleratesLasting(shape *Shape, n *Node) bool {
	return !slices.ContainsFunc(n.object.Spec.Taints, func(taint corev1.Taint) bool {
		tolerates, _ := shape.Tolerates(taint)
		return Repels(taint) && !tolerates && !Passing(taint)
	})
}

// LargestNode returns, per resource, the most that a node has which the shape
// can use, whether it exists or could be bought.
func (v View) LargestNode(shape *Shape) Resources {
	var largest Resources
	consider := func(size Resources) {
		if size.Holds(shape.Requests) > 0 {
			largest = largest.Max(size)
		}
	}
	for _, n := range v.c.index.admitting(shape.rules) {
		consider(n.size)
	}
	for _, template := range v.c.templates {
		if shape.rules.admits(template) {
			consider(NewResources(template.Status.Allocatable))
		}
	}
	return largest
}

// Anchored reports whether some bound pod already satisfies the shape's pod affinity.
func (v View) Anchored(shape *Shape) bool {
	if len(shape.affinity) == 0 {
		return false
	}
	for pod := range v.c.matching(shape.affinity[0]) {
		if pod.Bound && shape.drawnTo(pod.Shape, v.c.namespaces) {
			return true
		}
	}
	return false
}

// Barred returns, by topology key and sorted, the domains that other pods keep the
// shape out of: by anti-affinity in either direction, or by a host port.
func (v View) Barred(shape *Shape) map[string][]string {
	p := &placer{Shape: shape, namespaces: v.c.namespaces}
	p.countAntiAffinity(v.c)
	if len(shape.ports) > 0 {
		for _, n := range v.c.index.admitting(shape.rules) {
			if p.portInUse(n) {
				p.avoiding(corev1.LabelHostname).add(n, 1)
			}
		}
	}
	barred := map[string][]string{}
	for _, t := range p.avoid {
		if len(t.count) > 0 {
			barred[t.key] = slices.Sorted(maps.Keys(t.count))
		}
	}
	return barred
}

// matching yields the pods on known nodes that a term matches, each with its node.
func (c *Cluster) matching(t term) iter.Seq2[*Pod, *Node] {
	return func(yield func(*Pod, *Node) bool) {
		for _, namespace := range coveredBy(&t, c.byShape, c.namespaces) {
			for pod := range (View{c}).Pods(namespace, t.selector) {
				if n := c.nodeOf(pod); n != nil && !yield(pod, n) {
					return
				}
			}
		}
	}
}

func (c *Cluster) nodeOf(pod *Pod) *Node {
	if !pod.placed() {
		return nil
	}
	return View{c}.Node(pod.Node)
}
