package placeholder

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-operator/headroom/providers/fit"
)

// An autoscaler does not know why placeholders avoid a host. If a DaemonSet bars each new one, it would add nodes without end.
const (
	maxUselessNodes = 3
	uselessBackoff  = 30 * time.Minute
)

var whyUseless = fmt.Sprintf("new nodes are of no use, since a DaemonSet's pod has the pod's host port or falls under an anti-affinity: "+
	"change one of the two; Headroom asks for nodes again every %s", uselessBackoff)

// uselessNodes counts the nodes that are younger than the buffer, and barred although they run no workload.
func (s *survey) uselessNodes(view fit.View, h *placeholderSet) (count int) {
	if len(h.barred[corev1.LabelHostname]) < maxUselessNodes {
		return 0
	}
	for _, node := range s.barredNodes(view, h) {
		if node.Keepers() == 0 && !node.Object().CreationTimestamp.Time.Before(h.buffer.Created) {
			count++
		}
	}
	return count
}
