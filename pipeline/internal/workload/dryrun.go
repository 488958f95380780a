package workload

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/pipeline/internal/admit"
	"github.com/headroom-operator/headroom/pipeline/internal/inputs"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
	"github.com/headroom-operator/headroom/pipeline/internal/trim"
)

// dryRun caches the API server's last answer. local is the same pod after local defaulting, and rest stands
// for what was trimmed from it. One of them changes whenever the template or anything that defaults it does.
type dryRun struct {
	local, answer *corev1.Pod
	rest          string
}

func (t *Tracker) askServer(ctx context.Context, w *workload, rest string, local *corev1.Pod) (*corev1.Pod, *result.Problem) {
	if t.dryRun.rest == rest && equality.Semantic.DeepEqual(t.dryRun.local, local) {
		return t.dryRun.answer.DeepCopy(), nil
	}
	template, problem := t.wholeTemplate(ctx, w)
	if problem != nil {
		return nil, problem
	}
	t.Read.Add(inputs.Quota, "")
	answer, err := admit.ByDryRun(ctx, t.Kube.CoreV1(), t.Read.Namespace, template)
	switch {
	case err == nil:
		answer = trim.Pod(answer)
		if problem := tooLarge(trim.Check(answer, nil)); problem != nil {
			return nil, problem
		}
		t.dryRun = dryRun{local: local, answer: answer, rest: rest}
		return answer.DeepCopy(), nil
	case admit.RefusedByQuota(err):
		// The LimitedByQuotas condition reports this. The server is asked again when the quota changes.
		return local, nil
	case admit.RefusedByRBAC(err):
		return nil, result.Retryf(crds.ReasonForbidden, "--admission-dry-run needs the right to create pods: grant it, or drop the flag (%v)", err)
	case apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err):
		return nil, result.Retryf(crds.ReasonPodRejected, "the API server refuses this pod: %v", err)
	default:
		return nil, result.Retryf(crds.ReasonTemporaryFailure, "the admission dry run failed, and will be tried again: %v", err)
	}
}

// wholeTemplate returns the template with all that the cache has left out, since webhooks and policies may read any field.
func (t *Tracker) wholeTemplate(ctx context.Context, w *workload) (*corev1.PodTemplateSpec, *result.Problem) {
	if !trim.IsPartial(w.template) {
		return w.template, nil
	}
	whole, err := t.listTemplate(ctx, w.kind, w.objectName)
	if err != nil {
		return nil, apiProblem(err, "list the "+w.kind+" "+w.objectName)
	}
	if whole == nil {
		return nil, result.Retryf(crds.ReasonTemporaryFailure, "the %s %s has just gone", w.kind, w.objectName)
	}
	whole.Labels = w.template.Labels
	setOwnClaims(&whole.Spec, w.claimTemplates)
	return whole, nil
}

// listTemplate returns nil if there is no such object. It lists, because Headroom has no right to get a workload.
func (t *Tracker) listTemplate(ctx context.Context, kind, name string) (*corev1.PodTemplateSpec, error) {
	namespace, named := t.Read.Namespace, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()}
	switch core, apps := t.Kube.CoreV1(), t.Kube.AppsV1(); kind {
	case "Deployment":
		list, err := apps.Deployments(namespace).List(ctx, named)
		if err != nil || len(list.Items) == 0 {
			return nil, err
		}
		return &list.Items[0].Spec.Template, nil
	case "ReplicaSet":
		list, err := apps.ReplicaSets(namespace).List(ctx, named)
		if err != nil || len(list.Items) == 0 {
			return nil, err
		}
		return &list.Items[0].Spec.Template, nil
	case "StatefulSet":
		list, err := apps.StatefulSets(namespace).List(ctx, named)
		if err != nil || len(list.Items) == 0 {
			return nil, err
		}
		return &list.Items[0].Spec.Template, nil
	case "Job":
		list, err := t.Kube.BatchV1().Jobs(namespace).List(ctx, named)
		if err != nil || len(list.Items) == 0 {
			return nil, err
		}
		return &list.Items[0].Spec.Template, nil
	case "ReplicationController":
		list, err := core.ReplicationControllers(namespace).List(ctx, named)
		if err != nil || len(list.Items) == 0 {
			return nil, err
		}
		return list.Items[0].Spec.Template, nil
	default:
		list, err := core.PodTemplates(namespace).List(ctx, named)
		if err != nil || len(list.Items) == 0 {
			return nil, err
		}
		return &list.Items[0].Template, nil
	}
}
