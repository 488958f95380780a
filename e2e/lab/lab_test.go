package lab_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/e2e/lab"
	"github.com/headroom-operator/headroom/e2e/lab/sim"
)

var small = sim.Machine{Capacity: lab.Resources("cpu=4,memory=16Gi")}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The suite uses one cluster, so this covers two, and the parts of the
// simulation that the suite would otherwise have to take on trust.
func TestLab(t *testing.T) {
	options := lab.Full()
	options.SeparateManagement = true
	l := lab.StartFor(t, options)
	other := sim.LookAlike{GroupVersion: schema.GroupVersion{Group: "machines.example.com", Version: "v7"}}
	for _, api := range []sim.LookAlike{other, sim.OpenShift, sim.Kubermatic} {
		check(t, l.InstallLookAlike(t.Context(), api))
	}

	for _, spec := range []lab.GroupSpec{
		{Name: "deployment"},
		{Name: "set", Kind: lab.MachineSet},
		{Name: "pool", Kind: lab.MachinePool},
		{Name: "bare-pool", Kind: lab.MachinePool, WithoutMachines: true},
		{Name: "look-alike", API: other},
		{Name: "openshift", API: sim.OpenShift, Kind: lab.MachineSet},
		{Name: "kubermatic", API: sim.Kubermatic},
	} {
		t.Run(spec.Name+" grows and shrinks", func(t *testing.T) {
			t.Parallel()
			growsAndShrinks(t, l, spec)
		})
	}
	for name, test := range map[string]func(*testing.T, *lab.Lab){
		"a held machine starts in steps":   startsInSteps,
		"a machine can fail to join":       neverJoins,
		"an orphan does not boot":          orphanStaysOff,
		"the older version is converted":   convertsVersions,
		"pods are admitted, bound and run": runsPods,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, l)
		})
	}
}

func growsAndShrinks(t *testing.T, l *lab.Lab, spec lab.GroupSpec) {
	ctx := t.Context()
	spec.Machine = small
	group, err := l.AddGroup(ctx, spec)
	check(t, err)
	check(t, group.Scale(ctx, 3))
	_, err = group.AwaitNodes(ctx, 3)
	check(t, err)

	var marked string
	if !spec.WithoutMachines {
		marked = markOneMachine(t, l, group)
	}
	check(t, group.Scale(ctx, 2))
	nodes, err := group.AwaitNodes(ctx, 2)
	check(t, err)
	if slices.ContainsFunc(nodes, func(node corev1.Node) bool { return node.Name == marked }) {
		t.Errorf("node %s stayed, though its machine was marked for deletion", marked)
	}

	if sizes, err := group.Sizes(ctx); err != nil || !slices.Equal(sizes, []int{0, 3, 2}) {
		t.Errorf("Sizes() = %v, %v; want [0 3 2]", sizes, err)
	}
	check(t, group.Delete(ctx))
	_, err = group.AwaitNodes(ctx, 0)
	check(t, err)
}

