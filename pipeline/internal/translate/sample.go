package translate

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/pipeline/internal/caches"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
	"github.com/headroom-operator/headroom/providers/fit"
)

// maxOwnerDepth bounds the walk from a pod up to its workload, which a cycle would make endless.
const maxOwnerDepth = 4

// sample is what was learnt from a workload's live pod. It outlasts the pod, so
// that a workload scaled to zero keeps its shape.
type sample struct {
	workload types.UID
	from     *fit.Pod
	// kin is the closest that a pod has been, so that a stray never stands in while the workload has none.
	kin kinship
	// For a built-in kind, the containers that its template lacks; for a custom one, the whole pod.
	injected, injectedInit []corev1.Container
	template               *corev1.PodTemplateSpec
}

// kinship is how sure it is that a pod belongs to a workload.
type kinship int

const (
	foreign kinship = iota
	possible
	owned
)

func (j *job) kinship(pod *fit.Pod, w *workload) kinship {
	owner := pod.Owner
	for range maxOwnerDepth {
		if owner == w.uid {
			return owned
		}
		between := j.Caches.Workload(owner)
		if between == nil {
			// No owner, or one of a kind that is not watched: only the selector speaks for it.
			if w.selector.Empty() {
				return foreign
			}
			return possible
		}
		if owner = types.UID(caches.OwnerOf(between)); owner == "" {
			break
		}
	}
	return foreign
}

// newestPod returns the newest live pod among the workload's closest kin, or nil.
func (j *job) newestPod(w *workload, least kinship) *fit.Pod {
	if j.sample.workload != w.uid {
		j.sample = sample{workload: w.uid}
	}
	j.readsPods(w.selector)
	least = max(least, j.sample.kin)
	var newest *fit.Pod
	revision, kinships := labels.SelectorFromValidatedSet(w.revision), map[types.UID]kinship{}
	j.Cluster.Read(func(view fit.View) {
		for pod := range view.Pods(j.key.Namespace, w.selector) {
			kin, known := kinships[pod.Owner]
			if !known {
				kin = j.kinship(pod, w)
				kinships[pod.Owner] = kin
			}
			if kin < least || pod.Ended || pod.Terminating || !revision.Matches(pod.Shape.Labels) {
				continue
			}
			if newest == nil || cmp.Or(cmp.Compare(kin, least), cmp.Compare(pod.Created, newest.Created), cmp.Compare(pod.Name, newest.Name)) > 0 {
				newest, least, j.sample.kin = pod, kin, kin
			}
		}
	})
	return newest
}

// fetch reads a pod whole, since the cache has only its shape. It returns nil if the pod has just gone.
func (j *job) fetch(ctx context.Context, pod *fit.Pod) (*corev1.Pod, *result.Problem) {
	full, err := j.Kube.CoreV1().Pods(j.key.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, j.apiProblem(err, "get the pod "+pod.Name)
	}
	j.sample.from = pod
	return full, nil
}

// sampleInjected learns which containers admission adds to a built-in workload's pods.
func (j *job) sampleInjected(ctx context.Context, w *workload) *result.Problem {
	pod := j.newestPod(w, owned)
	if pod == nil {
		return nil
	}
	if pod.Containers == fit.ContainerNames(&w.template.Spec) {
		j.sample = sample{workload: w.uid}
		return nil
	}
	if last := j.sample.from; last != nil && last.Containers == pod.Containers && last.Shape.Requests.Equal(pod.Shape.Requests) {
		return nil
	}
	full, problem := j.fetch(ctx, pod)
	if full == nil {
		return problem
	}
	own := func(c corev1.Container) bool { return hasContainer(&w.template.Spec, c.Name) }
	j.sample.injected = slices.DeleteFunc(essentials(full.Spec.Containers), own)
	j.sample.injectedInit = slices.DeleteFunc(essentials(full.Spec.InitContainers), own)
	return nil
}

// sampleTemplate gives a custom workload the template of its newest live pod.
func (j *job) sampleTemplate(ctx context.Context, w *workload) *result.Problem {
	if pod := j.newestPod(w, possible); pod != nil && (j.sample.from == nil || j.sample.from.Shape != pod.Shape) {
		full, problem := j.fetch(ctx, pod)
		if problem != nil {
			return problem
		}
		if full != nil {
			j.sample.template = j.withoutIdentity(full)
		}
	}
	if managed := j.Caches.ManagedTemplate(j.buffer); j.sample.template == nil && managed != nil &&
		managed.Annotations[crds.AnnotationSampledFrom] == string(w.uid) {
		j.sample.template = &managed.Template
	}
	if j.sample.template == nil {
		return result.Problemf(crds.ReasonNoLivePod, "%s has no live pod to take the shape from: scale it to 1 once, or use a podTemplateRef", w.name)
	}
	w.template, w.sampled = j.sample.template, true
	return nil
}
