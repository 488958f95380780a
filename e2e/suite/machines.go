package suite

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
	"github.com/headroom-operator/headroom/e2e/lab/sim"
)

// Apart returns a fixture with its own namespace and pool, under the same operator.
func (f *Fixture) Apart() *Fixture {
	f.T.Helper()
	apart := newFixture(f.T, f.Lab)
	if !f.exclusive { // An exclusive test may replace its operator.
		apart.Operator = f.Operator
	}
	return apart
}

// Alongside runs a subtest in a pool of its own, in parallel with the test's
// other such subtests, once the test's function has returned.
func (f *Fixture) Alongside(name string, test func(*Fixture)) {
	f.T.Run(name, func(t *testing.T) {
		t.Parallel()
		part := newFixture(t, f.Lab)
		test(part)
	})
}

// OutwaitGiveBack has a machine bought and given back in another pool. Whatever
// was due to go back before the call has then had the time to.
func (f *Fixture) OutwaitGiveBack() {
	f.T.Helper()
	other := f.Apart()
	group := other.Group(lab.GroupSpec{Max: 1, Machine: Machine("cpu=1,memory=1Gi")})
	buffer := other.BufferOf("clock", 1, other.Shape("cpu=1"))
	buffer.AwaitAvailable()
	buffer.Delete()
	group.AwaitSize(0)
}

// PodOn binds a pod to a node, past the scheduler and any taint.
func (f *Fixture) PodOn(node, requests string) *corev1.Pod {
	f.T.Helper()
	pod := f.Pods(1, f.Shape(requests, func(shape *corev1.PodTemplateSpec) { shape.Spec.NodeName = node }))[0]
	f.AwaitRunning(pod)
	return pod
}

// WantUndisturbed checks that pods have not been evicted.
func (f *Fixture) WantUndisturbed(pods ...*corev1.Pod) {
	f.T.Helper()
	for _, pod := range pods {
		live, err := f.Kube.CoreV1().Pods(pod.Namespace).Get(f.T.Context(), pod.Name, metav1.GetOptions{})
		if err != nil || live.DeletionTimestamp != nil {
			f.T.Fatalf("pod %s was evicted (%v)", pod.Name, err)
		}
	}
}

// Object reads the group from the server.
func (g *Group) Object() *unstructured.Unstructured {
	g.f.T.Helper()
	object, err := g.Get(g.f.T.Context())
	g.f.Check(err)
	return object
}

// SetAnnotation sets one of the group's annotations, or with nil removes it.
func (g *Group) SetAnnotation(key string, value any) {
	g.f.T.Helper()
	g.f.Check(g.Patch(g.f.T.Context(), map[string]any{"metadata": map[string]any{"annotations": map[string]any{key: value}}}))
}

// PatchMachine applies a JSON merge patch to one of the group's Machines.
func (g *Group) PatchMachine(name, patch string) {
	g.f.T.Helper()
	_, err := g.f.Management.Dynamic.Resource(sim.Resource(g.Spec.API.WithKind("Machine"))).Namespace(g.Spec.Namespace).
		Patch(g.f.T.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	g.f.Check(err)
}

// AwaitGroupEvent waits for an event about the group, which is on the management cluster.
func (g *Group) AwaitGroupEvent(reason string) (event corev1.Event) {
	g.f.T.Helper()
	about := metav1.ListOptions{FieldSelector: "reason=" + reason + ",involvedObject.uid=" + string(g.Object().GetUID())}
	g.f.Eventually(func(ctx context.Context) error {
		events, err := g.f.Management.Kube.CoreV1().Events(g.Spec.Namespace).List(ctx, about)
		if err != nil {
			return err
		}
		if len(events.Items) == 0 {
			return fmt.Errorf("group %s has no %s event", g.Spec.Name, reason)
		}
		event = events.Items[0]
		return nil
	})
	return event
}

// AwaitProtected waits until that many of the group's nodes are closed to Cluster Autoscaler.
func (g *Group) AwaitProtected(count int) {
	g.f.T.Helper()
	g.f.Eventually(func(ctx context.Context) error {
		nodes, err := g.Nodes(ctx)
		nodes = slices.DeleteFunc(nodes, func(node corev1.Node) bool { return node.Annotations[crds.AnnotationScaleDownDisabled] != "true" })
		if err == nil && len(nodes) != count {
			return fmt.Errorf("group %s has %d protected nodes, want %d", g.Spec.Name, len(nodes), count)
		}
		return err
	})
}

// AwaitAtRest waits until the group has that many machines and nodes, Headroom's
// books say that it added that many of them, and no trace of a give-back is left.
func (g *Group) AwaitAtRest(size, added int) (nodes []corev1.Node) {
	g.f.T.Helper()
	g.AwaitSize(size)
	g.f.Eventually(func(ctx context.Context) error {
		object, err := g.Get(ctx)
		if err != nil {
			return err
		}
		books, want := object.GetAnnotations(), ""
		if added > 0 {
			want = fmt.Sprint(added)
		}
		if books[crds.AnnotationAdded] != want || strings.Contains(books[crds.AnnotationState], `"leaving"`) {
			return fmt.Errorf("group %s has added %q and state %s, want %q and nothing leaving", g.Spec.Name, books[crds.AnnotationAdded], books[crds.AnnotationState], want)
		}
		machines, err := g.Machines(ctx)
		if err != nil {
			return err
		}
		for _, machine := range machines {
			if marks := machine.GetAnnotations(); marks[crds.AnnotationDrainHook] != "" || marks[g.Spec.API.Group+"/delete-machine"] == crds.DeleteMachineValue {
				return fmt.Errorf("machine %s is still marked: %v", machine.GetName(), marks)
			}
		}
		if nodes, err = g.Nodes(ctx); err != nil {
			return err
		}
		if len(machines) != size || len(nodes) != size {
			return fmt.Errorf("group %s has %d machines and %d nodes, want %d", g.Spec.Name, len(machines), len(nodes), size)
		}
		for _, node := range nodes {
			if slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == crds.TaintLeaving }) {
				return fmt.Errorf("node %s is still tainted", node.Name)
			}
		}
		return nil
	})
	return nodes
}
