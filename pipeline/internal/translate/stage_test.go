package translate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/yaml"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/observability"
	"github.com/headroom-operator/headroom/pipeline/internal/caches"
	"github.com/headroom-operator/headroom/pipeline/internal/csi"
	"github.com/headroom-operator/headroom/pipeline/internal/inputs"
	"github.com/headroom-operator/headroom/pipeline/internal/queue"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
	"github.com/headroom-operator/headroom/pipeline/internal/usage"
	"github.com/headroom-operator/headroom/pipeline/internal/validate"
	"github.com/headroom-operator/headroom/pipeline/internal/workload"
	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/fit"
	"github.com/headroom-operator/headroom/providers/informer"
)

const namespace = "team"

// monday is when every test starts, and when its buffers were created.
var monday = time.Date(2030, 3, 4, 0, 0, 0, 0, time.UTC)

// rig is the stage alone: its caches are filled by hand, and it has no API server.
type rig struct {
	*Stage
	t     testing.TB
	clock *clocktesting.FakeClock
}

func newRig(t testing.TB) *rig {
	t.Helper()
	buffers, err := crds.NewClient(&rest.Config{})
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{t: t, clock: clocktesting.NewFakeClock(monday)}
	r.Stage = &Stage{Reader: &workload.Reader{Caches: caches.New(kubernetes.NewForConfigOrDie(&rest.Config{}), buffers, "headroom"), Cluster: fit.NewCluster()}}
	r.restart()
	return r
}

// restart keeps the cluster and the time, and forgets everything else.
func (r *rig) restart() {
	metrics := observability.NoMetrics()
	namespaces := queue.New[string]("translate", r.clock, metrics)
	r.Stage = &Stage{
		Reader:  &workload.Reader{Caches: r.Caches, CSI: csi.NewSource(r.Caches), Cluster: r.Cluster, Inputs: inputs.NewIndex(namespaces.AddAfter), Metrics: metrics},
		Results: &result.Stores{}, Clock: r.clock, Queue: namespaces, Next: func(context.Context, bool) {},
		Usage: &usage.Tracker{Caches: r.Caches, Cluster: r.Cluster, Clock: r.clock, Store: func(result.Key, time.Duration) {}},
	}
	r.t.Cleanup(r.Queue.Drain)
}

func decode[T any](t testing.TB, format string, args ...any) *T {
	t.Helper()
	object := new(T)
	if err := yaml.UnmarshalStrict(fmt.Appendf(nil, format, args...), object); err != nil {
		t.Fatal(err)
	}
	return object
}

func put[T any](r *rig, cache *informer.Informer[T], name, fields string) *T {
	r.t.Helper()
	object := decode[T](r.t, "{metadata: {namespace: %s, name: %[2]s, uid: %[2]s}, %s}", namespace, name, fields)
	if err := cache.Pretend(object); err != nil {
		r.t.Fatal(err)
	}
	return object
}

func requesting(requests string) string {
	return "containers: [{name: app, resources: {requests: {" + requests + "}}}]"
}

// deployment makes the workload "web", which buffers refer to unless they say otherwise.
func (r *rig) deployment(replicas int, podSpec string) *appsv1.Deployment {
	r.t.Helper()
	return put(r, r.Caches.Deployments, "web", fmt.Sprintf("spec: {replicas: %d, selector: {matchLabels: {app: web}}, template: {spec: {%s}}}", replicas, podSpec))
}

