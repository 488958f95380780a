package workload

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/pipeline/internal/admit"
)

// identityLabels differ between pods that the scheduler treats alike.
var identityLabels = []string{
	appsv1.DefaultDeploymentUniqueLabelKey, appsv1.StatefulSetRevisionLabel, appsv1.StatefulSetPodNameLabel, appsv1.PodIndexLabel,
	batchv1.JobCompletionIndexAnnotation, "rollouts-pod-template-hash", corev1.LabelTopologyZone, corev1.LabelTopologyRegion,
}

// withoutIdentity turns a trimmed pod into a template that is the same for every pod of its workload.
func (t *Tracker) withoutIdentity(pod *corev1.Pod) *corev1.PodTemplateSpec {
	admit.MergeLabelKeys(pod)
	from := &pod.Spec
	maps.DeleteFunc(pod.Labels, func(key, value string) bool {
		return (value == pod.Name || slices.Contains(identityLabels, key)) && !admit.SelectsBy(from, key)
	})
	spec := corev1.PodSpec{
		Containers: essentials(from.Containers), InitContainers: essentials(from.InitContainers),
		Resources: from.Resources, Overhead: from.Overhead, RuntimeClassName: from.RuntimeClassName, ResourceClaims: from.ResourceClaims,
		NodeSelector: from.NodeSelector, Affinity: from.Affinity, Tolerations: from.Tolerations,
		TopologySpreadConstraints: from.TopologySpreadConstraints, SchedulerName: from.SchedulerName, SchedulingGroup: from.SchedulingGroup,
		Priority: from.Priority, PriorityClassName: from.PriorityClassName, PreemptionPolicy: from.PreemptionPolicy,
		ActiveDeadlineSeconds: from.ActiveDeadlineSeconds,
	}
	for _, volume := range from.Volumes {
		if claim := t.ownClaim(pod, &volume); claim != nil {
			setOwnClaim(&spec, volume.Name, claim)
		} else {
			spec.Volumes = append(spec.Volumes, volume)
		}
	}
	return &corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels}, Spec: spec}
}

// ownClaim returns the volume's claim if it was made for this pod alone. Any
// other is taken to be shared, so that its zone binds the next pod too.
func (t *Tracker) ownClaim(pod *corev1.Pod, volume *corev1.Volume) *corev1.PersistentVolumeClaim {
	if volume.PersistentVolumeClaim == nil {
		return nil
	}
	claim := t.Caches.Claims.Get(pod.Namespace, volume.PersistentVolumeClaim.ClaimName)
	if claim == nil || !strings.Contains(claim.Name, pod.Name) && !metav1.IsControlledBy(claim, pod) {
		return nil
	}
	return claim
}

func essentials(containers []corev1.Container) []corev1.Container {
	var kept []corev1.Container
	for i := range containers {
		c := &containers[i]
		kept = append(kept, corev1.Container{
			Name: c.Name, Image: c.Image, Ports: c.Ports, RestartPolicy: c.RestartPolicy,
			Resources: corev1.ResourceRequirements{Requests: c.Resources.Requests, Limits: c.Resources.Limits},
		})
	}
	return kept
}
