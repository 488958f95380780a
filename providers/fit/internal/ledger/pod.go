package ledger

import (
	"slices"
	"strings"
	"unique"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers/fit/internal/shape"
)

// Role says what a pod is to its node.
type Role uint8

// The roles.
const (
	RoleWorkload    Role = iota // Somebody's work.
	RoleResident                // A DaemonSet's pod or a static one, which comes and goes with its node.
	RolePlaceholder             // A pod that holds a buffer's room.
)

// Pod is the little that Headroom keeps of a pod. It is immutable.
type Pod struct {
	Name            string
	UID             types.UID
	ResourceVersion string
	Shape           *shape.Shape
	// Node is where the pod is bound or, if Bound is false, nominated.
	Node string
	// Owner is the UID of the pod's controller or, for a placeholder, of its buffer.
	Owner types.UID
	// Containers stands for the names of the pod's containers.
	Containers unique.Handle[string]
	// Created and UnschedulableSince are Unix times; the second is 0 unless the scheduler gave up.
	Created, UnschedulableSince int64
	// Claims names the volume claims of the pod, those of its ephemeral volumes too.
	Claims []string

	Role                             Role
	Bound, Gated, Ended, Terminating bool
	// Controlled says that it has a controller.
	Controlled bool
	// LacksRoom says that the scheduler has refused the pod for something that another node could cure.
	LacksRoom bool
	// selfDeclared says that only its own annotation makes it resident. Any tenant can write that, so it says nothing about a group's next node.
	selfDeclared bool
	// stateful says that its controller makes no replacement until it has gone.
	stateful bool
	eviction eviction
}

// annotationDaemonPod has Cluster Autoscaler treat a pod as a DaemonSet's, for daemons that other controllers run.
const annotationDaemonPod = "cluster-autoscaler.kubernetes.io/daemonset-pod"

// NewPod slims a pod. Only pods in ownNamespace can be placeholders, whatever their labels say.
func NewPod(pod *corev1.Pod, ownNamespace string, newShape func(*corev1.Pod) *shape.Shape) *Pod {
	p := &Pod{
		Name: pod.Name, UID: pod.UID, ResourceVersion: pod.ResourceVersion,
		Node: shared(pod.Spec.NodeName), Bound: pod.Spec.NodeName != "",
		Created:     pod.CreationTimestamp.Unix(),
		Containers:  ContainerNames(&pod.Spec),
		Claims:      claimsOf(pod),
		Gated:       len(pod.Spec.SchedulingGates) > 0,
		Ended:       pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed,
		Terminating: pod.DeletionTimestamp != nil,
	}
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner != nil {
		p.Owner, p.Controlled, p.stateful = shared(owner.UID), true, owner.Kind == "StatefulSet"
	}
	p.eviction = evictionOf(pod, owner)
	_, static := pod.Annotations[corev1.MirrorPodAnnotationKey]
	if buffer := pod.Labels[crds.LabelBuffer]; buffer != "" && pod.Namespace == ownNamespace {
		p.Role, p.Owner = RolePlaceholder, types.UID(buffer)
	} else if static || owner != nil && owner.Kind == "DaemonSet" {
		p.Role, pod = RoleResident, withoutNodeAffinity(pod)
	} else if pod.Annotations[annotationDaemonPod] == "true" || pod.Namespace == ownNamespace && pod.Labels[crds.LabelBlocks] != "" {
		p.Role, p.selfDeclared, pod = RoleResident, true, withoutNodeAffinity(pod)
	}
	p.Shape = newShape(pod)
	if !p.Bound {
		p.readPending(pod)
	}
	return p
}

// shared returns a copy of the text that other pods are likely to have too.
func shared[T ~string](text T) T { return unique.Make(text).Value() }

func (p *Pod) readPending(pod *corev1.Pod) {
	p.Node = pod.Status.NominatedNodeName
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse && c.Reason == corev1.PodReasonUnschedulable {
			p.UnschedulableSince = max(c.LastTransitionTime.Unix(), p.Created, 1)
			p.LacksRoom = forLackOfRoom(c.Message)
		}
	}
}

// withoutNodeAffinity lets a DaemonSet's pods, each pinned to its own node, share one shape.
func withoutNodeAffinity(pod *corev1.Pod) *corev1.Pod {
	if pod.Spec.Affinity == nil {
		return pod
	}
	unpinned, affinity := *pod, *pod.Spec.Affinity
	affinity.NodeAffinity = nil
	unpinned.Spec.Affinity = &affinity
	return &unpinned
}

// ContainerNames returns a value that is equal for pods whose containers have the same names.
func ContainerNames(spec *corev1.PodSpec) unique.Handle[string] {
	var names []string
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			names = append(names, containers[i].Name)
		}
	}
	slices.Sort(names)
	return unique.Make(strings.Join(names, ","))
}

// GetObjectMeta lets an informer store a Pod.
func (p *Pod) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: p.Shape.Namespace, Name: p.Name, UID: p.UID, ResourceVersion: p.ResourceVersion}
}

// KeepsNode reports whether the pod is a reason not to remove its node.
func (p *Pod) KeepsNode() bool {
	return !p.Ended && p.Role != RoleResident && !shape.Expendable(p.Shape)
}

// samePod reports whether an update from a to b leaves every plan as it is.
func samePod(a, b *Pod) bool {
	return a.UID == b.UID && a.Shape == b.Shape && a.Node == b.Node && a.Owner == b.Owner && a.Controlled == b.Controlled &&
		a.Role == b.Role && a.Bound == b.Bound && a.Gated == b.Gated && a.Ended == b.Ended &&
		a.Terminating == b.Terminating && a.UnschedulableSince == b.UnschedulableSince && a.eviction == b.eviction
}

// Placed reports whether the pod takes room on the node that it names.
func Placed(p *Pod) bool { return p.Node != "" && !p.Ended }

// waiting reports whether the pod needs room that it has not got yet.
func (p *Pod) waiting() bool {
	return p.Node == "" && p.Role == RoleWorkload && !p.Gated && !p.Ended && !p.Terminating && !shape.Expendable(p.Shape)
}
