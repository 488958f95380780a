package clusterapi

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	discoveryfake "k8s.io/client-go/discovery/fake"
	"k8s.io/client-go/dynamic"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	kubefake "k8s.io/client-go/kubernetes/fake"
	k8stesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/record"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/yaml"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/observability"
	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/annotations"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/objects"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/watch"
	"github.com/headroom-operator/headroom/providers/fit"
)

var defaultKeys = annotations.KeysOf(DefaultGroup)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse(text string) *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	if err := u.UnmarshalJSON(must(yaml.YAMLToJSON([]byte(text)))); err != nil {
		panic(err)
	}
	return u
}

// optedIn returns an empty MachineSet of four-CPU machines, with more annotations as keys and values.
func optedIn(name string, more ...string) *unstructured.Unstructured {
	u := parse(fmt.Sprintf(`{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineSet,
		metadata: {namespace: ns, name: %s, uid: %[1]s, generation: 1}, spec: {clusterName: ours, replicas: 0}}`, name))
	values := map[string]string{defaultKeys.Max: "10", annotations.CapacityPrefix + "cpu": "4", annotations.CapacityPrefix + "memory": "16Gi"}
	for i := 0; i < len(more); i += 2 {
		values[more[i]] = more[i+1]
	}
	u.SetAnnotations(values)
	return u
}

// world is the provider on fake servers and a fake clock. Nothing runs unless a test calls it, and
// no controller answers a write.
type world struct {
	*provider
	t       *testing.T
	server  *dynamicfake.FakeDynamicClient
	served  objects.Served
	clock   *clocktesting.FakeClock
	events  *record.FakeRecorder
	ledger  *fit.Cluster
	planner *fit.Planner
	// cached is what the provider's caches show, and infra what looking up an infrastructure template gives.
	cached watch.Contents
	seen   map[string]stored
	infra  func() error
	// chunks is the size of the one buffer. pod is its pod, but for what that requests, which is three CPUs at first.
	chunks   int64
	pod      corev1.PodSpec
	requests corev1.ResourceList
	volumes  fit.Volumes
	// panics names a group whose state causes a panic.
	panics string
}

func newWorld(t *testing.T, existing ...*unstructured.Unstructured) *world {
	t.Helper()
	w := &world{t: t, seen: map[string]stored{}, clock: clocktesting.NewFakeClock(time.Unix(1_800_000_000, 0)), events: record.NewFakeRecorder(100), ledger: fit.NewCluster(), infra: func() error { return nil }}
	w.requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("3")}
	lists, served := map[schema.GroupVersionResource]string{}, &metav1.APIResourceList{GroupVersion: DefaultGroup + "/v1beta2"}
	for _, kind := range []string{objects.KindDeployment, objects.KindSet, objects.KindMachine} {
		plural := strings.ToLower(kind) + "s"
		lists[schema.GroupVersionResource{Group: DefaultGroup, Version: "v1beta2", Resource: plural}] = kind + "List"
		served.APIResources = append(served.APIResources, metav1.APIResource{Kind: kind, Name: plural})
	}
	w.server, w.planner = dynamicfake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), lists), fit.NewPlanner(w.ledger)
	w.start(
		providers.Env{Kube: kubefake.NewSimpleClientset(), Events: &record.FakeRecorder{}, Metrics: observability.NoMetrics(), Clock: w.clock, Replan: func(context.Context, time.Duration) {}},
		Config{
			Dynamic: w.server, Events: w.events, Group: DefaultGroup, DefaultArch: "amd64", ProvisionTimeout: 15 * time.Minute,
			Discovery:      discovery.ToDiscoveryInterfaceWithContext(&discoveryfake.FakeDiscovery{Fake: &k8stesting.Fake{Resources: []*metav1.APIResourceList{served}}}),
			InitialBackoff: 5 * time.Minute, MaxBackoff: 30 * time.Minute, ScaleDown: true, ScaleDownDelay: 10 * time.Minute,
		})
	for _, object := range existing {
		must(w.resource(object.GetKind()).Create(t.Context(), object, metav1.CreateOptions{}))
	}
	w.refresh()
	return w
}