// buffer stores a buffer as the earlier stages would. Annotations are pairs of name and value.
func (r *rig) buffer(name, spec string, annotations ...string) *crds.CapacityBuffer {
	r.t.Helper()
	buffer := decode[crds.CapacityBuffer](r.t, "{metadata: {namespace: %s, name: %[2]s, uid: buffer-%[2]s}, spec: {%s}}", namespace, name, spec)
	if buffer.Spec.PodTemplateRef == nil && buffer.Spec.ScalableRef == nil {
		buffer.Spec.ScalableRef = &crds.ScalableRef{Kind: "Deployment", Name: "web"}
	}
	buffer.CreationTimestamp.Time, buffer.Annotations = monday, map[string]string{}
	for i := 0; i < len(annotations); i += 2 {
		buffer.Annotations[crds.Prefix+annotations[i]] = annotations[i+1]
	}
	validator := validate.Stage{
		Buffer: func(_, _ string) *crds.CapacityBuffer { return buffer }, Results: r.Results, Metrics: r.Metrics,
		Next: func(_ context.Context, key result.Key) {
			verdict := r.Results.Validated.Get(key)
			r.Results.Resolved.Set(key, &result.Resolved{Validated: verdict, Provider: "any", Traits: providers.Traits{WholeNodes: true}, Refused: verdict.Invalid})
		},
	}
	if err := validator.Sync(r.t.Context(), result.KeyOf(buffer)); err != nil {
		r.t.Fatal(err)
	}
	return buffer
}

// pod puts a pod in the ledger, in place of any with its name.
func (r *rig) pod(name, app, phase, podSpec string) {
	r.t.Helper()
	pod := decode[corev1.Pod](r.t, "{metadata: {namespace: %s, name: %[2]s, uid: %[2]s, labels: {app: %s}}, spec: {%s}, status: {phase: %s}}", namespace, name, app, podSpec, phase)
	pod.CreationTimestamp.Time = r.clock.Now()
	slim := fit.NewPod(pod, "headroom")
	r.Cluster.ReplacePod(pod.UID, slim)
	r.PodChanged(nil, slim)
}

func (r *rig) removePod(name, app string) {
	r.Cluster.ReplacePod(types.UID(name), nil)
	r.PodChanged(&fit.Pod{Shape: &fit.Shape{Namespace: namespace, Labels: map[string]string{"app": app}}}, nil)
}

func (r *rig) result(name string) *result.Translated {
	r.t.Helper()
	if err := r.Sync(r.t.Context(), namespace); err != nil {
		r.t.Fatal(err)
	}
	return r.Results.Translated.Get(result.Key{Namespace: namespace, Name: name})
}

// want checks a buffer's count, and that its explanation has each of the words.
func (r *rig) want(name string, count int64, words ...string) *result.Translated {
	r.t.Helper()
	got := r.result(name)
	if got.Granted == nil {
		r.t.Fatalf("%s has no count: %v", name, got.Problem)
	}
	explanation := fmt.Sprintf("%+v %v", got.Count, got.Problem)
	if got.Granted.Count != count {
		r.t.Errorf("at %s, %s has %d chunks, want %d: %s", r.clock.Now(), name, got.Granted.Count, count, explanation)
	}
	for _, word := range words {
		if !strings.Contains(explanation, word) {
			r.t.Errorf("%s does not mention %q", explanation, word)
		}
	}
	return got
}

// store leaves what the status stage would have written for a result.
func (r *rig) store(t *result.Translated) {
	r.t.Helper()
	managed := decode[corev1.PodTemplate](r.t, "{metadata: {namespace: %s, name: managed, ownerReferences: [{apiVersion: v, kind: k, name: b, uid: %s, controller: true}]}}",
		namespace, t.Buffer.UID)
	managed.Annotations, managed.Template = t.Stored, *t.Granted.Template
	if err := r.Caches.PodTemplates.Pretend(managed); err != nil {
		r.t.Fatal(err)
	}
}

