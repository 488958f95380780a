package translate

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/pipeline/internal/admit"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
)

// dryRun is the API server's last answer. local is the question after local
// defaulting, which differs whenever the template or anything that defaults it does.
type dryRun struct{ local, answer *corev1.Pod }

// admitted returns the workload's next pod as the scheduler will get it.
func (j *job) admitted(ctx context.Context, w *workload) (*corev1.Pod, *result.Problem) {
	if w.sampled {
		return admit.NewPod(j.key.Namespace, w.template), nil
	}
	j.reads(kindLimitRange, "")
	j.readsAny(kindPriorityClass)
	j.readsAny(kindRuntimeClass)
	pod, err := admit.Locally(j.Caches, j.key.Namespace, w.template)
	if j.AdmissionDryRun {
		var problem *result.Problem
		if pod, problem = j.askServer(ctx, w.template, pod); problem != nil {
			return nil, problem
		}
	} else if err != nil {
		return nil, result.Problemf(crds.ReasonPodRejected, "the API server would refuse this pod: %v", err)
	}
	if w.selector == nil {
		return pod, nil
	}
	return pod, j.addInjected(ctx, w, pod)
}

func (j *job) askServer(ctx context.Context, template *corev1.PodTemplateSpec, local *corev1.Pod) (*corev1.Pod, *result.Problem) {
	if equality.Semantic.DeepEqual(j.dryRun.local, local) {
		return j.dryRun.answer.DeepCopy(), nil
	}
	j.reads(kindQuota, "")
	answer, err := admit.ByDryRun(ctx, j.Kube.CoreV1(), j.key.Namespace, template)
	switch {
	case err == nil:
		j.dryRun = dryRun{local: local, answer: answer}
		return answer.DeepCopy(), nil
	case admit.RefusedByQuota(err):
		// That is for LimitedByQuotas to say. The server is asked again when the quota changes.
		return local, nil
	case admit.RefusedByRBAC(err):
		return nil, j.retry(crds.ReasonForbidden, "--admission-dry-run needs the right to create pods: grant it, or drop the flag (%v)", err)
	case apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err):
		return nil, j.retry(crds.ReasonPodRejected, "the API server refuses this pod: %v", err)
	default:
		return nil, j.retry(crds.ReasonTemporaryFailure, "the admission dry run failed, and will be tried again: %v", err)
	}
}

// addInjected adds the containers that the workload's live pods have and its template has not.
func (j *job) addInjected(ctx context.Context, w *workload, pod *corev1.Pod) *result.Problem {
	if problem := j.sampleInjected(ctx, w); problem != nil {
		return problem
	}
	missing := func(injected []corev1.Container) []corev1.Container {
		return slices.DeleteFunc(slices.Clone(injected), func(c corev1.Container) bool { return hasContainer(&pod.Spec, c.Name) })
	}
	// Sidecars are injected ahead of init containers, which then run beside them.
	pod.Spec.InitContainers = append(missing(j.sample.injectedInit), pod.Spec.InitContainers...)
	pod.Spec.Containers = append(pod.Spec.Containers, missing(j.sample.injected)...)
	return nil
}

func hasContainer(spec *corev1.PodSpec, name string) bool {
	return slices.ContainsFunc(admit.Containers(spec), func(c *corev1.Container) bool { return c.Name == name })
}
