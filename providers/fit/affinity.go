package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// tally counts pods by their domain under one topology key.
type tally struct {
	key   string
	count map[string]int64
	// self says that the shape's own pods count, so a domain takes one at most.
	self bool
}

func (t *tally) add(n *Node, pods int64) {
	if domain, ok := n.domain(t.key); ok {
		if t.count[domain] += pods; t.count[domain] == 0 {
			delete(t.count, domain)
		}
	}
}

// avoiding returns the tally of the domains that the shape must stay out of under key.
func (p *placer) avoiding(key string) *tally {
	if i := slices.IndexFunc(p.avoid, func(t *tally) bool { return t.key == key }); i >= 0 {
		return p.avoid[i]
	}
	t := &tally{key: key, count: map[string]int64{}}
	p.avoid = append(p.avoid, t)
	return t
}

// countAntiAffinity finds the pods that the shape repels, and those that repel it.
func (p *placer) countAntiAffinity(c *Cluster) {
	for _, t := range p.antiAffinity {
		for pod, n := range c.matching(t) {
			p.avoidPod(t.key, pod, n)
		}
	}
	for _, namespace := range [...]string{p.Namespace, ""} {
		for other := range c.repellers[namespace] {
			for _, t := range other.antiAffinity {
				if !t.matches(p.Shape, c.namespaces) {
					continue
				}
				for _, pod := range c.byShape[other.Namespace][other] {
					if n := c.nodeOf(pod); n != nil {
						p.avoidPod(t.key, pod, n)
					}
				}
			}
		}
	}
}

// avoidPod keeps the shape out of a pod's domain. Preemption can clear one node, but no
// wider domain; and the scheduler tries the preemptor again at once only if the victim
// matches all of its anti-affinity terms. Otherwise it waits for five minutes.
func (p *placer) avoidPod(key string, pod *Pod, n *Node) {
	if key == corev1.LabelHostname && p.displaces(pod.Shape) && len(p.antiAffinity) > 0 &&
		!slices.ContainsFunc(p.antiAffinity, func(t term) bool { return !t.matches(pod.Shape, p.namespaces) }) {
		return
	}
	p.avoiding(key).add(n, 1)
}

// linkAntiAffinity makes the chunks of shapes that repel each other keep apart,
// so that both can burst.
func linkAntiAffinity(placers map[*Shape]*placer, all namespaceLabels) {
	byNamespace := map[string][]*placer{}
	for _, p := range placers {
		byNamespace[p.Namespace] = append(byNamespace[p.Namespace], p)
	}
	for _, p := range placers {
		for _, t := range p.antiAffinity {
			for _, namespace := range coveredBy(&t, byNamespace, all) {
				for _, other := range byNamespace[namespace] {
					if t.selector.Matches(other.Labels) {
						p.keepApart(other, t.key)
					}
				}
			}
		}
	}
}

func (p *placer) keepApart(other *placer, key string) {
	other.marks = append(other.marks, p.avoiding(key))
	p.marks = append(p.marks, other.avoiding(key))
	if other == p {
		p.avoiding(key).self = true
	}
}

// countAffinity finds the domains that hold a pod which the shape must be near.
// Only bound pods count: another buffer's chunks are no pods to be near.
func (p *placer) countAffinity(c *Cluster) {
	if len(p.affinity) == 0 {
		return
	}
	for _, t := range p.affinity {
		p.near = append(p.near, &tally{key: t.key, count: map[string]int64{}})
	}
	for pod, n := range c.matching(p.affinity[0]) {
		if !pod.Bound || !p.drawnTo(pod.Shape, c.namespaces) {
			continue
		}
		for _, t := range p.near {
			t.add(n, 1)
		}
		if p.displaces(pod.Shape) {
			p.doubt = "pod affinity to pods that it may preempt"
		}
	}
	p.gathers = p.unanchored() && p.drawnTo(p.Shape, c.namespaces)
}

func (p *placer) unanchored() bool {
	return !slices.ContainsFunc(p.near, func(t *tally) bool { return len(t.count) > 0 })
}

// drawn reports whether the shape's pod affinity lets it onto the node.
func (p *placer) drawn(n *Node) bool {
	excused := p.gathers && p.unanchored() || p.meetsDaemon(n, p.drawnTo)
	for _, t := range p.near {
		if domain, ok := n.domain(t.key); !ok || t.count[domain] == 0 && !excused {
			return false
		}
	}
	return true
}

// apart returns how many of the shape's pods anti-affinity lets onto the node.
func (p *placer) apart(n *Node) int64 {
	most := unbounded
	for _, t := range p.avoid {
		if domain, ok := n.domain(t.key); ok && t.count[domain] > 0 {
			return 0
		} else if ok && t.self {
			most = 1
		}
	}
	if p.meetsDaemon(n, func(daemon *Shape, all namespaceLabels) bool {
		return p.repels(daemon, all) || daemon.repels(p.Shape, all)
	}) {
		return 0
	}
	return most
}

// meetsDaemon tests the DaemonSet pods that a machine will have once it is a node.
func (p *placer) meetsDaemon(n *Node, test func(*Shape, namespaceLabels) bool) bool {
	if n.offer == nil {
		return false
	}
	for _, daemon := range n.daemons {
		if test(daemon, p.namespaces) {
			return true
		}
	}
	return false
}
