package placeholder

import (
	"context"
	"errors"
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

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/fit"
)

// world is the provider with a real planner, one node, and a server whose pods
// reach the cache only when the test says so.
type world struct {
	kubernetes.Interface
	t        *testing.T
	clock    *clocktesting.FakeClock
	cluster  *fit.Cluster
	provider providers.Provider
	node     *corev1.Node

	pods             map[string]*corev1.Pod
	cached           []types.UID
	refusal          error
	creates, deletes int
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
	} else if c.w.pods[pod.Name] != nil {
		return nil, apierrors.NewAlreadyExists(corev1.Resource("pods"), pod.Name)
	}
	pod.UID, pod.CreationTimestamp = types.UID(fmt.Sprint(c.w.creates)), metav1.NewTime(c.w.clock.Now())
	c.w.pods[pod.Name] = pod
	return pod, nil
}

func (c podClient) Delete(_ context.Context, name string, _ metav1.DeleteOptions) error {
	c.w.deletes++
	delete(c.w.pods, name)
	return nil
}

func newWorld(t *testing.T, cpus string) *world {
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

// turn plans for the buffer, or with nil for none, and acts.
func (w *world) turn(b *providers.Buffer) (ready int64, verdict providers.Verdict) {
	var survey providers.Survey
	plan := fit.NewPlanner(w.cluster).Plan(func(view fit.View) fit.Input {
		if b == nil {
			survey = w.provider.Survey(view, nil)
			return fit.Input{}
		}
		survey = w.provider.Survey(view, []*providers.Buffer{b})
		return fit.Input{Demands: []*fit.Demand{&b.Demand}}
	})
	if b != nil {
		ready, verdict = plan.Outcomes[b.UID].Ready, survey.Explain(b, plan.Outcomes[b.UID])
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
			ready, _ := w.turn(b)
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
	if _, got := w.turn(b); got.Reason != reason || !strings.Contains(got.Detail, detail) {
		w.t.Errorf("the verdict is %+v, want %q with %q", got, reason, detail)
	}
}

func TestALateCacheAndARestartMakeNoSecondPod(t *testing.T) {
	w, b := newWorld(t, "4"), bufferOf(3)
	w.turn(b)
	w.turn(b)
	w.wantWrites(3, 0)
	w.restart(false)
	if w.turn(b); len(w.pods) != 3 {
		t.Errorf("there are %d pods, want 3", len(w.pods))
	}
	w.settle(b)
	w.restart(false)
	w.settle(b)
	w.wantWrites(6, 0)

	w.turn(nil)
	w.turn(nil)
	w.wantWrites(6, 3)
}

func TestAPodThatCameAndWentUnseenIsMadeAgain(t *testing.T) {
	w, b := newWorld(t, "4"), bufferOf(1)
	w.turn(b)
	clear(w.pods)
	w.clock.Step(unseenFor)
	w.turn(b)
	w.wantWrites(2, 0)
}

func TestShrinkingRemovesUnboundPodsFirst(t *testing.T) {
	w := newWorld(t, "2")
	w.settle(bufferOf(5))
	if least, _ := w.settle(bufferOf(2)); least != 2 || len(w.pods) != 2 {
		t.Errorf("the room fell to %d and there are %d pods, want 2 and 2", least, len(w.pods))
	}
}

func TestAChangeOfShapeKeepsMostOfTheRoom(t *testing.T) {
	retolerated := func(s *corev1.PodSpec) { s.Tolerations = []corev1.Toleration{{Key: "new"}} }
	for name, c := range map[string]struct {
		cpus              string
		count, leastReady int64
		mostPods          int
	}{
		"on a full node":     {cpus: "8", count: 8, leastReady: 6, mostPods: 10},
		"with room to spare": {cpus: "16", count: 8, leastReady: 8, mostPods: 12},
		"a single chunk":     {cpus: "2", count: 1, leastReady: 1, mostPods: 2},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, c.cpus)
			w.settle(bufferOf(c.count))
			if least, most := w.settle(bufferOf(c.count, retolerated)); least < c.leastReady || most > c.mostPods {
				t.Errorf("the room fell to %d and the pods rose to %d, want %d or more and %d or fewer", least, most, c.leastReady, c.mostPods)
			}
			w.wantWrites(int(2*c.count), int(c.count))
		})
	}
}

