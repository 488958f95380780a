package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	resourcehelper "k8s.io/component-helpers/resource"
	schedulinghelper "k8s.io/component-helpers/scheduling/corev1"
)

// PlaceholderPriority is the priority of placeholder pods. Pods below it are expendable.
const PlaceholderPriority = -10

// Shape is what the scheduler sees of a pod. Shapes are immutable, and equal
// ones are the same pointer.
type Shape struct {
	Namespace string
	Labels    labels.Set
	Priority  int32
	// Requests includes the pod's one slot.
	Requests Resources
	// Unmodelled names the constraints that this package does not understand.
	Unmodelled []string

	id           digest
	preempts     bool
	rules        *rules
	ports        []corev1.ContainerPort
	affinity     []term
	antiAffinity []term
	spread       []spreadRule
}

// Volumes is what a pod's volumes mean for where it can run.
type Volumes struct {
	// Reach holds one selector per volume; a node must match them all.
	Reach []corev1.NodeSelector
	// Unmodelled names the volumes whose effect cannot be told.
	Unmodelled []string
}

var shapes interned[Shape]

// NewShape returns the shape of a pod that has been through defaulting.
func NewShape(pod *corev1.Pod) *Shape {
	requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{
		UseStatusResources: true, InPlacePodLevelResourcesVerticalScalingEnabled: true,
	})
	requests[corev1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
	s := Shape{
		Namespace:  pod.Namespace,
		Labels:     pod.Labels,
		Priority:   schedulinghelper.PodPriority(pod),
		Requests:   NewResources(requests),
		Unmodelled: unmodelled(&pod.Spec),
		preempts:   pod.Spec.PreemptionPolicy == nil || *pod.Spec.PreemptionPolicy != corev1.PreemptNever,
		rules:      newRules(&pod.Spec),
		ports:      HostPorts(&pod.Spec),
	}
	affinity, antiAffinity := RequiredTerms(&pod.Spec)
	s.id = digestOf(s.rules.id,
		&metav1.ObjectMeta{Namespace: s.Namespace, Labels: s.Labels, Finalizers: s.Unmodelled},
		&corev1.PodSpec{
			Priority: &s.Priority, PreemptionPolicy: pod.Spec.PreemptionPolicy, Overhead: requests,
			TopologySpreadConstraints: pod.Spec.TopologySpreadConstraints,
		},
		&corev1.Container{Ports: s.ports},
		&corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: affinity},
		&corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: antiAffinity})
	return shapes.get(s.id, func() *Shape {
		built := s
		built.affinity = built.parseTerms(affinity)
		built.antiAffinity = built.parseTerms(antiAffinity)
		built.spread = built.parseSpread(pod.Spec.TopologySpreadConstraints)
		return &built
	})
}

// With returns the shape as limited by its volumes.
func (s *Shape) With(volumes Volumes) *Shape {
	if len(volumes.Reach) == 0 && len(volumes.Unmodelled) == 0 {
		return s
	}
	limited := *s
	limited.rules = s.rules.with(volumes.Reach)
	limited.Unmodelled = slices.Concat(s.Unmodelled, volumes.Unmodelled)
	limited.id = digestOf(s.id, &metav1.ObjectMeta{Name: string(limited.rules.id[:]), Finalizers: volumes.Unmodelled})
	return shapes.get(limited.id, func() *Shape { built := limited; return &built })
}

// Preempts reports whether a pod of this shape can preempt one of the given priority.
func (s *Shape) Preempts(priority int32) bool { return s.preempts && s.Priority > priority }

// Selects reports whether the node has the labels that the shape and its volumes ask for.
func (s *Shape) Selects(node *corev1.Node) bool {
	return s.rules.selects(node) && s.rules.reaches(node)
}

// Tolerates reports whether the shape tolerates a taint, and whether by its key rather than by a wildcard.
func (s *Shape) Tolerates(taint corev1.Taint) (tolerates, byKey bool) {
	for i, toleration := range s.rules.tolerations {
		if untolerated(s.rules.tolerations[i:i+1], []corev1.Taint{taint}) == "" {
			tolerates, byKey = true, byKey || toleration.Key != ""
		}
	}
	return tolerates, byKey
}

func (s *Shape) expendable() bool { return s.Priority < PlaceholderPriority }

// displaces reports whether the room of a pod of shape other is room for s.
func (s *Shape) displaces(other *Shape) bool { return other.expendable() && s.Preempts(other.Priority) }

func unmodelled(spec *corev1.PodSpec) []string {
	var names []string
	if len(spec.ResourceClaims) > 0 {
		names = append(names, "device claims (spec.resourceClaims)")
	}
	if spec.SchedulerName != "" && spec.SchedulerName != corev1.DefaultSchedulerName {
		names = append(names, "the scheduler "+spec.SchedulerName+" (spec.schedulerName)")
	}
	if spec.SchedulingGroup != nil {
		names = append(names, "group scheduling (spec.schedulingGroup)")
	}
	if slices.ContainsFunc(spec.Volumes, func(v corev1.Volume) bool {
		return v.GCEPersistentDisk != nil || v.AWSElasticBlockStore != nil || v.RBD != nil || v.ISCSI != nil
	}) {
		names = append(names, "an inline disk that pods cannot share (spec.volumes)")
	}
	return names
}

// mindsPods reports whether other pods limit where the shape goes, beyond the room that they take.
func (s *Shape) mindsPods() bool {
	return len(s.ports)+len(s.affinity)+len(s.antiAffinity)+len(s.spread) > 0
}
