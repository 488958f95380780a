package placeholder

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	typedschedulingv1 "k8s.io/client-go/kubernetes/typed/scheduling/v1"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/fit"
)

// world is the provider with a real planner, one node, and a server whose pods
// reach the cache only when the test says so.
type world struct {
	kubernetes.Interface
	t        testing.TB
	clock    *clocktesting.FakeClock
	cluster  *fit.Cluster
	provider providers.Provider
	node     *corev1.Node

	pods   map[string]*corev1.Pod
	cached []types.UID
	// pinnedRefusal is only for pods that name their node.
	refusal, pinnedRefusal    error
	creates, deletes, patches int
}

type coreClient struct {
	typedcorev1.CoreV1Interface
	w *world
}

type podClient struct {
	typedcorev1.PodInterface
	w *world
}

type schedulingClient struct {
	typedschedulingv1.SchedulingV1Interface
}

type classClient struct {
	typedschedulingv1.PriorityClassInterface
}

func (w *world) CoreV1() typedcorev1.CoreV1Interface                   { return coreClient{w: w} }
func (w *world) SchedulingV1() typedschedulingv1.SchedulingV1Interface { return schedulingClient{} }
func (c coreClient) Pods(string) typedcorev1.PodInterface              { return podClient{w: c.w} }
func (schedulingClient) PriorityClasses() typedschedulingv1.PriorityClassInterface {
	return classClient{}
}

// eventClient never answers.
type eventClient struct{ typedcorev1.EventInterface }

func (coreClient) Events(string) typedcorev1.EventInterface { return eventClient{} }

func (eventClient) Watch(context.Context, metav1.ListOptions) (watch.Interface, error) {
	return watch.NewRaceFreeFake(), nil
}

func (classClient) Watch(context.Context, metav1.ListOptions) (watch.Interface, error) {
	meta := metav1.ObjectMeta{Name: PriorityClass, ResourceVersion: "1", Annotations: map[string]string{metav1.InitialEventsAnnotationKey: "true"}}
	var class runtime.Object = &schedulingv1.PriorityClass{ObjectMeta: meta, Value: fit.PlaceholderPriority, PreemptionPolicy: new(corev1.PreemptNever)}
	watcher := watch.NewRaceFreeFake()
	watcher.Add(class.DeepCopyObject())
	watcher.Action(watch.Bookmark, class)
	return watcher, nil
}

func (c podClient) Create(_ context.Context, pod *corev1.Pod, _ metav1.CreateOptions) (*corev1.Pod, error) {
	if c.w.creates++; c.w.refusal != nil {
		return nil, c.w.refusal
	} else if c.w.pinnedRefusal != nil && pod.Spec.NodeName != "" {
		return nil, c.w.pinnedRefusal
	} else if c.w.pods[pod.Name] != nil {
		return nil, apierrors.NewAlreadyExists(corev1.Resource("pods"), pod.Name)
	}
	pod.UID, pod.CreationTimestamp = types.UID(fmt.Sprint(c.w.creates)), metav1.NewTime(c.w.clock.Now())
	c.w.pods[pod.Name] = pod
	return pod, nil
}

func (c podClient) Patch(_ context.Context, name string, _ types.PatchType, patch []byte, _ metav1.PatchOptions, _ ...string) (*corev1.Pod, error) {
	if c.w.patches++; c.w.refusal != nil {
		return nil, c.w.refusal
	}
	return c.w.pods[name], json.Unmarshal(patch, c.w.pods[name])
}

func (c podClient) Delete(_ context.Context, name string, _ metav1.DeleteOptions) error {
	c.w.deletes++
	delete(c.w.pods, name)
	return nil
}

func newWorld(t testing.TB, cpus string) *world {
	t.Helper()
	w := &world{t: t, clock: clocktesting.NewFakeClock(time.Unix(1e9, 0)), cluster: fit.NewCluster(), pods: map[string]*corev1.Pod{}}
	w.node = &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node", Labels: map[string]string{"pool": "a"}}, Status: corev1.NodeStatus{
		Allocatable: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpus), corev1.ResourcePods: resource.MustParse("110")},
		Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
	}}
	w.cluster.SetNode(w.node.DeepCopy())
	w.restart(false)
	return w
}