func TestOnlyABufferWhoseInputChangedIsWorkedOutAgain(t *testing.T) {
	r := newRig(t)
	r.deployment(10, requesting("cpu: 1"))
	put(r, r.Caches.PodTemplates, "chunk", "template: {spec: {"+requesting("cpu: 1")+"}}")
	r.buffer("a", "percentage: 50")
	r.buffer("b", "podTemplateRef: {name: chunk}, replicas: 1")
	r.want("a", 5)
	before := r.result("b")

	r.deployment(20, requesting("cpu: 1"))
	put(r, r.Caches.PodTemplates, "chunk", "template: {spec: {"+requesting("cpu: 2")+"}}")
	r.Inputs.Changed(inputs.Key{Kind: "Deployment", Namespace: namespace, Name: "web"}, 0, nil)
	r.want("a", 10)
	if r.result("b") != before {
		t.Error("the buffer of the template was worked out again, though no event concerned it")
	}
}

func TestABufferThatIsGoneLeavesNothingBehind(t *testing.T) {
	r := newRig(t)
	r.deployment(1, requesting("cpu: 1"))
	key := result.KeyOf(r.buffer("a", "replicas: 1"))
	r.want("a", 1)

	read := []inputs.Key{
		{Kind: "Deployment", Namespace: namespace, Name: "web"}, {Kind: inputs.ReplicaSetsOf, Namespace: namespace, Name: "web"},
		{Kind: inputs.LimitRange, Namespace: namespace}, {Kind: inputs.Pods, Namespace: namespace}, {Kind: inputs.PriorityClass}, {Kind: inputs.RuntimeClass},
	}
	if i := slices.IndexFunc(read, func(key inputs.Key) bool { return !r.Inputs.Has(key) }); i >= 0 {
		t.Fatalf("%v is not an input", read[i])
	}

	r.Results.Resolved.Set(key, nil)
	if r.result("a") != nil || len(r.states.All()) > 0 || slices.ContainsFunc(read, r.Inputs.Has) {
		t.Error("there is still a result, a state or an input")
	}
}

func TestAPanicKeepsTheRoomAndBacksOffThatBufferAlone(t *testing.T) {
	r := newRig(t)
	r.deployment(1, requesting("cpu: 1"))
	key := result.KeyOf(r.buffer("a", "replicas: 4"))
	r.want("a", 4)

	r.buffer("a", "replicas: 5").Spec.ScalableRef = nil // Validation would have refused this.
	r.buffer("b", "replicas: 2")
	for _, millis := range []int64{100, 200, 400, 800, 1600, 3200, 6400, 12800, 15000, 15000} {
		r.want("a", 4, crds.ReasonTemporaryFailure, "panic")
		r.want("b", 2)
		if got := r.states.Get(key).due.Sub(r.clock.Now()); got.Milliseconds() != millis {
			t.Fatalf("the next try is in %s, want %d ms", got, millis)
		}
		r.clock.SetTime(r.states.Get(key).due)
	}
	r.buffer("a", "replicas: 5")
	r.want("a", 5)
}

func TestABadEditHoldsWhatTheBufferHadAcrossARestart(t *testing.T) {
	r := newRig(t)
	r.deployment(1, requesting("cpu: 1"))
	r.buffer("a", "replicas: 4")
	had := r.want("a", 4)
	r.store(had)

	r.buffer("a", "replicas: 9", "unit", "nods")
	r.want("a", 4, crds.ReasonInvalidAnnotation)
	r.buffer("a", "limits: {cpus: 9}")
	r.want("a", 4, crds.ReasonInvalidLimits, `"cpus"`)

	r.restart()
	r.buffer("a", "replicas: 9", "unit", "nods", "expires", "1h").Status.Replicas = new(int32(4))
	if r.want("a", 4).Granted.Shape != had.Granted.Shape {
		t.Error("the held shape is not the one that the buffer had")
	}
	r.clock.Step(time.Hour)
	r.want("a", 0, "expired")

	r.buffer("a", "podTemplateRef: {name: gone}, replicas: 4")
	if got := r.result("a"); got.Granted != nil || got.Problem.Reason != crds.ReasonPodTemplateNotFound {
		t.Errorf("without its template the buffer has %+v and %v", got.Granted, got.Problem)
	}
}
