package pipeline

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	resourceapi "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/utils/ptr"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/pipeline/internal/admit"
	"github.com/headroom-operator/headroom/pipeline/internal/caches"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
	"github.com/headroom-operator/headroom/pipeline/internal/trim"
	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/fit"
	"github.com/headroom-operator/headroom/providers/informer"
)

// maxPretendedPods bounds the pods that one call of Pretend may add.
const maxPretendedPods = 20_000

// whatIf is one call of Pretend.
type whatIf struct {
	*Pipeline
	now metav1.Time
	// later runs once all objects are in, since a pod's defaults may come after it in a file.
	later []func() error
	pods  int
}

// Pretend freezes the caches, which a report must have seen filled, and has later reports
// plan as if the objects had been applied. It returns how many pods they add.
// Call it once. The objects must have the API server's defaults, and are changed.
func (v *Preview) Pretend(objects []metav1.Object) (pods int, err error) {
	if len(v.p.caches.StorageClasses.All())+len(v.p.caches.Volumes.All()) > 0 || slices.ContainsFunc(objects, isStorageClass) {
		v.p.actuate.CSI.Fill() // The objects may have volumes, and no cache can start later.
	}
	defer v.p.actuate.CSI.Changed()
	v.Freeze() // Or an event could put the real object back.
	w := &whatIf{Pipeline: v.p, now: metav1.NewTime(v.p.env.Clock.Now())}
	for _, object := range objects {
		if err := w.apply(object); err != nil {
			return 0, fmt.Errorf("%s: %w", object.GetName(), err)
		}
	}
	for _, step := range w.later {
		if err := step(); err != nil {
			return 0, err
		}
	}
	w.forgetValidated() // No handler has seen any of this.
	return w.pods, nil
}

// PretendGroups has later reports plan as if the node groups among the manifests had been applied. Call it once.
func (v *Preview) PretendGroups(ctx context.Context, manifests []providers.Manifest) (providers.Pretended, error) {
	all := providers.Pretended{Unread: manifests}
	for _, provider := range v.pretenders() {
		provider.Freeze()
		own, err := provider.Pretend(ctx, all.Unread)
		if err != nil {
			return providers.Pretended{}, err
		}
		all.Groups, all.Notes, all.Unread = append(all.Groups, own.Groups...), append(all.Notes, own.Notes...), own.Unread
	}
	return all, nil
}

// forgetValidated has the next report work every buffer out afresh.
func (p *Pipeline) forgetValidated() {
	for _, known := range p.results.Validated.All() {
		p.results.Validated.Set(result.KeyOf(known.Buffer), nil)
	}
}

func isStorageClass(object metav1.Object) bool {
	_, is := object.(*storagev1.StorageClass)
	return is
}

