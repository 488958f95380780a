package workload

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
	"github.com/headroom-operator/headroom/pipeline/internal/trim"
	"github.com/headroom-operator/headroom/providers/fit"
)

// maxOwnerDepth bounds the walk from a pod up to its workload, which a cycle would make endless.
const maxOwnerDepth = 4

// sample is what was learnt from a workload's live pod. It outlasts the pod, so
// that a workload scaled to zero keeps its shape.
type sample struct {
	workload types.UID
	from     *fit.Pod
	// tooLarge is set if from is past a limit.
	tooLarge *result.Problem
	// ownership is the surest match so far, so that an unrelated pod is not sampled while the workload has none.
	ownership ownership
	// For a built-in kind, the containers that its template lacks; for a custom one, the whole pod.
	injected, injectedInit []corev1.Container
	template               *corev1.PodTemplateSpec
}

// ownership is how sure it is that a pod belongs to a workload.
type ownership int

const (
	foreign ownership = iota
	possible
	owned
)

func (t *Tracker) ownership(pod *fit.Pod, w *workload) ownership {
	owner := pod.Owner
	for range maxOwnerDepth {
		if owner == w.uid {
			return owned
		}
		between := t.Caches.Workload(owner)
		if between == nil {
			// No owner, or one of a kind that is not watched: only the selector can tell.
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

// newestPod returns the newest live pod among those that most surely belong to the workload, or nil.
func (t *Tracker) newestPod(w *workload, least ownership) *fit.Pod {
	if t.sample.workload != w.uid {
		t.sample = sample{workload: w.uid}
	}
	t.Read.AddPods(w.selector)
	least = max(least, t.sample.ownership)
	var newest *fit.Pod
	revision, byOwner := labels.SelectorFromValidatedSet(w.revision), map[types.UID]ownership{}
	t.Cluster.Read(func(view fit.View) {
		for pod := range view.Pods(t.Read.Namespace, w.selector) {
			level, known := byOwner[pod.Owner]
			if !known {
				level = t.ownership(pod, w)
				byOwner[pod.Owner] = level
			}
			if level < least || pod.Ended || pod.Terminating || !revision.Matches(pod.Shape.Labels) {
				continue
			}
			if newest == nil || cmp.Or(cmp.Compare(level, least), cmp.Compare(pod.Created, newest.Created), cmp.Compare(pod.Name, newest.Name)) > 0 {
				newest, least, t.sample.ownership = pod, level, level
			}
		}
	})
	return newest
}

// fetch reads a pod and trims it, since the cache has only its shape. It returns nil if the pod has just gone.
func (t *Tracker) fetch(ctx context.Context, pod *fit.Pod) (*corev1.Pod, *result.Problem) {
	full, err := t.Kube.CoreV1().Pods(t.Read.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, apiProblem(err, "get the pod "+pod.Name)
	}
	full = trim.Pod(full)
	if t.sample.from, t.sample.tooLarge = pod, tooLarge(trim.Check(full, nil)); t.sample.tooLarge != nil {
		return nil, t.sample.tooLarge
	}
	return full, nil
}

// sampleInjected learns which containers admission adds to a built-in workload's pods.
func (t *Tracker) sampleInjected(ctx context.Context, w *workload) *result.Problem {
	pod := t.newestPod(w, owned)
	if pod == nil {
		return nil
	}
	if pod.Containers == fit.ContainerNames(&w.template.Spec) {
		t.sample = sample{workload: w.uid}
		return nil
	}
	if last := t.sample.from; last != nil && last.Containers == pod.Containers && last.Shape.Requests.Equal(pod.Shape.Requests) && (t.sample.tooLarge == nil || last.UID == pod.UID) {
		return t.sample.tooLarge
	}
	full, problem := t.fetch(ctx, pod)
	if full == nil {
		return problem
	}
	own := func(c corev1.Container) bool { return hasContainer(&w.template.Spec, c.Name) }
	t.sample.injected = slices.DeleteFunc(essentials(full.Spec.Containers), own)
	t.sample.injectedInit = slices.DeleteFunc(essentials(full.Spec.InitContainers), own)
	return nil
}

// sampleTemplate gives a custom workload the template of its newest live pod.
func (t *Tracker) sampleTemplate(ctx context.Context, buffer *crds.CapacityBuffer, w *workload) *result.Problem {
	if pod := t.newestPod(w, possible); pod != nil && (t.sample.from == nil || t.sample.from.Shape != pod.Shape ||
		t.sample.tooLarge != nil && t.sample.from.UID != pod.UID) {
		full, problem := t.fetch(ctx, pod)
		if problem != nil {
			return problem
		}
		if full != nil {
			t.sample.template = t.withoutIdentity(full)
		}
	}
	if t.sample.tooLarge != nil {
		return t.sample.tooLarge
	}
	if managed := t.Caches.ManagedTemplate(buffer); t.sample.template == nil && managed != nil &&
		managed.Annotations[crds.AnnotationSampledFrom] == string(w.uid) {
		t.sample.template = &managed.Template
	}
	if t.sample.template == nil {
		return result.Problemf(crds.ReasonNoLivePod, "%s has no live pod to take the shape from: scale it to 1 once, or use a podTemplateRef", w.name)
	}
	w.template, w.sampled = t.sample.template, true
	return nil
}
