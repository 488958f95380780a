package soak

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
	"github.com/headroom-operator/headroom/e2e/lab/sim"
)

const (
	drainedPool     = "drained"
	figureEvictions = "pods evicted"
	// Each of these pods is alone on a node during a burst. No budget lets the guarded one be evicted.
	burstApp, smallApp, guardedApp = "burst", "small", "guarded"
)

// A drainer drives the one pool whose group has opted in to consolidation. Its bursts leave small pods on bought nodes.
type drainer struct {
	*pool
}

func (d drainer) deploy(ctx context.Context) error {
	for app, cpu := range map[string]string{burstApp: "3", smallApp: "100m", guardedApp: "100m"} {
		labels, spec := map[string]string{"app": app}, d.template().Spec
		spec.Containers[0].Resources.Requests = lab.Resources("cpu=" + cpu)
		spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{
			Weight: 100, PodAffinityTerm: corev1.PodAffinityTerm{TopologyKey: corev1.LabelHostname, LabelSelector: metav1.SetAsLabelSelector(labels)},
		}}}}
		if _, err := d.Kube.AppsV1().Deployments(d.name).Create(ctx, &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: app}, Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(0)), Selector: metav1.SetAsLabelSelector(labels), Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: spec},
		}}, metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	budget, err := lab.ParseManifests(fmt.Appendf(nil,
		"{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {namespace: %s, name: %s}, spec: {maxUnavailable: 0, selector: {matchLabels: {app: %[2]s}}}}", d.name, guardedApp))
	if err != nil {
		return err
	}
	return d.Apply(ctx, budget...)
}

// consolidate plays a burst. Some are followed by the next at once, which so meets their drains.
func (p *pool) consolidate(ctx context.Context, pass int) {
	d := drainer{p}
	d.wishFor(ctx, 0, wish{crds.StrategyActiveCapacity, 2})
	d.run(ctx, guardedApp, 1)
	nodes := 3 + d.random.IntN(3)
	d.run(ctx, smallApp, 0)
	d.run(ctx, burstApp, nodes)
	d.run(ctx, smallApp, nodes)
	d.run(ctx, burstApp, 0)
	if pass == 0 {
		close(d.drainsAreDue)
		d.awaitSignal(ctx, d.newRights)
	}
	if pass == 0 || d.random.IntN(3) > 0 {
		d.await(ctx, "the pool must be consolidated onto the guarded pod's node", d.onOneNode)
		d.await(ctx, "the buffer must be whole after a consolidation", d.says(metav1.ConditionTrue, ""))
		d.run(ctx, smallApp, nodes)
	}
}

func (d drainer) undeploy(ctx context.Context) {
	d.run(ctx, smallApp, 0)
	d.run(ctx, guardedApp, 0)
}

// run scales an app, and waits until exactly its pods run.
func (d drainer) run(ctx context.Context, app string, replicas int) {
	d.await(ctx, fmt.Sprintf("%d pods of %s must run", replicas, app), func(ctx context.Context) error {
		_, err := d.Kube.AppsV1().Deployments(d.name).Patch(ctx, app, types.MergePatchType, fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, replicas), metav1.PatchOptions{})
		if err != nil {
			return err
		}
		pods, err := d.Kube.CoreV1().Pods(d.name).List(ctx, metav1.ListOptions{LabelSelector: "app=" + app})
		if err == nil && (len(pods.Items) != replicas || slices.ContainsFunc(pods.Items, func(p corev1.Pod) bool { return p.Status.Phase != corev1.PodRunning })) {
			return fmt.Errorf("there are %d, or some do not run", len(pods.Items))
		}
		return err
	})
}

func (d drainer) onOneNode(ctx context.Context) error {
	object, err := d.groups[0].Get(ctx)
	if err == nil && sim.ReplicasOf(object) != 1 {
		return fmt.Errorf("it has %d replicas, and the state %s", sim.ReplicasOf(object), object.GetAnnotations()[crds.AnnotationState])
	}
	return err
}

// countEvictions reads the audit log, where even a request that the server refused shows what the operator meant to do.
func (s *storm) countEvictions() {
	requests, err := s.OperatorRequests(time.Time{})
	if err != nil {
		s.violated("read the audit log: %w", err)
	}
	s.judgeEvictions(requests)
}

func (s *storm) judgeEvictions(requests []lab.Request) {
	evicted := map[string]bool{}
	for _, r := range requests {
		switch name := r.Object.Name; {
		case r.Object.Subresource != "eviction":
		case r.Object.Namespace != drainedPool || !strings.HasPrefix(name, smallApp):
			s.violated("the operator tried to evict %s/%s", r.Object.Namespace, name)
		case r.Response.Code < 300:
			evicted[name] = true
		}
	}
	s.count(figureEvictions, len(evicted))
}
