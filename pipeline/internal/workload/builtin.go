package workload

import (
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/headroom-operator/headroom/pipeline/internal/admit"
	"github.com/headroom-operator/headroom/pipeline/internal/inputs"
	"github.com/headroom-operator/headroom/pipeline/internal/trim"
)

// nextRevision stands in for a revision hash that the workload's controller has yet to work out.
const nextRevision = "next"

// builtIn maps a kind, in lower case, to its group and how to read it.
var builtIn = map[string]struct {
	kind, group string
	read        func(t *Tracker, name string) *workload
}{
	"deployment":            {"Deployment", "apps", (*Tracker).deployment},
	"replicaset":            {"ReplicaSet", "apps", (*Tracker).replicaSet},
	"statefulset":           {"StatefulSet", "apps", (*Tracker).statefulSet},
	"job":                   {"Job", "batch", (*Tracker).batchJob},
	"replicationcontroller": {"ReplicationController", "", (*Tracker).replicationController},
}

func newWorkload(object metav1.Object, replicas *int32, selector *metav1.LabelSelector, template *corev1.PodTemplateSpec) *workload {
	w := &workload{template: template, uid: object.GetUID(), replicas: new(ptr.Deref(replicas, 1)), selector: labels.Nothing()}
	if w.tooLarge = checkSelector(selector.Size()); w.tooLarge != nil {
		return w
	}
	if parsed, err := metav1.LabelSelectorAsSelector(selector); err == nil {
		w.selector = parsed
	}
	return w
}

// label gives the template a label that its controller would add, if that matters to the scheduler.
func (w *workload) label(key, value string) {
	if admit.SelectsBy(&w.template.Spec, key) {
		labelled := *w.template
		labelled.Labels = labels.Merge(w.template.Labels, labels.Set{key: value})
		w.template = &labelled
	}
}

func (t *Tracker) deployment(name string) *workload {
	d := t.Caches.Deployments.Get(t.Read.Namespace, name)
	if d == nil {
		return nil
	}
	w := newWorkload(d, d.Spec.Replicas, d.Spec.Selector, &d.Spec.Template)
	const hashKey = appsv1.DefaultDeploymentUniqueLabelKey
	current, err := trim.Checked(&d.Spec.Template, nil)
	if err != nil {
		w.tooLarge = tooLarge(err)
		return w
	}
	hash := nextRevision
	t.Read.Add(inputs.ReplicaSetsOf, string(d.UID))
	for _, set := range t.Caches.ReplicaSetsOf(string(d.UID)) {
		template := new(set.Spec.Template)
		if len(template.Labels) > len(current.Labels)+1 {
			continue // An old revision may be past the limits.
		}
		template.Labels = maps.Clone(template.Labels)
		delete(template.Labels, hashKey)
		if maps.Equal(template.Labels, current.Labels) && equality.Semantic.DeepEqual(template, current) {
			hash = set.Spec.Template.Labels[hashKey]
		}
	}
	w.revision = labels.Set{hashKey: hash}
	w.label(hashKey, hash)
	return w
}

func (t *Tracker) statefulSet(name string) *workload {
	s := t.Caches.StatefulSets.Get(t.Read.Namespace, name)
	if s == nil {
		return nil
	}
	w := newWorkload(s, s.Spec.Replicas, s.Spec.Selector, new(s.Spec.Template))
	revision := s.Status.UpdateRevision
	if s.Status.ObservedGeneration == 0 || revision == "" {
		revision = nextRevision
	}
	w.revision = labels.Set{appsv1.StatefulSetRevisionLabel: revision}
	w.label(appsv1.StatefulSetRevisionLabel, revision)

	next := *w.replicas + ptr.Deref(s.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start
	w.claimsLeft = map[string]int64{}
	// One more than the limit is enough to have the pod refused.
	w.claimTemplates = s.Spec.VolumeClaimTemplates[:min(len(s.Spec.VolumeClaimTemplates), trim.MaxVolumes+1)]
	setOwnClaims(&w.template.Spec, w.claimTemplates)
	for _, claim := range w.claimTemplates {
		w.claimsLeft[claim.Name] = t.claimsLeft(claim.Name+"-"+name, next)
		left := fmt.Sprintf("%s-%s-%d", claim.Name, name, next)
		if found := t.Caches.Claims.Get(t.Read.Namespace, left); found != nil && found.Spec.VolumeName != "" &&
			len(admit.PodVolumes(t.Caches, t.Read.Namespace, []string{left}).Reach) > 0 {
			w.unmodelled = append(w.unmodelled, "claim "+left+", left from an earlier replica, which ties the next one to its volume")
		}
	}
	return w
}

// claimsLeft counts the replicas, from the next one on, that still have a claim from before a scale-down.
func (t *Tracker) claimsLeft(prefix string, next int32) (count int64) {
	for ; ; count++ {
		name := fmt.Sprintf("%s-%d", prefix, int64(next)+count)
		if t.Read.Add(inputs.Claim, name); t.Caches.Claims.Get(t.Read.Namespace, name) == nil {
			return count
		}
	}
}

// setOwnClaims replaces the list of volumes, which may be shared with a cache.
func setOwnClaims(spec *corev1.PodSpec, claims []corev1.PersistentVolumeClaim) {
	spec.Volumes = slices.Clone(spec.Volumes)
	for i := range claims {
		setOwnClaim(spec, claims[i].Name, &claims[i])
	}
}

// setOwnClaim gives each pod a new claim for the named volume.
func setOwnClaim(spec *corev1.PodSpec, name string, from *corev1.PersistentVolumeClaim) {
	claim, class := &from.Spec, from.Spec.StorageClassName
	if annotated, ok := from.Annotations[corev1.BetaStorageClassAnnotation]; ok {
		class = &annotated // The old annotation still overrides the field.
	}
	volume := corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{
		VolumeClaimTemplate: &corev1.PersistentVolumeClaimTemplate{Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: claim.AccessModes, Resources: claim.Resources, StorageClassName: class, VolumeMode: claim.VolumeMode,
			VolumeAttributesClassName: claim.VolumeAttributesClassName,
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

func (t *Tracker) replicaSet(name string) *workload {
	if s := t.Caches.ReplicaSets.Get(t.Read.Namespace, name); s != nil {
		return newWorkload(s, s.Spec.Replicas, s.Spec.Selector, &s.Spec.Template)
	}
	return nil
}

func (t *Tracker) batchJob(name string) *workload {
	if b := t.Caches.Jobs.Get(t.Read.Namespace, name); b != nil {
		return newWorkload(b, b.Spec.Parallelism, b.Spec.Selector, &b.Spec.Template)
	}
	return nil
}

func (t *Tracker) replicationController(name string) *workload {
	if c := t.Caches.ReplicationControllers.Get(t.Read.Namespace, name); c != nil && c.Spec.Template != nil {
		return newWorkload(c, c.Spec.Replicas, &metav1.LabelSelector{MatchLabels: c.Spec.Selector}, c.Spec.Template)
	}
	return nil
}
