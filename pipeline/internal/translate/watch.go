package translate

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-operator/headroom/observability"
	"github.com/headroom-operator/headroom/pipeline/internal/caches"
	"github.com/headroom-operator/headroom/providers/fit"
	"github.com/headroom-operator/headroom/providers/informer"
)

// poolDelay gathers the pod events that change a pool's sum, since adding it up takes every node.
const poolDelay = 200 * time.Millisecond

// Watch subscribes the stage to the caches. Call it before they run.
func (s *Stage) Watch() {
	c := s.Caches
	watchByName(s, kindPodTemplate, c.PodTemplates)
	watchByName(s, kindClaim, c.Claims)
	watchByName(s, "Deployment", c.Deployments)
	watchByName(s, "ReplicaSet", c.ReplicaSets)
	watchByName(s, "StatefulSet", c.StatefulSets)
	watchByName(s, "ReplicationController", c.ReplicationControllers)
	watchByName(s, "Job", c.Jobs)
	watch(s, c.LimitRanges, func(r *corev1.LimitRange) input { return input{kind: kindLimitRange, namespace: r.Namespace} })
	watch(s, c.ReplicaSets, func(r *appsv1.ReplicaSet) input { return input{kindReplicaSetsOf, r.Namespace, caches.OwnerOf(r)} })
	watchAny(s, kindPriorityClass, c.PriorityClasses)
	watchAny(s, kindRuntimeClass, c.RuntimeClasses)
	watchAny(s, kindVolume, c.Volumes)
	watchAny(s, kindStorageClass, c.StorageClasses)
	watch(s, c.Quotas, func(q *corev1.ResourceQuota) input {
		// Quota is applied on every pass, so only a draft that quota kept from its dry run is redone.
		if len(s.Board.Resolved.InNamespace(q.Namespace)) > 0 {
			s.Queue.Add(context.Background(), q.Namespace)
		}
		return input{kind: kindQuota, namespace: q.Namespace}
	})
}

func watch[T any](s *Stage, i *informer.Informer[T], inputOf func(*T) input) {
	i.OnChange(func(before, after *T) {
		if after == nil {
			after = before
		}
		s.changed(inputOf(after), 0)
	})
}

func watchByName[T any, PT interface {
	*T
	metav1.Object
}](s *Stage, kind string, i *informer.Informer[T]) {
	watch(s, i, func(object *T) input { return input{kind, PT(object).GetNamespace(), PT(object).GetName()} })
}

func watchAny[T any](s *Stage, kind string, i *informer.Informer[T]) {
	watch(s, i, func(*T) input { return input{kind: kind} })
}

// PodChanged is called after the ledger has taken in a change; either pod may be nil.
func (s *Stage) PodChanged(before, after *fit.Pod) {
	for _, pod := range [...]*fit.Pod{before, after} {
		if pod != nil {
			s.changed(input{kind: kindPods, namespace: pod.Shape.Namespace}, 0, pod.Shape.Labels)
		}
	}
	s.changed(input{kind: kindPool}, poolDelay)
}

// NodesChanged is called after a node, or the template of a node group, has changed.
func (s *Stage) NodesChanged() {
	s.changed(input{kind: kindNodeSizes}, 0)
	s.changed(input{kind: kindPool}, poolDelay)
}

// changed queues the namespaces of the buffers that read an input, in a new trace.
func (s *Stage) changed(in input, delay time.Duration, pods ...labels.Set) {
	namespaces := s.inputs.spoil(in, pods...)
	if len(namespaces) == 0 {
		return
	}
	ctx, span := observability.StartSpan(context.Background(), "watch "+in.kind)
	defer span.End()
	for _, namespace := range namespaces {
		s.Queue.AddAfter(ctx, namespace, delay)
	}
}
