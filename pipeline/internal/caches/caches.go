// Package caches holds the shared informers that feed the pipeline, and their indexes.
package caches

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/observability"
	"github.com/headroom-operator/headroom/providers/fit"
	"github.com/headroom-operator/headroom/providers/informer"
)

// Caches is everything that the pipeline watches all the time.
type Caches struct {
	Buffers                *informer.Informer[crds.CapacityBuffer]
	Pods                   *informer.Informer[fit.Pod]
	Nodes                  *informer.Informer[corev1.Node]
	Namespaces             *informer.Informer[corev1.Namespace]
	PodTemplates           *informer.Informer[corev1.PodTemplate]
	Deployments            *informer.Informer[appsv1.Deployment]
	ReplicaSets            *informer.Informer[appsv1.ReplicaSet]
	StatefulSets           *informer.Informer[appsv1.StatefulSet]
	DaemonSets             *informer.Informer[appsv1.DaemonSet]
	ReplicationControllers *informer.Informer[corev1.ReplicationController]
	Jobs                   *informer.Informer[batchv1.Job]
	LimitRanges            *informer.Informer[corev1.LimitRange]
	Quotas                 *informer.Informer[corev1.ResourceQuota]
	PriorityClasses        *informer.Informer[schedulingv1.PriorityClass]
	RuntimeClasses         *informer.Informer[nodev1.RuntimeClass]
	Claims                 *informer.Informer[corev1.PersistentVolumeClaim]
	Volumes                *informer.Informer[corev1.PersistentVolume]
	StorageClasses         *informer.Informer[storagev1.StorageClass]
	Devices                *Devices

	CSI

	// BufferAnnotations returns those of a buffer's annotations that are read. Set it before Run.
	BufferAnnotations func(map[string]string) map[string]string

	// Look-ups by namespace.
	LimitRangesIn func(string) []*corev1.LimitRange
	QuotasIn      func(string) []*corev1.ResourceQuota
	// Look-ups by the UID of the controlling owner.
	ReplicaSetsOf func(string) []*appsv1.ReplicaSet

	templatesOf func(string) []*corev1.PodTemplate
	owners      []func(string) metav1.Object
	all         []runner
	optional    []func(context.Context, *observability.Metrics)
	onOptional  []func()
	// staleness has the Stale of every cache, optional or not.
	staleness []func() error
}

type runner interface {
	Name() string
	Run(context.Context, *observability.Metrics)
	Synced() bool
	WaitForSync(context.Context) bool
	Err() error
	Stale() error
	OnState(func())
}

// New returns caches that have not started.
func New(kube kubernetes.Interface, buffers *crds.Client, ownNamespace string) *Caches {
	core, apps := kube.CoreV1(), kube.AppsV1()
	c := &Caches{BufferAnnotations: maps.Clone[map[string]string]}
	c.Buffers = add(c, informer.New("capacitybuffers.autoscaling.x-k8s.io", buffers.Buffers(""), c.slimBuffer))
	c.Pods = add(c, informer.New("pods", core.Pods(""), func(p *corev1.Pod) *fit.Pod { return fit.NewPod(p, ownNamespace) }))
	c.Nodes = add(c, informer.New("nodes", core.Nodes(), slimNode))
	c.Namespaces = add(c, informer.New("namespaces", core.Namespaces(), withoutAnnotations[*corev1.Namespace]))
	c.PodTemplates = add(c, informer.New("podtemplates", core.PodTemplates(""), slimPodTemplate))
	c.Deployments = add(c, informer.New("deployments.apps", apps.Deployments(""), slimDeployment))
	c.ReplicaSets = add(c, informer.New("replicasets.apps", apps.ReplicaSets(""), slimReplicaSet))
	c.StatefulSets = add(c, informer.New("statefulsets.apps", apps.StatefulSets(""), slimStatefulSet))
	c.DaemonSets = add(c, informer.New("daemonsets.apps", apps.DaemonSets(""), slimDaemonSet))
	c.ReplicationControllers = add(c, informer.New("replicationcontrollers", core.ReplicationControllers(""), slimReplicationController))
	c.Jobs = add(c, informer.New("jobs.batch", kube.BatchV1().Jobs(""), slimJob))
	c.LimitRanges = add(c, informer.New("limitranges", core.LimitRanges(""), withoutAnnotations[*corev1.LimitRange]))
	c.Quotas = add(c, informer.New("resourcequotas", core.ResourceQuotas(""), withoutAnnotations[*corev1.ResourceQuota]))
	c.PriorityClasses = add(c, informer.New("priorityclasses.scheduling.k8s.io", kube.SchedulingV1().PriorityClasses(), slimMeta[*schedulingv1.PriorityClass]))
	c.RuntimeClasses = add(c, informer.New("runtimeclasses.node.k8s.io", kube.NodeV1().RuntimeClasses(), slimMeta[*nodev1.RuntimeClass]))
	c.Claims = add(c, informer.New("persistentvolumeclaims", core.PersistentVolumeClaims(""), slimClaim))
	c.Volumes = add(c, informer.New("persistentvolumes", core.PersistentVolumes(), slimMeta[*corev1.PersistentVolume]))
	c.StorageClasses = add(c, informer.New("storageclasses.storage.k8s.io", kube.StorageV1().StorageClasses(), slimMeta[*storagev1.StorageClass]))
	c.Devices = newDevices(c, kube.ResourceV1())

	c.addCSI(kube.StorageV1())

	c.LimitRangesIn = c.LimitRanges.Index("namespace", (*corev1.LimitRange).GetNamespace)
	c.QuotasIn = c.Quotas.Index("namespace", (*corev1.ResourceQuota).GetNamespace)
	c.ReplicaSetsOf = c.ReplicaSets.Index("owner", OwnerOf[*appsv1.ReplicaSet])
	c.templatesOf = c.PodTemplates.Index("owner", OwnerOf[*corev1.PodTemplate])
	c.owners = []func(string) metav1.Object{
		byUID(c.ReplicaSets), byUID(c.Deployments), byUID(c.StatefulSets), byUID(c.Jobs), byUID(c.ReplicationControllers), byUID(c.DaemonSets),
	}
	return c
}

