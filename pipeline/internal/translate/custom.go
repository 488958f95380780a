package translate

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/go-logr/logr"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
	"github.com/headroom-operator/headroom/pipeline/internal/spelling"
	"github.com/headroom-operator/headroom/providers/informer"
)

func (j *job) customWorkload(ctx context.Context, group, kind, name string) (*workload, *result.Problem) {
	id := strings.ToLower(kind) + "." + group
	j.reads(id, "")
	j.reads(id, name)
	watch, problem := j.watchKind(ctx, input{kind: id, namespace: j.key.Namespace}, group, kind)
	if problem != nil {
		return nil, problem
	}
	resource := watch.resource.GroupResource().String()
	if err := watch.objects.Err(); err != nil {
		j.custom.stop(input{kind: id, namespace: j.key.Namespace}) // The next try starts from discovery.
		return nil, j.apiProblem(err, "list and watch "+resource+", and get "+resource+"/scale")
	}
	object := watch.objects.Get(j.key.Namespace, name)
	if object == nil {
		return nil, j.notFound(crds.ReasonScalableRefNotFound, kind, name)
	}
	scale, err := j.scaleOf(ctx, watch, object)
	if err != nil {
		return nil, j.apiProblem(err, "get "+resource+"/scale")
	}
	selector, err := labels.Parse(scale.Status.Selector)
	if err != nil {
		selector = labels.Everything() // Then only pods that it owns are taken.
	}
	w := &workload{name: kind + " " + name, uid: object.UID, replicas: &scale.Spec.Replicas, selector: selector}
	return w, j.sampleTemplate(ctx, w)
}

func (j *job) scaleOf(ctx context.Context, watch *customWatch, object *metav1.ObjectMeta) (*autoscalingv1.Scale, error) {
	stored, _ := watch.scales.Load(object.Name)
	if scale, ok := stored.(*autoscalingv1.Scale); ok && scale.ResourceVersion == object.ResourceVersion {
		return scale, nil
	}
	raw, err := j.Dynamic.Resource(watch.resource).Namespace(object.Namespace).Get(ctx, object.Name, metav1.GetOptions{}, "scale")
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

// watchKind returns a watch that has synced or failed.
func (j *job) watchKind(ctx context.Context, in input, group, kind string) (*customWatch, *result.Problem) {
	watch := j.custom.get(in)
	if watch == nil {
		resource, problem := j.discover(ctx, group, kind)
		if problem != nil {
			return nil, problem
		}
		watch = j.startWatch(ctx, in, resource)
	}
	if !watch.objects.Synced() && watch.objects.Err() == nil {
		return nil, j.retry(crds.ReasonTemporaryFailure, "still reading %s", watch.resource.GroupResource())
	}
	return watch, nil
}

// startWatch returns when the watch has synced or failed, or ctx has ended.
func (j *job) startWatch(ctx context.Context, in input, resource schema.GroupVersionResource) *customWatch {
	stage := j.Stage
	objects := informer.New(resource.GroupResource().String(), j.Dynamic.Resource(resource).Namespace(in.namespace),
		func(u *unstructured.Unstructured) *metav1.ObjectMeta {
			return &metav1.ObjectMeta{Namespace: u.GetNamespace(), Name: u.GetName(), UID: u.GetUID(), ResourceVersion: u.GetResourceVersion()}
		})
	// The watch outlives this pass, and belongs to no trace.
	lifetime, stop := context.WithCancel(logr.NewContext(context.Background(), logr.FromContextOrDiscard(ctx)))
	watch := &customWatch{resource: resource, objects: objects, stop: stop}
	objects.OnChange(func(before, after *metav1.ObjectMeta) {
		if after == nil {
			after = before
			watch.scales.Delete(before.Name)
		}
		stage.changed(input{in.kind, in.namespace, after.Name}, 0)
	})
	settled := make(chan struct{})
	var first sync.Once
	objects.OnState(func() {
		later := true
		first.Do(func() { later = false; close(settled) })
		if later {
			stage.changed(in, 0)
		}
	})
	j.custom.start(lifetime, in, watch, j.Metrics)
	select {
	case <-settled:
	case <-ctx.Done():
	}
	return watch
}

// discover asks afresh every time, so a kind that is installed later is found.
func (j *job) discover(ctx context.Context, group, kind string) (schema.GroupVersionResource, *result.Problem) {
	client := discovery.ToDiscoveryInterfaceWithContext(j.Kube.Discovery())
	groups, err := client.ServerGroupsWithContext(ctx)
	if err != nil {
		return schema.GroupVersionResource{}, j.apiProblem(err, "discover API groups")
	}
	var versions []metav1.GroupVersionForDiscovery
	if i := slices.IndexFunc(groups.Groups, func(g metav1.APIGroup) bool { return g.Name == group }); i >= 0 {
		versions = append([]metav1.GroupVersionForDiscovery{groups.Groups[i].PreferredVersion}, groups.Groups[i].Versions...)
	}
	problem := j.retry(crds.ReasonKindNotFound, "the server has no kind %s in the API group %s: install it, or correct scalableRef",
		spelling.Quote(kind), spelling.Quote(group))
	for _, version := range slices.Compact(versions) {
		list, err := client.ServerResourcesForGroupVersionWithContext(ctx, version.GroupVersion)
		if apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return schema.GroupVersionResource{}, j.apiProblem(err, "discover "+version.GroupVersion)
		}
		for _, r := range list.APIResources {
			if !strings.EqualFold(r.Kind, kind) || strings.Contains(r.Name, "/") {
				continue
			}
			if r.Namespaced && slices.ContainsFunc(list.APIResources, func(sub metav1.APIResource) bool { return sub.Name == r.Name+"/scale" }) {
				j.failed = false
				return schema.GroupVersionResource{Group: group, Version: version.Version, Resource: r.Name}, nil
			}
			problem = j.retry(crds.ReasonKindNotScalable,
				"%s is not a namespaced kind with a /scale subresource: add one to its CRD, or use a podTemplateRef", r.Kind)
		}
	}
	return schema.GroupVersionResource{}, problem
}