func TestAShapeThatFitsNowhereCostsAQuarterOfTheOldPods(t *testing.T) {
	w := newWorld(t, "8")
	w.settle(bufferOf(8))
	w.settle(bufferOf(8, cpu("100")))
	w.wantWrites(10, 2)
}

func TestAPodMovesOnlyIfTheSchedulerWouldNotPutItBack(t *testing.T) {
	inPool := func(s *corev1.PodSpec) { s.NodeSelector = map[string]string{"pool": "a"} }
	tolerant := func(s *corev1.PodSpec) { s.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}} }
	cordon := func(n *corev1.Node) { n.Spec.Unschedulable = true }
	taint := func(effect corev1.TaintEffect) func(*corev1.Node) {
		return func(n *corev1.Node) { n.Spec.Taints = []corev1.Taint{{Key: "k", Effect: effect}} }
	}
	for name, c := range map[string]struct {
		pod   podEdit
		node  func(*corev1.Node) // Nil deletes it.
		moves int
	}{
		"cordoned":                 {inPool, cordon, 1},
		"tainted":                  {inPool, taint(corev1.TaintEffectNoSchedule), 1},
		"relabelled":               {inPool, func(n *corev1.Node) { n.Labels = nil }, 1},
		"deleted":                  {inPool, nil, 1},
		"tainted softly":           {inPool, taint(corev1.TaintEffectPreferNoSchedule), 0},
		"cordoned, but tolerated":  {tolerant, cordon, 0},
		"unready, not yet tainted": {inPool, func(n *corev1.Node) { n.Status.Conditions = nil }, 0},
	} {
		t.Run(name, func(t *testing.T) {
			w, b := newWorld(t, "4"), bufferOf(1, c.pod)
			w.settle(b)
			w.clock.Step(time.Minute)
			if c.node == nil {
				w.cluster.RemoveNode(w.node.Name)
			} else {
				c.node(w.node)
				w.cluster.SetNode(w.node)
			}
			w.turn(b)
			w.wantWrites(1+c.moves, c.moves)
		})
	}
}

func TestAHugeCountIsCappedAndMadeInBatches(t *testing.T) {
	w, b := newWorld(t, "4"), bufferOf(math.MaxInt32)
	w.turn(b)
	w.wantWrites(maxWrites, 0)
	w.settle(b)
	w.wantWrites(60, 0)
	w.wantVerdict(b, crds.ReasonMaxSizeReached, "at most 60")
}

func TestARefusalIsShownRetriedAndForgotten(t *testing.T) {
	w, b := newWorld(t, "1"), bufferOf(3)
	w.settle(bufferOf(2))
	w.refusal = errors.New("exceeded quota")
	w.turn(b)
	w.wantVerdict(b, crds.ReasonProvisioningFailed, "exceeded quota")
	w.wantWrites(3, 0)
	w.clock.Step(firstRetry)
	w.turn(b)
	w.wantWrites(4, 0)

	w.clock.Step(lastRetry)
	w.turn(bufferOf(2))
	w.wantVerdict(bufferOf(2), crds.ReasonWaitingForNodes, "wait for a node")
}

func TestNoPodIsMadeWhereItMustNotBe(t *testing.T) {
	w := newWorld(t, "4")
	w.wantVerdict(bufferOf(1, func(s *corev1.PodSpec) { s.Priority = new(int32(-10)) }), crds.ReasonInfeasible, "could not preempt")
	w.wantVerdict(bufferOf(1, func(s *corev1.PodSpec) { s.PreemptionPolicy = new(corev1.PreemptNever) }), crds.ReasonInfeasible, "could not preempt")
	frozen := bufferOf(1)
	frozen.Frozen = true
	w.turn(frozen)
	w.restart(true)
	w.wantVerdict(bufferOf(2), crds.ReasonWaitingForNodes, "but for --dry-run, there would be 2")
	w.wantWrites(0, 0)
}