func add[I runner](c *Caches, i I) I {
	c.all, c.staleness = append(c.all, i), append(c.staleness, i.Stale)
	return i
}

// OwnerOf returns the UID of an object's controller, or "".
func OwnerOf[T metav1.Object](object T) string {
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
		return string(owner.UID)
	}
	return ""
}

// Object is a pointer to an API type.
type Object[T any] interface {
	*T
	metav1.Object
}

func byUID[T any, PT Object[T]](i *informer.Informer[T]) func(string) metav1.Object {
	lookup := i.Index("uid", func(object *T) string { return string(PT(object).GetUID()) })
	return func(uid string) metav1.Object {
		if found := lookup(uid); len(found) > 0 {
			return PT(found[0])
		}
		return nil
	}
}

// Workload returns the built-in workload with that UID, or nil.
func (c *Caches) Workload(uid types.UID) metav1.Object {
	for _, lookup := range c.owners {
		if object := lookup(string(uid)); object != nil {
			return object
		}
	}
	return nil
}

// ManagedTemplate returns the PodTemplate that the buffer owns, or nil. One that
// the spec refers to is the user's, whoever owns it.
func (c *Caches) ManagedTemplate(buffer *crds.CapacityBuffer) *corev1.PodTemplate {
	var found *corev1.PodTemplate
	for _, template := range c.templatesOf(string(buffer.UID)) {
		ref := buffer.Spec.PodTemplateRef
		if template.Namespace != buffer.Namespace || ref != nil && ref.Name == template.Name {
			continue
		}
		if found == nil || cmp.Less(template.Name, found.Name) {
			found = template
		}
	}
	return found
}

// Run keeps the caches until ctx ends.
func (c *Caches) Run(ctx context.Context, metrics *observability.Metrics) {
	var wg sync.WaitGroup
	for _, i := range c.all {
		wg.Go(func() { i.Run(ctx, metrics) })
	}
	for _, run := range c.optional {
		wg.Go(func() { run(ctx, metrics) })
	}
	wg.Wait()
}

// WaitForSync blocks until all caches are filled or ctx ends, and reports which.
func (c *Caches) WaitForSync(ctx context.Context) bool {
	return !slices.ContainsFunc(c.all, func(i runner) bool { return !i.WaitForSync(ctx) })
}

// ErrFilling says that a cache is not filled yet, with nothing known to stop it.
var ErrFilling = errors.New("still being read")

// Err says which caches are not filled yet or not being kept up, and why.
func (c *Caches) Err() error {
	var failures []error
	var filling error
	for _, i := range c.all {
		if err := i.Err(); err != nil {
			failures = append(failures, err)
		} else if !i.Synced() {
			filling = fmt.Errorf("%s are %w", i.Name(), ErrFilling)
		}
	}
	return cmp.Or(errors.Join(failures...), filling)
}

// OnStale has notify called whenever a cache, optional or not, may have become stale or current. Call it before Run.
func (c *Caches) OnStale(notify func()) {
	c.OnOptional(notify)
	for _, i := range c.all {
		i.OnState(notify)
	}
}

// Stale names a cache that may have missed changes, among those that every plan rests on. The others matter
// only to the buffers that read them.
func (c *Caches) Stale() error {
	return cmp.Or(c.Pods.Stale(), c.Nodes.Stale(), c.Buffers.Stale(), c.Namespaces.Stale(), c.DaemonSets.Stale(), c.Quotas.Stale())
}

// AnyStale reports whether any cache at all may have missed changes.
func (c *Caches) AnyStale() bool {
	return slices.ContainsFunc(c.staleness, func(stale func() error) bool { return stale() != nil })
}
