package workload

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/go-logr/logr"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/pipeline/internal/inputs"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
	"github.com/headroom-operator/headroom/pipeline/internal/spelling"
	"github.com/headroom-operator/headroom/providers/informer"
)

// customWatch watches a custom kind in one namespace, for as long as a buffer there refers to it.
type customWatch struct {
	key      inputs.Key
	resource schema.GroupVersionResource
	objects  *informer.Informer[metav1.ObjectMeta]
	cancel   context.CancelFunc
	// scales holds the last *autoscalingv1.Scale by object name, good while its resource version is the object's.
	scales sync.Map
}

func (t *Tracker) customWorkload(ctx context.Context, buffer *crds.CapacityBuffer, ref crds.ScalableRef) (*workload, *result.Problem) {
	id := strings.ToLower(ref.Kind) + "." + ref.APIGroup
	t.Read.Add(id, "")
	t.Read.Add(id, ref.Name)
	watch := t.watches.Get(result.Key{Namespace: t.Read.Namespace, Name: id})
	if watch == nil {
		resource, problem := t.discover(ctx, ref.APIGroup, ref.Kind)
		if problem != nil {
			return nil, problem
		}
		watch = t.startWatch(ctx, inputs.Key{Kind: id, Namespace: t.Read.Namespace}, resource)
	}
	resource := watch.resource.GroupResource().String()
	if err := watch.objects.Err(); err != nil {
		t.stopWatch(watch) // The next try starts from discovery.
		return nil, apiProblem(err, "list and watch "+resource+", and get "+resource+"/scale")
	}
	if !watch.objects.Synced() {
		return nil, result.Retryf(crds.ReasonTemporaryFailure, "still reading %s", resource)
	}
	object := watch.objects.Get(t.Read.Namespace, ref.Name)
	if object == nil {
		return nil, t.notFound(crds.ReasonScalableRefNotFound, ref.Kind, ref.Name)
	}
	scale, err := t.scaleOf(ctx, watch, object)
	if err != nil {
		return nil, apiProblem(err, "get "+resource+"/scale")
	}
	if problem := checkSelector(len(scale.Status.Selector)); problem != nil {
		return nil, problem
	}
	selector, err := labels.Parse(scale.Status.Selector)
	if err != nil {
		selector = labels.Everything() // Then only pods that it owns are taken.
	}
	w := &workload{name: ref.Kind + " " + ref.Name, uid: object.UID, replicas: &scale.Spec.Replicas, selector: selector}
	return w, t.sampleTemplate(ctx, buffer, w)
}

func (t *Tracker) scaleOf(ctx context.Context, watch *customWatch, object *metav1.ObjectMeta) (*autoscalingv1.Scale, error) {
	stored, _ := watch.scales.Load(object.Name)
	if scale, ok := stored.(*autoscalingv1.Scale); ok && scale.ResourceVersion == object.ResourceVersion {
		return scale, nil
	}
	raw, err := t.Dynamic.Resource(watch.resource).Namespace(object.Namespace).Get(ctx, object.Name, metav1.GetOptions{}, "scale")
	if err != nil {
		return nil, err
	}
	scale := &autoscalingv1.Scale{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(raw.Object, scale); err != nil {
		return nil, err
	}
	watch.scales.Store(object.Name, scale)
	return scale, nil
}

// startWatch returns when the watch has synced or failed, or ctx has ended.
func (r *Reader) startWatch(ctx context.Context, key inputs.Key, resource schema.GroupVersionResource) *customWatch {
	objects := informer.New(resource.GroupResource().String(), r.Dynamic.Resource(resource).Namespace(key.Namespace),
		func(u *unstructured.Unstructured) *metav1.ObjectMeta {
			return &metav1.ObjectMeta{Namespace: u.GetNamespace(), Name: u.GetName(), UID: u.GetUID(), ResourceVersion: u.GetResourceVersion()}
		})
	// The watch outlives this pass, and belongs to no trace.
	lifetime, cancel := context.WithCancel(logr.NewContext(context.Background(), logr.FromContextOrDiscard(ctx)))
	watch := &customWatch{key: key, resource: resource, objects: objects, cancel: cancel}
	objects.OnChange(func(before, after *metav1.ObjectMeta) {
		if after == nil {
			watch.scales.Delete(before.Name)
		}
		r.Inputs.Changed(inputs.Key{Kind: key.Kind, Namespace: key.Namespace, Name: cmp.Or(after, before).Name}, 0, nil)
	})
	// The first change of state ends the wait below. Later ones queue the buffers again.
	waiting, endWait := context.WithCancel(ctx)
	objects.OnState(func() {
		if waiting.Err() != nil {
			r.Inputs.Changed(key, 0, nil)
		}
		endWait()
	})
	r.watches.Set(result.Key{Namespace: key.Namespace, Name: key.Kind}, watch)
	r.running.Go(func() { objects.Run(lifetime, r.Metrics) })
	<-waiting.Done()
	return watch
}

func (r *Reader) stopWatch(watch *customWatch) {
	watch.cancel()
	r.watches.Set(result.Key{Namespace: watch.key.Namespace, Name: watch.key.Kind}, nil)
}

// StopUnusedWatches ends the watches that no buffer of the namespace needs. Call it after its trackers have run.
func (r *Reader) StopUnusedWatches(namespace string) {
	for _, watch := range r.watches.InNamespace(namespace) {
		if !r.Inputs.Has(watch.key) {
			r.stopWatch(watch)
		}
	}
}

// Stop ends all watches, and waits for them.
func (r *Reader) Stop() {
	for _, watch := range r.watches.All() {
		r.stopWatch(watch)
	}
	r.running.Wait()
}

// discover asks afresh every time, so a kind that is installed later is found.
func (r *Reader) discover(ctx context.Context, group, kind string) (schema.GroupVersionResource, *result.Problem) {
	problem := result.Retryf(crds.ReasonKindNotFound, "the server has no kind %s in the API group %s: install it, or correct scalableRef",
		spelling.Quote(kind), spelling.Quote(group))
	for resources, err := range informer.Discover(ctx, discovery.ToDiscoveryInterfaceWithContext(r.Kube.Discovery()), group, "") {
		if err != nil {
			return schema.GroupVersionResource{}, apiProblem(err, "discover the API group "+spelling.Quote(group))
		}
		for _, found := range resources {
			if !strings.EqualFold(found.Kind, kind) || strings.Contains(found.Name, "/") {
				continue
			}
			if found.Namespaced && slices.ContainsFunc(resources, func(sub metav1.APIResource) bool { return sub.Name == found.Name+"/scale" }) {
				return schema.GroupVersionResource{Group: group, Version: found.Version, Resource: found.Name}, nil
			}
			problem = result.Retryf(crds.ReasonKindNotScalable,
				"%s is not a namespaced kind with a /scale subresource: add one to its CRD, or use a podTemplateRef", found.Kind)
		}
	}
	return schema.GroupVersionResource{}, problem
}