func (w *whatIf) apply(object metav1.Object) error {
	c := w.caches
	object.SetUID(uuid.NewUUID())
	object.SetCreationTimestamp(w.now)
	switch o := object.(type) {
	case *crds.CapacityBuffer:
		return put(c.Buffers, o, func(live *crds.CapacityBuffer) { o.Status, o.Generation = live.Status, live.Generation })
	case *corev1.PodTemplate:
		w.trim(&o.Template)
		return put(c.PodTemplates, o, nil)
	case *appsv1.Deployment:
		return putWorkload(w, c.Deployments, o, &o.Spec.Template, func(o *appsv1.Deployment) **int32 { return &o.Spec.Replicas })
	case *appsv1.ReplicaSet:
		return putWorkload(w, c.ReplicaSets, o, &o.Spec.Template, func(o *appsv1.ReplicaSet) **int32 { return &o.Spec.Replicas })
	case *appsv1.StatefulSet:
		return putWorkload(w, c.StatefulSets, o, &o.Spec.Template, func(o *appsv1.StatefulSet) **int32 { return &o.Spec.Replicas })
	case *corev1.ReplicationController:
		return putWorkload(w, c.ReplicationControllers, o, o.Spec.Template, func(o *corev1.ReplicationController) **int32 { return &o.Spec.Replicas })
	case *batchv1.Job:
		w.trim(&o.Spec.Template)
		if c.Jobs.Get(o.Namespace, o.Name) == nil && !ptr.Deref(o.Spec.Suspend, false) {
			atOnce := ptr.Deref(o.Spec.Parallelism, 1)
			w.addPods(o, &o.Spec.Template, min(atOnce, ptr.Deref(o.Spec.Completions, atOnce)))
		}
		return put(c.Jobs, o, nil)
	case *corev1.Pod:
		if c.Pods.Get(o.Namespace, o.Name) == nil {
			w.addPods(o, &corev1.PodTemplateSpec{ObjectMeta: o.ObjectMeta, Spec: o.Spec}, 1)
		}
		return nil
	case *appsv1.DaemonSet:
		w.later = append(w.later, func() error { w.actuate.Cluster.SetDaemon(o.UID, admit.DaemonShape(c, o)); return nil })
		return put(c.DaemonSets, o, nil)
	case *corev1.Namespace:
		w.actuate.Cluster.SetNamespace(o.Name, o.Labels)
		return put(c.Namespaces, o, nil)
	case *corev1.LimitRange:
		return put(c.LimitRanges, o, nil)
	case *corev1.ResourceQuota:
		return put(c.Quotas, o, func(live *corev1.ResourceQuota) { o.Status.Used = live.Status.Used })
	case *corev1.PersistentVolumeClaim:
		return put(c.Claims, o, func(live *corev1.PersistentVolumeClaim) { *o = *live }) // Its binding cannot change.
	case *schedulingv1.PriorityClass:
		return put(c.PriorityClasses, o, nil)
	case *nodev1.RuntimeClass:
		return put(c.RuntimeClasses, o, nil)
	case *storagev1.StorageClass:
		return put(c.StorageClasses, o, nil)
	case *resourceapi.DeviceClass:
		w.actuate.Cluster.SetDeviceClass(types.NamespacedName{Name: o.Name}, o)
		return nil
	case *resourceapi.ResourceClaim:
		if c.Devices.Claims.Get(o.Namespace, o.Name) == nil { // Its spec cannot change.
			w.actuate.Cluster.SetResourceClaim(types.NamespacedName{Namespace: o.Namespace, Name: o.Name}, o)
		}
		return nil
	case *resourceapi.ResourceClaimTemplate:
		w.actuate.Cluster.SetResourceClaimTemplate(types.NamespacedName{Namespace: o.Namespace, Name: o.Name}, o)
		return put(c.Devices.Templates.Informer, o, nil)
	default:
		return fmt.Errorf("a %T has no part in a plan", object)
	}
}

// trim does to a template what a cache would, so that it is not done again for each buffer. A dry run needs the whole.
func (w *whatIf) trim(template *corev1.PodTemplateSpec) {
	if template != nil && !w.translate.AdmissionDryRun {
		*template = *trim.Template(template)
	}
}

// put stores the object under the identity of the live one, if there is one; keep takes over more of that.
func put[T any, PT caches.Object[T]](cache *informer.Informer[T], object PT, keep func(live PT)) error {
	if live := PT(cache.Get(object.GetNamespace(), object.GetName())); live != nil {
		object.SetUID(live.GetUID())
		object.SetCreationTimestamp(live.GetCreationTimestamp())
		if keep != nil {
			keep(live)
		}
	}
	return cache.Pretend(object)
}

// putWorkload adds the pods that the workload grows by. As with kubectl apply, unset replicas stay as they are.
func putWorkload[T any, PT caches.Object[T]](w *whatIf, cache *informer.Informer[T], object PT, template *corev1.PodTemplateSpec, replicas func(PT) **int32) error {
	var had int32
	w.trim(template)
	err := put(cache, object, func(live PT) {
		if had = ptr.Deref(*replicas(live), 1); *replicas(object) == nil {
			*replicas(object) = &had
		}
	})
	w.addPods(object, template, ptr.Deref(*replicas(object), 1)-had)
	return err
}

// addPods adds pods that wait for room. The ledger alone gets them, not the cache.
func (w *whatIf) addPods(owner metav1.Object, template *corev1.PodTemplateSpec, count int32) {
	if count <= 0 {
		return
	}
	w.later = append(w.later, func() error {
		if w.pods += int(count); w.pods > maxPretendedPods {
			return fmt.Errorf("%s: the manifests add more than %d pods, which is the limit", owner.GetName(), maxPretendedPods)
		}
		trimmed, err := trim.Checked(template, w.caches.LimitRangesIn(owner.GetNamespace()))
		if err != nil {
			return fmt.Errorf("%s: %w: make it smaller, or leave it out", owner.GetName(), err)
		}
		pod, err := admit.Locally(w.caches, owner.GetNamespace(), trimmed)
		if err != nil {
			return fmt.Errorf("the pods of %s would be refused: %w", owner.GetName(), err)
		}
		pod.CreationTimestamp = w.now
		pod.Status.Conditions = []corev1.PodCondition{{
			Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, LastTransitionTime: w.now,
		}}
		for i := range int(count) {
			pod.Name, pod.UID = owner.GetName()+"-"+strconv.Itoa(i), uuid.NewUUID()
			w.actuate.Cluster.ReplacePod("", fit.NewPod(pod, w.env.Namespace))
		}
		return nil
	})
}
