package placeholder

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-operator/headroom/providers/fit"
)

// rescanAfter is the least time between two looks at all nodes, unless a host is missing from the index.
const rescanAfter = 10 * time.Second

// hostIndex spares a plan the walk over all nodes.
type hostIndex struct {
	// nodes has the names of the nodes by their hostname label, which need be neither their name nor unique.
	nodes     map[string][]string
	scannedAt time.Time
}

// scanNodes fills the index, and notes whether any node is Karpenter's.
func (s *survey) scanNodes(view fit.View) {
	s.hosts, s.scanned = hostIndex{nodes: make(map[string][]string, len(s.hosts.nodes)), scannedAt: s.Clock.Now()}, true
	for node := range view.Nodes() {
		object := node.Object()
		host := object.Labels[corev1.LabelHostname]
		s.hosts.nodes[host] = append(s.hosts.nodes[host], object.Name)
		s.karpenter = s.karpenter || object.Labels[labelNodePool] != ""
	}
}

// refreshHosts scans the nodes or, if that was done lately, asks for one more plan to do so.
func (s *survey) refreshHosts(view fit.View) {
	if !s.scanned && !s.isBefore(s.hosts.scannedAt.Add(rescanAfter)) {
		s.scanNodes(view)
	}
}

// barredNodes returns, by name, the nodes of a buffer's barred hosts that its placeholders could be bound to.
func (s *survey) barredNodes(view fit.View, h *placeholderSet) (nodes []*fit.Node) {
	s.refreshHosts(view)
	var names []string
	for _, host := range h.barred[corev1.LabelHostname] {
		outdated := func(name string) bool {
			node := view.Node(name)
			return node == nil || node.Object().Labels[corev1.LabelHostname] != host
		}
		if known := s.hosts.nodes[host]; !s.scanned && (len(known) == 0 || slices.ContainsFunc(known, outdated)) {
			s.scanNodes(view)
		}
		names = append(names, s.hosts.nodes[host]...)
	}
	slices.Sort(names)
	for _, name := range names {
		if node := view.Node(name); admits(h.buffer.Shape, node.Object()) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}