func (w *world) start(env providers.Env, config Config) {
	w.provider = newProvider(env, config)
	w.contain = func(ctx context.Context, o *objects.Scalable, work func() error) error {
		if o.Name == w.panics {
			work = func() error { panic("broken") }
		}
		return w.Metrics.Contain(ctx, "node groups", work)
	}
	w.caches, w.served = w, must(w.client.Discover(w.t.Context()))
	w.t.Cleanup(w.groups.keys.ShutDown)
	w.t.Cleanup(w.nodes.keys.ShutDown)
}

// restart loses all that the provider keeps in memory.
func (w *world) restart() { w.start(w.Env, w.config) }

func (w *world) Read(bool) watch.Contents {
	contents := w.cached
	contents.Scalables = slices.Clone(contents.Scalables)
	return contents
}

func (w *world) InfraTemplate(*objects.Scalable) (*objects.InfraTemplate, bool, error) {
	return nil, false, w.infra()
}

func (w *world) resource(kind string) dynamic.ResourceInterface {
	return w.server.Resource(w.served[kind]).Namespace("ns")
}

// stored is an object as the server had it, and as it was read.
type stored struct {
	content map[string]any
	read    any
}

// list gives the same pointer for as long as an object stays the same, as an informer does.
func list[T any](w *world, kind string, read objects.Reader[T]) (all []*T) {
	for _, object := range must(w.resource(kind).List(w.t.Context(), metav1.ListOptions{})).Items {
		key := kind + "/" + object.GetName()
		if !reflect.DeepEqual(w.seen[key].content, object.Object) {
			w.seen[key] = stored{object.Object, read(object.DeepCopy())}
		}
		typed, _ := w.seen[key].read.(*T)
		all = append(all, typed)
	}
	return all
}

// refresh brings the caches up to date with the server.
func (w *world) refresh() {
	w.cached = watch.Contents{
		Served:    w.served,
		Scalables: append(list(w, objects.KindDeployment, w.client.ReadScalable), list(w, objects.KindSet, w.client.ReadScalable)...),
		Machines:  list(w, objects.KindMachine, w.client.ReadMachine),
	}
}

// planned is a survey with the plan that was made from it.
type planned struct {
	*survey
	plan *fit.Plan
}

func (p planned) verdict() providers.Verdict {
	return p.Explain(p.Snapshot.Buffers[0], p.plan.Outcomes["buffer"])
}

// plan plans from the caches as they are.
func (w *world) plan() planned {
	w.pod.Containers = []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: w.requests}}}
	shape := fit.NewShape(&corev1.Pod{Spec: *w.pod.DeepCopy()}).With(w.volumes)
	buffer := &providers.Buffer{Object: &crds.CapacityBuffer{}, Demand: fit.Demand{UID: "buffer", Provider: "clusterapi", Mode: fit.Bought, Shape: shape, Count: w.chunks}}
	return w.planFor([]*providers.Buffer{buffer}, false)
}

func (w *world) planFor(buffers []*providers.Buffer, tidy bool) (p planned) {
	p.plan = w.planner.Plan(func(view fit.View) fit.Input {
		p.survey = w.Survey(w.t.Context(), view, buffers).(*survey)
		input := fit.Input{Now: w.clock.Now(), Tidy: tidy}
		for _, b := range buffers {
			input.Demands = append(input.Demands, &b.Demand)
		}
		input.Add("clusterapi", p.Supply())
		return input
	})
	return p
}

