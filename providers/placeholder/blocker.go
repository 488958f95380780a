package placeholder

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers/fit"
)

// A blocker is a pause pod without requests on a host that the buffer's pods cannot use. Its anti-affinity keeps the
// placeholders off. Node affinity would do that too, but Karpenter ignores a pod whose node affinity names a host.
// A cluster without Karpenter is spared these pods.

const (
	// blockerRetry is how long a blocker that its kubelet has refused stays, before another is tried.
	blockerRetry = time.Minute
	// blockerInfix begins the last part of a blocker's name, where a placeholder has its number.
	blockerInfix = "-x"
)

var anyBlocker = func() labels.Selector {
	exists, _ := labels.NewRequirement(crds.LabelBlocks, selection.Exists, nil) // The key is valid.
	return labels.NewSelector().Add(*exists)
}()

// blockedHost is a node that needs a blocker. occupied says that it runs one of the buffer's own pods.
type blockedHost struct {
	node     string
	occupied bool
}

// blockHosts moves up to limit of the nodes from h.avoided to h.blocked. It drops the hosts that no placeholder could be bound to.
func (h *placeholderSet) blockHosts(view fit.View, nodes []*fit.Node, limit int) {
	shape, occupied, standing := h.buffer.Shape, sets.New[string](), sets.New[string]()
	if len(shape.Labels) > 0 {
		for pod := range view.Pods(shape.Namespace, shape.Labels.AsSelectorPreValidated()) {
			if !pod.Ended {
				occupied.Insert(pod.Node)
			}
		}
	}
	for _, pod := range h.blockers {
		standing.Insert(pod.Node)
	}
	var rest []string
	for _, node := range nodes {
		switch object := node.Object(); {
		case !node.HasPodSlot() && !standing.Has(object.Name):
		case len(h.blocked) < limit:
			h.blocked = append(h.blocked, blockedHost{object.Name, occupied.Has(object.Name)})
		default:
			rest = append(rest, object.Labels[corev1.LabelHostname])
		}
	}
	slices.Sort(rest)
	h.avoided = h.barred.with(corev1.LabelHostname, rest)
}

// blockerName is the same for every process, and changes with all that the blocker is made from.
func (h *placeholderSet) blockerName(host blockedHost) string {
	from := host.node
	if host.occupied {
		from += " " + h.buffer.Shape.Labels.String()
	}
	return h.template.prefix + blockerInfix + short([]byte(from))
}

// blocker may go wherever a placeholder may, so that an autoscaler can remove its node.
func (h *placeholderSet) blocker(host blockedHost) *corev1.Pod {
	pod := h.template.pod.DeepCopy()
	buffer := pod.Labels[crds.LabelBuffer]
	pod.Name, pod.Labels = h.blockerName(host), map[string]string{crds.LabelBlocks: buffer, labelName: "headroom-blocker", labelManagedBy: "headroom"}
	// Zeros keep a LimitRange from adding its defaults.
	nothing := corev1.ResourceList{corev1.ResourceCPU: resource.Quantity{}, corev1.ResourceMemory: resource.Quantity{}}
	spec := &pod.Spec
	spec.Containers[0].Ports, spec.Containers[0].Resources = nil, corev1.ResourceRequirements{Requests: nothing, Limits: nothing}
	spec.NodeName, spec.TopologySpreadConstraints, spec.Affinity = host.node, nil, &corev1.Affinity{NodeAffinity: spec.Affinity.NodeAffinity}
	repel(pod, corev1.PodAffinityTerm{TopologyKey: corev1.LabelHostname, LabelSelector: byLabel(crds.LabelBuffer, buffer)})
	if host.occupied {
		// An autoscaler must then plan to move both. Otherwise it would move the real pod beside a placeholder, again and again.
		spec.Affinity.PodAffinity = &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{
			TopologyKey: corev1.LabelHostname, Namespaces: []string{h.buffer.Shape.Namespace}, LabelSelector: &metav1.LabelSelector{MatchLabels: h.buffer.Shape.Labels},
		}}}
	}
	return pod
}

// planBlockers returns the hosts that lack their blocker, and the blockers that are not wanted. retry is when one that failed is due.
func (h *placeholderSet) planBlockers(m *bufferState, mayCreate bool, now time.Time) (missing []blockedHost, surplus []*fit.Pod, retry time.Duration) {
	wanted, taken := sets.New[string](), sets.New[string]()
	for _, pod := range h.blockers {
		taken.Insert(pod.Name)
	}
	for _, host := range h.blocked {
		name := h.blockerName(host)
		if wanted.Insert(name); mayCreate && !taken.Has(name) && m.created[name].IsZero() {
			missing = append(missing, host)
		}
	}
	for _, pod := range h.blockers {
		left := time.Unix(pod.Created, 0).Add(blockerRetry).Sub(now)
		switch _, deleted := m.deleted[pod.UID]; {
		case deleted || pod.Terminating:
		case !wanted.Has(pod.Name) || pod.Ended && left <= 0:
			surplus = append(surplus, pod)
		case pod.Ended:
			retry = max(retry, left)
		}
	}
	return missing, surplus, retry
}