// markOneMachine marks a machine for deletion once all have nodes, and returns its node's name.
func markOneMachine(t *testing.T, l *lab.Lab, group *lab.Group) (node string) {
	var machine unstructured.Unstructured
	check(t, lab.Await(t.Context(), func(ctx context.Context) error {
		machines, err := group.Machines(ctx)
		if err != nil || len(machines) != 3 {
			return fmt.Errorf("%d machines (error: %w)", len(machines), err)
		}
		for _, machine = range slices.Backward(machines) {
			if node, _, _ = unstructured.NestedString(machine.Object, "status", "nodeRef", "name"); node == "" {
				return fmt.Errorf("machine %s has no node: %v", machine.GetName(), machine.Object["status"])
			}
		}
		return nil
	}))
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"%s/delete-machine":"yes"}}}`, group.Spec.API.Group)
	_, err := l.Management.Dynamic.Resource(sim.Resource(machine.GroupVersionKind())).Namespace(machine.GetNamespace()).
		Patch(t.Context(), machine.GetName(), types.MergePatchType, patch, metav1.PatchOptions{})
	check(t, err)
	return node
}

func orphanStaysOff(t *testing.T, l *lab.Lab) {
	orphan := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"group": "orphan"}}}
	orphan.SetGroupVersionKind(sim.MachineKind)
	orphan.SetName("orphan")
	orphan.SetLabels(map[string]string{"cluster.x-k8s.io/set-name": "orphan"})
	machines := l.Management.Dynamic.Resource(sim.Resource(sim.MachineKind)).Namespace(metav1.NamespaceDefault)
	_, err := machines.Create(t.Context(), orphan, metav1.CreateOptions{})
	check(t, err)

	later, err := l.AddGroup(t.Context(), lab.GroupSpec{Name: "later", Replicas: 1, Machine: small})
	check(t, err)
	_, err = later.AwaitNodes(t.Context(), 1)
	check(t, err)
	orphan, err = machines.Get(t.Context(), "orphan", metav1.GetOptions{})
	check(t, err)
	if status := orphan.Object["status"]; status != nil {
		t.Errorf("the machine without an owner has the status %v", status)
	}
}

func startsInSteps(t *testing.T, l *lab.Lab) {
	startup := corev1.Taint{Key: "example.com/starting", Effect: corev1.TaintEffectNoSchedule}
	group, err := l.AddGroup(t.Context(), lab.GroupSpec{Name: "steps", Replicas: 2, Machine: sim.Machine{
		Capacity:      lab.Resources("cpu=4,memory=16Gi,nvidia.com/gpu=2"),
		Boot:          sim.Held(),
		Startup:       sim.Held(),
		StartupTaints: []corev1.Taint{startup},
		LateResources: []corev1.ResourceName{lab.GPU},
	}})
	check(t, err)
	awaitOneNode := func(wantTainted bool, wantGPUs int64) {
		t.Helper()
		check(t, lab.Await(t.Context(), func(ctx context.Context) error {
			nodes, err := group.AwaitNodes(ctx, 1)
			if err != nil {
				return err
			}
			tainted, gpus := slices.Contains(nodes[0].Spec.Taints, startup), nodes[0].Status.Allocatable[lab.GPU]
			if tainted != wantTainted || gpus.Value() != wantGPUs {
				return fmt.Errorf("tainted: %t, GPUs: %s; want %t, %d", tainted, &gpus, wantTainted, wantGPUs)
			}
			return nil
		}))
	}

	group.Boot(1)
	awaitOneNode(true, 0)
	group.FinishStartup(1)
	awaitOneNode(false, 2)
}

func neverJoins(t *testing.T, l *lab.Lab) {
	group, err := l.AddGroup(t.Context(), lab.GroupSpec{Name: "lost", Replicas: 1, Machine: sim.Machine{Capacity: small.Capacity, NeverJoins: true}})
	check(t, err)
	check(t, lab.Await(t.Context(), func(ctx context.Context) error {
		machines, err := group.Machines(ctx)
		for _, machine := range machines {
			if id, _, _ := unstructured.NestedString(machine.Object, "spec", "providerID"); id != "" {
				return nil
			}
		}
		return fmt.Errorf("no machine is provisioned (error: %w)", err)
	}))
	if nodes, err := group.Nodes(t.Context()); err != nil || len(nodes) != 0 {
		t.Errorf("got %d nodes (error: %v), want none", len(nodes), err)
	}
}

func convertsVersions(t *testing.T, l *lab.Lab) {
	_, err := l.AddGroup(t.Context(), lab.GroupSpec{Name: "converted", Machine: small})
	check(t, err)
	older := schema.GroupVersionResource{Group: sim.ClusterAPI.Group, Version: "v1beta1", Resource: "machinedeployments"}
	object, err := l.Management.Dynamic.Resource(older).Namespace(lab.MachineNamespace).Get(t.Context(), "converted", metav1.GetOptions{})
	check(t, err)
	// Only the webhook can supply this field, which the stored version lacks.
	got, _, _ := unstructured.NestedString(object.Object, "spec", "template", "spec", "infrastructureRef", "apiVersion")
	if want := sim.MachineTemplateKind.GroupVersion().String(); got != want {
		t.Errorf("infrastructureRef.apiVersion = %q, want %q", got, want)
	}
}

func runsPods(t *testing.T, l *lab.Lab) {
	ctx := t.Context()
	objects, err := lab.ParseManifests([]byte(`
{apiVersion: v1, kind: LimitRange, metadata: {namespace: pods, name: defaults},
 spec: {limits: [{type: Container, defaultRequest: {cpu: 250m}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {namespace: pods, name: app},
 spec: {nodeSelector: {kubernetes.io/hostname: static}, containers: [{name: app, image: app}]}}
`))
	check(t, err)
	_, err = l.Kube.CoreV1().Nodes().Create(ctx, small.Node("static"), metav1.CreateOptions{})
	check(t, err)
	check(t, l.EnsureNamespace(ctx, "pods"))
	check(t, l.Apply(ctx, objects...))

	pods := l.Kube.CoreV1().Pods("pods")
	check(t, lab.Await(ctx, func(ctx context.Context) error {
		pod, err := pods.Get(ctx, "app", metav1.GetOptions{})
		if err != nil {
			return err
		}
		if cpu := pod.Spec.Containers[0].Resources.Requests.Cpu(); pod.Status.Phase != corev1.PodRunning || cpu.MilliValue() != 250 {
			return fmt.Errorf("the pod is %s with %s CPU, want Running with 250m", pod.Status.Phase, cpu)
		}
		return nil
	}))
	check(t, pods.Delete(ctx, "app", metav1.DeleteOptions{}))
	check(t, lab.Await(ctx, func(ctx context.Context) error {
		if _, err := pods.Get(ctx, "app", metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			return fmt.Errorf("the pod is still there (error: %w)", err)
		}
		return nil
	}))
}

func TestTheAPIServerRestartsWithItsData(t *testing.T) {
	l := lab.StartFor(t, lab.Options{})
	check(t, l.EnsureNamespace(t.Context(), "kept"))
	get := func() error {
		_, err := l.Kube.CoreV1().Namespaces().Get(t.Context(), "kept", metav1.GetOptions{})
		return err
	}

	check(t, l.KillAPIServer())
	if get() == nil {
		t.Fatal("a killed API server answered")
	}
	check(t, l.RestartAPIServer(t.Context()))
	check(t, get())
}