// settle plans, acts and syncs groups until the server's objects stop changing, and returns the last error.
func (w *world) settle() (last error) {
	w.t.Helper()
	for range 20 {
		w.refresh()
		p, before := w.plan(), w.patches()
		errs := []error{p.Act(w.t.Context(), p.plan)}
		busy := false
		for _, g := range p.Snapshot.Groups {
			if w.patches() > before {
				break // The fake has no resource versions, by which a sync would see that its plan is old.
			}
			next, _ := w.nextStep(g, p.Snapshot, p.plan)
			busy, errs = busy || next != nil, append(errs, w.syncGroup(w.t.Context(), g.UID))
		}
		if last = errors.Join(errs...); last != nil || !busy && w.patches() == before {
			return last
		}
	}
	w.t.Fatal("the provider does not come to rest")
	return nil
}

func (w *world) mustSettle() {
	w.t.Helper()
	if err := w.settle(); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) patches() (count int) {
	for _, action := range w.server.Actions() {
		if action.GetVerb() == "patch" {
			count++
		}
	}
	return count
}

func (w *world) set(name string) *objects.Scalable {
	return w.client.ReadScalable(must(w.resource(objects.KindSet).Get(w.t.Context(), name, metav1.GetOptions{})))
}

func (w *world) patch(kind, name, patch string) {
	must(w.resource(kind).Patch(w.t.Context(), name, types.MergePatchType, must(yaml.YAMLToJSON([]byte(patch))), metav1.PatchOptions{}))
}

func (w *world) wantSize(name string, replicas, added int64) {
	w.t.Helper()
	if o := w.set(name); o.Replicas != replicas || o.Stored.Added != added {
		w.t.Fatalf("%s has %d replicas, %d of them added; want %d and %d", name, o.Replicas, o.Stored.Added, replicas, added)
	}
}

// addMachine makes a machine of a set a second later, with a ready node of that many CPUs unless cpus is empty.
func (w *world) addMachine(set, name, cpus string) {
	w.clock.Step(time.Second)
	u := parse(fmt.Sprintf(`{apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine, spec: {clusterName: ours, providerID: "cloud://%s"},
		metadata: {namespace: ns, name: %[1]s, uid: %[1]s, ownerReferences: [{kind: MachineSet, name: %[2]s, uid: %[2]s}]}}`, name, set))
	u.SetCreationTimestamp(metav1.NewTime(w.clock.Now()))
	if cpus != "" {
		u.Object["status"] = map[string]any{"nodeRef": map[string]any{"name": name}}
		node := readyNode(name, "cloud://"+name, cpus)
		node.CreationTimestamp = u.GetCreationTimestamp()
		w.ledger.SetNode(must(w.Kube.CoreV1().Nodes().Create(w.t.Context(), node, metav1.CreateOptions{})))
	}
	must(w.resource(objects.KindMachine).Create(w.t.Context(), u, metav1.CreateOptions{}))
}

func (w *world) removeMachine(name string) {
	if err := w.resource(objects.KindMachine).Delete(w.t.Context(), name, metav1.DeleteOptions{}); err != nil {
		w.t.Fatal(err)
	}
	w.ledger.RemoveNode(name)
}

func (w *world) marked(name string) bool {
	return w.client.ReadMachine(must(w.resource(objects.KindMachine).Get(w.t.Context(), name, metav1.GetOptions{}))).MarkedByUs
}

// wait lets time pass, with a plan before and after.
func (w *world) wait(d time.Duration) {
	w.t.Helper()
	w.mustSettle()
	w.clock.Step(d)
	w.mustSettle()
}

// told returns the events on groups since the last call.
func (w *world) told() (events string) {
	for len(w.events.Events) > 0 {
		events += <-w.events.Events + "\n"
	}
	return events
}

func readyNode(name, providerID, cpus string) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name)},
		Spec:       corev1.NodeSpec{ProviderID: providerID},
		Status: corev1.NodeStatus{
			Allocatable: corev1.ResourceList{"cpu": resource.MustParse(cpus), "memory": resource.MustParse("16Gi"), "pods": resource.MustParse("110")},
			Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}
}
