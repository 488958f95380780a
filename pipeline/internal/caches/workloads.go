package caches

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/pipeline/internal/trim"
)

// Of a workload, the caches keep its identity, its size, its selector and its trimmed template.

func identity(from *metav1.ObjectMeta) metav1.ObjectMeta {
	kept := metav1.ObjectMeta{
		Namespace: from.Namespace, Name: from.Name, UID: from.UID, ResourceVersion: from.ResourceVersion, Generation: from.Generation,
		CreationTimestamp: from.CreationTimestamp, DeletionTimestamp: from.DeletionTimestamp,
	}
	if owner := metav1.GetControllerOfNoCopy(from); owner != nil {
		kept.OwnerReferences = []metav1.OwnerReference{*owner}
	}
	return kept
}

// slimPodTemplate keeps the metadata of a managed one, which is updated from the cache and must not lose what others have put there.
func slimPodTemplate(from *corev1.PodTemplate) *corev1.PodTemplate {
	kept := &corev1.PodTemplate{ObjectMeta: identity(&from.ObjectMeta), Template: *trim.Template(&from.Template)}
	if owner := metav1.GetControllerOfNoCopy(from); owner != nil && owner.Kind == crds.Kind {
		kept.ObjectMeta = slimMeta(from).ObjectMeta
	}
	return kept
}

func slimDeployment(from *appsv1.Deployment) *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: identity(&from.ObjectMeta), Spec: appsv1.DeploymentSpec{
		Replicas: from.Spec.Replicas, Selector: from.Spec.Selector, Template: *trim.Template(&from.Spec.Template),
	}}
}

func slimReplicaSet(from *appsv1.ReplicaSet) *appsv1.ReplicaSet {
	return &appsv1.ReplicaSet{ObjectMeta: identity(&from.ObjectMeta), Spec: appsv1.ReplicaSetSpec{
		Replicas: from.Spec.Replicas, Selector: from.Spec.Selector, Template: *trim.Template(&from.Spec.Template),
	}}
}

func slimStatefulSet(from *appsv1.StatefulSet) *appsv1.StatefulSet {
	kept := &appsv1.StatefulSet{
		ObjectMeta: identity(&from.ObjectMeta),
		Spec: appsv1.StatefulSetSpec{
			Replicas: from.Spec.Replicas, Selector: from.Spec.Selector, Template: *trim.Template(&from.Spec.Template), Ordinals: from.Spec.Ordinals,
		},
		Status: appsv1.StatefulSetStatus{ObservedGeneration: from.Status.ObservedGeneration, UpdateRevision: from.Status.UpdateRevision},
	}
	for _, claim := range from.Spec.VolumeClaimTemplates {
		kept.Spec.VolumeClaimTemplates = append(kept.Spec.VolumeClaimTemplates, corev1.PersistentVolumeClaim{
			ObjectMeta: metav1.ObjectMeta{Name: claim.Name, Annotations: trim.ClassAnnotation(claim.Annotations)}, Spec: claim.Spec,
		})
	}
	return kept
}

func slimDaemonSet(from *appsv1.DaemonSet) *appsv1.DaemonSet {
	return &appsv1.DaemonSet{ObjectMeta: identity(&from.ObjectMeta), Spec: appsv1.DaemonSetSpec{Template: *trim.Template(&from.Spec.Template)}}
}

func slimReplicationController(from *corev1.ReplicationController) *corev1.ReplicationController {
	kept := &corev1.ReplicationController{ObjectMeta: identity(&from.ObjectMeta), Spec: corev1.ReplicationControllerSpec{
		Replicas: from.Spec.Replicas, Selector: from.Spec.Selector,
	}}
	if from.Spec.Template != nil {
		kept.Spec.Template = trim.Template(from.Spec.Template)
	}
	return kept
}

func slimJob(from *batchv1.Job) *batchv1.Job {
	return &batchv1.Job{ObjectMeta: identity(&from.ObjectMeta), Spec: batchv1.JobSpec{
		Parallelism: from.Spec.Parallelism, Selector: from.Spec.Selector, Template: *trim.Template(&from.Spec.Template),
	}}
}