func (w *world) restart(dryRun bool) {
	env := providers.Env{Kube: w, Clock: w.clock, Namespace: ownNamespace, DryRun: dryRun, Replan: func(context.Context, time.Duration) {}}
	w.provider = New(env, Config{Image: "pause", MaxPerBuffer: 60})
	go w.provider.Run(w.t.Context())
	if p, ok := w.provider.(*provider); !ok || !p.classes.WaitForSync(w.t.Context()) {
		w.t.Fatal("the PriorityClass was not read")
	}
}

// pass plans for the buffer, or with nil for none, and acts.
func (w *world) pass(b *providers.Buffer) (ready int64, verdict providers.Verdict) {
	var survey providers.Survey
	plan := fit.NewPlanner(w.cluster).Plan(func(view fit.View) fit.Input {
		if b == nil {
			survey = w.provider.Survey(w.t.Context(), view, nil)
			return fit.Input{}
		}
		survey = w.provider.Survey(w.t.Context(), view, []*providers.Buffer{b})
		return fit.Input{Supply: survey.Supply(), Demands: []*fit.Demand{&b.Demand}}
	})
	if b != nil {
		ready, verdict = plan.Outcomes[b.UID].Ready, survey.Explain(b, plan.Outcomes[b.UID])
		verdict.HourlyCost = plan.Outcomes[b.UID].HourlyCost
	}
	if err := survey.Act(w.t.Context(), plan); err != nil {
		w.t.Fatal(err)
	}
	return ready, verdict
}

// schedule binds the pods that fit, and gives up on the others.
func (w *world) schedule() {
	free := w.node.Status.Allocatable.Cpu().MilliValue()
	for _, bound := range []bool{true, false} {
		for _, name := range slices.Sorted(maps.Keys(w.pods)) {
			pod := w.pods[name]
			switch need := pod.Spec.Containers[0].Resources.Requests.Cpu().MilliValue(); {
			case bound != (pod.Spec.NodeName != ""):
			case need <= free:
				pod.Spec.NodeName, free = w.node.Name, free-need
			default:
				pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable}}
			}
		}
	}
}

func (w *world) catchUp() {
	for _, uid := range w.cached {
		w.cluster.ReplacePod(uid, nil)
	}
	w.cached = nil
	for _, pod := range w.pods {
		w.cluster.ReplacePod("", fit.NewPod(pod, ownNamespace))
		w.cached = append(w.cached, pod.UID)
	}
}

// settle goes on until nothing changes, and returns the least room and the most pods that there were.
func (w *world) settle(b *providers.Buffer) (leastReady int64, mostPods int) {
	w.t.Helper()
	leastReady = math.MaxInt64
	for range 100 {
		writes := w.creates + w.deletes
		for _, step := range []func(){func() {}, w.schedule} {
			step()
			w.catchUp()
			ready, _ := w.pass(b)
			leastReady, mostPods = min(leastReady, ready), max(mostPods, len(w.pods))
		}
		if w.creates+w.deletes == writes {
			return leastReady, mostPods
		}
	}
	w.t.Fatal("the provider never comes to rest")
	return 0, 0
}

func (w *world) wantWrites(creates, deletes int) {
	w.t.Helper()
	if w.creates != creates || w.deletes != deletes {
		w.t.Errorf("%d creates and %d deletes, want %d and %d", w.creates, w.deletes, creates, deletes)
	}
}

func (w *world) wantVerdict(b *providers.Buffer, reason, detail string) {
	w.t.Helper()
	if _, got := w.pass(b); got.Reason != reason || !strings.Contains(got.Detail, detail) {
		w.t.Errorf("the verdict is %+v, want %q with %q", got, reason, detail)
	}
}
