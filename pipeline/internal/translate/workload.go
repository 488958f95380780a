package translate

import (
	"context"
	"fmt"
	"maps"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/pipeline/internal/admit"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
)

// nextRevision stands in for a revision hash that the workload's controller has yet to work out.
const nextRevision = "next"

// workload is what a buffer refers to.
type workload struct {
	// template is that of the next pod; it may be shared with a cache.
	template *corev1.PodTemplateSpec
	// sampled says that template comes from a live pod, and so has been through admission.
	sampled bool
	doubts  []string

	// The rest is unset for a PodTemplate.
	name     string
	uid      types.UID
	replicas *int32
	selector labels.Selector
	// revision, if set, tells the pods that were made from template.
	revision labels.Set
}

// builtIn maps a kind, in lower case, to its group and how to read it.
var builtIn = map[string]struct {
	kind, group string
	read        func(j *job, name string) *workload
}{
	"deployment":            {"Deployment", "apps", (*job).deployment},
	"replicaset":            {"ReplicaSet", "apps", (*job).replicaSet},
	"statefulset":           {"StatefulSet", "apps", (*job).statefulSet},
	"job":                   {"Job", "batch", (*job).batchJob},
	"replicationcontroller": {"ReplicationController", "", (*job).replicationController},
}

func (j *job) workload(ctx context.Context) (*workload, *result.Problem) {
	if ref := j.buffer.Spec.PodTemplateRef; ref != nil {
		name := strings.TrimSpace(ref.Name)
		j.reads(kindPodTemplate, name)
		template := j.Caches.PodTemplates.Get(j.key.Namespace, name)
		if template == nil {
			return nil, j.notFound(crds.ReasonPodTemplateNotFound, "PodTemplate", name)
		}
		return &workload{template: &template.Template}, nil
	}

	ref := j.buffer.Spec.ScalableRef.Tidy()
	known, ok := builtIn[strings.ToLower(ref.Kind)]
	if !ok || ref.APIGroup != "" && ref.APIGroup != known.group {
		return j.customWorkload(ctx, ref.APIGroup, ref.Kind, ref.Name)
	}
	j.reads(known.kind, ref.Name)
	w := known.read(j, ref.Name)
	if w == nil {
		return nil, j.notFound(crds.ReasonScalableRefNotFound, known.kind, ref.Name)
	}
	w.name = known.kind + " " + ref.Name
	return w, nil
}

func newWorkload(object metav1.Object, replicas *int32, selector *metav1.LabelSelector, template *corev1.PodTemplateSpec) *workload {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		parsed = labels.Nothing()
	}
	return &workload{template: template, uid: object.GetUID(), replicas: new(ptr.Deref(replicas, 1)), selector: parsed}
}

// label gives the template a label that its controller would add, if that matters to the scheduler.
func (w *workload) label(key, value string) {
	if admit.SelectsBy(&w.template.Spec, key) {
		labelled := *w.template
		labelled.Labels = labels.Merge(w.template.Labels, labels.Set{key: value})
		w.template = &labelled
	}
}

func (j *job) deployment(name string) *workload {
	d := j.Caches.Deployments.Get(j.key.Namespace, name)
	if d == nil {
		return nil
	}
	w := newWorkload(d, d.Spec.Replicas, d.Spec.Selector, &d.Spec.Template)
	const hashKey = appsv1.DefaultDeploymentUniqueLabelKey
	hash := nextRevision
	j.reads(kindReplicaSetsOf, string(d.UID))
	for _, set := range j.Caches.ReplicaSetsOf(string(d.UID)) {
		template := set.Spec.Template
		template.Labels = maps.Clone(template.Labels)
		delete(template.Labels, hashKey)
		if maps.Equal(template.Labels, d.Spec.Template.Labels) && equality.Semantic.DeepEqual(&template, &d.Spec.Template) {
			hash = set.Spec.Template.Labels[hashKey]
		}
	}
	w.revision = labels.Set{hashKey: hash}
	w.label(hashKey, hash)
	return w
}

func (j *job) statefulSet(name string) *workload {
	s := j.Caches.StatefulSets.Get(j.key.Namespace, name)
	if s == nil {
		return nil
	}
	w := newWorkload(s, s.Spec.Replicas, s.Spec.Selector, s.Spec.Template.DeepCopy())
	revision := s.Status.UpdateRevision
	if s.Status.ObservedGeneration == 0 || revision == "" {
		revision = nextRevision
	}
	w.revision = labels.Set{appsv1.StatefulSetRevisionLabel: revision}
	w.label(appsv1.StatefulSetRevisionLabel, revision)

	next := *w.replicas + ptr.Deref(s.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start
	for i := range s.Spec.VolumeClaimTemplates {
		claim := &s.Spec.VolumeClaimTemplates[i]
		setOwnClaim(&w.template.Spec, claim.Name, &claim.Spec)
		left := fmt.Sprintf("%s-%s-%d", claim.Name, name, next)
		j.reads(kindClaim, left)
		if found := j.Caches.Claims.Get(j.key.Namespace, left); found != nil && found.Spec.VolumeName != "" &&
			len(admit.PodVolumes(j.Caches, j.key.Namespace, []string{left}).Reach) > 0 {
			w.doubts = append(w.doubts, "claim "+left+", left from an earlier replica, which ties the next one to its volume")
		}
	}
	return w
}

// setOwnClaim gives each pod a new claim for the named volume.
func setOwnClaim(spec *corev1.PodSpec, name string, claim *corev1.PersistentVolumeClaimSpec) {
	volume := corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{
		VolumeClaimTemplate: &corev1.PersistentVolumeClaimTemplate{Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: claim.AccessModes, Resources: claim.Resources, StorageClassName: claim.StorageClassName, VolumeMode: claim.VolumeMode,
		}},
	}}}
	for i := range spec.Volumes {
		if spec.Volumes[i].Name == name {
			spec.Volumes[i] = volume
			return
		}
	}
	spec.Volumes = append(spec.Volumes, volume)
}

func (j *job) replicaSet(name string) *workload {
	if s := j.Caches.ReplicaSets.Get(j.key.Namespace, name); s != nil {
		return newWorkload(s, s.Spec.Replicas, s.Spec.Selector, &s.Spec.Template)
	}
	return nil
}

func (j *job) batchJob(name string) *workload {
	if b := j.Caches.Jobs.Get(j.key.Namespace, name); b != nil {
		return newWorkload(b, b.Spec.Parallelism, b.Spec.Selector, &b.Spec.Template)
	}
	return nil
}

func (j *job) replicationController(name string) *workload {
	if c := j.Caches.ReplicationControllers.Get(j.key.Namespace, name); c != nil && c.Spec.Template != nil {
		return newWorkload(c, c.Spec.Replicas, &metav1.LabelSelector{MatchLabels: c.Spec.Selector}, c.Spec.Template)
	}
	return nil
}
