// Package shape reduces a pod to what the scheduler sees of it. Pods that look
// alike share one Shape, so the cost of a plan follows shapes and not pods.
//
// Shape is released API, so what only fit needs of it is in functions, not methods.
package shape

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	resourcehelper "k8s.io/component-helpers/resource"
	schedulinghelper "k8s.io/component-helpers/scheduling/corev1"

	"github.com/headroom-operator/headroom/providers/fit/internal/resources"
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
	Requests resources.Resources
	// Unmodelled names the constraints that Headroom does not understand.
	Unmodelled []string

	id       digest
	spec     Spec
	preempts bool
	filter   *NodeFilter
	storage  storage
	parsed   []any // What each Rule that applies made of the pod.
}

// Spec identifies all of a shape but its labels.
type Spec digest

func (spec Spec) with(set labels.Set) digest {
	return digestOf(digest(spec), &metav1.ObjectMeta{Labels: set})
}

// Volumes is what a pod's volumes mean for where it can run.
type Volumes struct {
	// Reach holds one selector per volume; a node must match them all.
	Reach  []corev1.NodeSelector
	Mounts []Mount
	New    []NewVolume
	// Unmodelled names the volumes whose effect cannot be told.
	Unmodelled []string
}

// Rule adds fields of a pod to its shape. Package constraint has the rules, and describes the methods.
type Rule interface {
	Fields(pod *corev1.Pod) *corev1.PodSpec
	Parse(s *Shape, fields *corev1.PodSpec) any
}

var shapes interned[Shape]

// New returns the shape of a pod that has been through defaulting.
func New[R Rule](pod *corev1.Pod, unmodelled []string, rules []R) *Shape {
	requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{
		UseStatusResources: true, InPlacePodLevelResourcesVerticalScalingEnabled: true,
	})
	requests[corev1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
	filter, priority := newNodeFilter(&pod.Spec), schedulinghelper.PodPriority(pod)
	spec := digestOf(filter.id,
		&metav1.ObjectMeta{Namespace: pod.Namespace, Finalizers: unmodelled},
		&corev1.PodSpec{Priority: &priority, PreemptionPolicy: pod.Spec.PreemptionPolicy, Overhead: requests})
	for _, rule := range rules {
		if fields := rule.Fields(pod); fields != nil {
			spec = digestOf(spec, fields)
		}
	}
	id := Spec(spec).with(pod.Labels)
	return shapes.get(id, func() *Shape {
		s := &Shape{
			Namespace: pod.Namespace, Labels: pod.Labels, Priority: priority, Requests: resources.New(requests),
			Unmodelled: unmodelled, id: id, spec: Spec(spec), filter: filter,
			preempts: pod.Spec.PreemptionPolicy == nil || *pod.Spec.PreemptionPolicy != corev1.PreemptNever,
		}
		for _, rule := range rules {
			if fields := rule.Fields(pod); fields != nil {
				s.parsed = append(s.parsed, rule.Parse(s, fields))
			}
		}
		s.parsed = slices.DeleteFunc(s.parsed, func(value any) bool { return value == nil })
		return s
	})
}

// With returns the shape as limited by its volumes.
func (s *Shape) With(volumes Volumes) *Shape {
	if len(volumes.Reach)+len(volumes.Mounts)+len(volumes.New)+len(volumes.Unmodelled) == 0 {
		return s
	}
	limited := *s
	limited.filter, limited.storage = s.filter.with(volumes.Reach), s.storage.with(volumes)
	limited.Unmodelled = slices.Concat(s.Unmodelled, volumes.Unmodelled)
	limited.spec = Spec(digestOf(digest(s.spec), &metav1.ObjectMeta{Name: string(limited.filter.id[:]), Finalizers: volumes.Unmodelled}, limited.storage))
	limited.id = limited.spec.with(s.Labels)
	return shapes.get(limited.id, func() *Shape { return new(limited) })
}

// Relabelled returns the shape with other labels. The shape's own rules must see no difference in them.
func Relabelled(s *Shape, set labels.Set) *Shape {
	relabelled := *s
	relabelled.Labels, relabelled.id = set, s.spec.with(set)
	return shapes.get(relabelled.id, func() *Shape { return new(relabelled) })
}

// SpecOf returns a value that is equal for shapes that differ only in their labels.
func SpecOf(s *Shape) Spec { return s.spec }

// Preempts reports whether a pod of this shape can preempt one of the given priority.
func (s *Shape) Preempts(priority int32) bool { return s.preempts && s.Priority > priority }

// Selects reports whether the node has the labels that the shape and its volumes ask for.
func (s *Shape) Selects(node *corev1.Node) bool {
	return s.filter.Selects(node) && s.filter.Reaches(node)
}

// Tolerates reports whether the shape tolerates a taint, and whether by its key rather than by a wildcard.
func (s *Shape) Tolerates(taint corev1.Taint) (tolerates, byKey bool) {
	for i, toleration := range s.filter.tolerations {
		if untolerated(s.filter.tolerations[i:i+1], []corev1.Taint{taint}) == "" {
			tolerates, byKey = true, byKey || toleration.Key != ""
		}
	}
	return tolerates, byKey
}

// ID identifies the shape, even after it has been freed and built again.
func ID(s *Shape) string { return string(s.id[:]) }

// Filter returns what the shape asks of a node's labels and taints.
func Filter(s *Shape) *NodeFilter { return s.filter }

// Parsed returns the value of type T that a Rule made of the pod, or the zero value.
func Parsed[T any](s *Shape) (zero T) {
	for _, value := range s.parsed {
		if typed, ok := value.(T); ok {
			return typed
		}
	}
	return zero
}

// Constrained reports whether any Rule found something in the pod.
func Constrained(s *Shape) bool { return len(s.parsed) > 0 || s.storage.spansNodes() }

// Expendable reports whether the shape's priority is so low that its pods' room counts as free.
func Expendable(s *Shape) bool { return s.Priority < PlaceholderPriority }

// Displaces reports whether s can have the room of a pod of the other shape.
func Displaces(s, other *Shape) bool { return Expendable(other) && s.Preempts(other.Priority) }
