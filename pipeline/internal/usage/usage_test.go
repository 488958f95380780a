package usage

import (
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/pipeline/internal/autosize"
	"github.com/headroom-operator/headroom/pipeline/internal/caches"
	"github.com/headroom-operator/headroom/pipeline/internal/count"
	"github.com/headroom-operator/headroom/pipeline/internal/demand"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/fit"
)

// rig follows one buffer, whose pods have the label app=web.
type rig struct {
	*Buffer
	t      *testing.T
	clock  *clocktesting.FakeClock
	events *record.FakeRecorder
	buffer *crds.CapacityBuffer
	last   map[int]*fit.Pod
	writes []string
	// spec is that of the pods that come.
	spec corev1.PodSpec
	// forTarget is what place says that the target needs.
	forTarget int64
}

func newRig(t *testing.T, stored string) *rig {
	t.Helper()
	r := restarted(t, stored)
	r.Select(labels.SelectorFromSet(labels.Set{"app": "web"}))
	return r
}

// restarted returns a rig that has only read the stored history.
func restarted(t *testing.T, stored string) *rig {
	t.Helper()
	r := &rig{t: t, clock: clocktesting.NewFakeClock(time.Unix(1_800_000_000, 0)), events: record.NewFakeRecorder(9), last: map[int]*fit.Pod{}}
	r.buffer = &crds.CapacityBuffer{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: "web"}}
	buffers, err := crds.NewClient(&rest.Config{})
	if err != nil {
		t.Fatal(err)
	}
	tracker := &Tracker{
		Caches: caches.New(kubernetes.NewForConfigOrDie(&rest.Config{}), buffers, "headroom"), Cluster: fit.NewCluster(),
		Events: r.events, Clock: r.clock, ScaleDownDelay: 10 * time.Minute,
		Resize: func(result.Key) {}, Store: func(result.Key, time.Duration) {},
	}
	if err := tracker.Caches.PodTemplates.Pretend(&corev1.PodTemplate{ObjectMeta: metav1.ObjectMeta{
		Namespace: "shop", Name: "managed", Annotations: map[string]string{crds.AnnotationHistory: stored},
		OwnerReferences: []metav1.OwnerReference{{Kind: crds.Kind, UID: "web", Controller: new(true)}},
	}}); err != nil {
		t.Fatal(err)
	}
	r.Buffer = tracker.Follow(r.buffer)
	return r
}

// pod reports a version of a pod twice, as a repeated event would. state is its node, "nominated", or the scheduler's refusal.
func (r *rig) pod(id int, app, state string) {
	pod := &corev1.Pod{Spec: r.spec, ObjectMeta: metav1.ObjectMeta{Namespace: "shop", UID: types.UID(strconv.Itoa(id)), Labels: labels.Set{"app": app}}}
	switch {
	case strings.Contains(state, " "):
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: state}}
	case state == "nominated":
		pod.Status.NominatedNodeName = "n"
	default:
		pod.Spec.NodeName = state
	}
	next := fit.NewPod(pod, "headroom")
	for range 2 {
		r.tracker.PodChanged(r.last[id], next)
	}
	r.last[id] = next
}

func (r *rig) store() {
	if _, err := r.Store(len(r.writes) > 0, func(text string) error { r.writes = append(r.writes, text); return nil }); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) place(wanted, ready int64, reason string, nodes ...fit.Holding) {
	placed := &result.Placed{
		Translated: &result.Translated{Resolved: &result.Resolved{Validated: &result.Validated{Buffer: r.buffer}}, Granted: &providers.Buffer{Demand: fit.Demand{Count: wanted, Shape: fit.NewShape(&corev1.Pod{})}}},
		Outcome:    &fit.Outcome{Ready: ready, Short: wanted - ready, Nodes: nodes}, Verdict: providers.Verdict{Reason: reason},
	}
	placed.Count.ForTarget = r.forTarget
	r.tracker.Placed(placed)
}

const full, unbound = "0/1 nodes are available: 1 Insufficient cpu.", "pod has unbound immediate PersistentVolumeClaims"

func TestANominatedPodIsAHitOnlyIfItKeepsItsNode(t *testing.T) {
	r := newRig(t, "")
	for id, states := range [][]string{{"nominated", "n"}, {"nominated", full, "nominated", "n"}, {"nominated"}} {
		for _, state := range states {
			r.pod(id, "web", state)
			r.clock.Step(time.Minute)
		}
	}
	if got, _ := r.Sample(); got.Starts != (Starts{InBuffer: 1, Waited: 1, WaitSeconds: 120}) || r.waiting != 0 {
		t.Errorf("got %+v with %d pods waiting", got, r.waiting)
	}
}

func TestAPodThatIsUnlikeTheChunkIsAMissOnlyOnceRoomHasCuredIt(t *testing.T) {
	for name, spec := range map[string]corev1.PodSpec{
		"larger":         {Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{"cpu": resource.MustParse("64")}}}}},
		"on other nodes": {NodeSelector: map[string]string{"disk": "typo"}},
		"near a pod":     {Affinity: &corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: "zone"}}}}},
	} {
		r := newRig(t, "")
		r.place(1, 1, "")
		r.spec = spec
		for id := range 5 {
			r.pod(id, "web", full)
		}
		r.clock.Step(time.Minute)
		if got, _ := r.Sample(); got.Starts != (Starts{}) || r.Size(r.buffer, 0.95).Chunks != 0 {
			t.Errorf("%s: pods that may never start count as %+v", name, got)
		}
		r.pod(0, "web", "n")
		r.tracker.PodChanged(r.last[1], nil)
		if got, _ := r.Sample(); got.Starts != (Starts{Waited: 1, WaitSeconds: 60}) || r.waiting != 0 || len(r.unlike) != 3 {
			t.Errorf("%s: when one has started and one has gone, they count as %+v", name, got)
		}
	}
}

func TestTheReasonForASizeDoesNotGrowOld(t *testing.T) {
	r := newRig(t, "")
	r.Size(r.buffer, 0.95)
	for id := range 12 {
		r.pod(id, "web", "n")
	}
	var last *count.Sized
	for range 6 * 12 {
		r.clock.Step(5 * time.Minute)
		last = r.Size(r.buffer, 0.95)
	}
	if last.Chunks == 0 || last.Why == whyByCause[autosize.Burst] {
		t.Errorf("six hours after a burst: %+v", last)
	}
}

func TestPodsAreCountedAfterARestartBeforeTheBufferNamesThem(t *testing.T) {
	before := newRig(t, "")
	before.clock.Step(10 * time.Minute)
	before.store()
	r := restarted(t, before.writes[0])
	r.pod(1, "web", "n")
	r.pod(2, "other", "n")
	if got, hasPods := r.Sample(); !hasPods || got.InBuffer != 1 {
		t.Errorf("got %+v, %t", got, hasPods)
	}
}

func TestARestartBeforeTheFirstWriteOfTheHistoryHoldsTheSize(t *testing.T) {
	for _, ready := range []metav1.Condition{
		{Reason: crds.ReasonAttributesSet, Message: "Asked for 6 (for the target of 95%, since its pods have needed that much a short while ago)."},
		{Reason: crds.ReasonTemporaryFailure, Message: "could not write the managed PodTemplate"},
	} {
		r := newRig(t, "")
		ready.Type = crds.ConditionReadyForProvisioning
		r.buffer.Status = crds.CapacityBufferStatus{Replicas: new(int32(6)), Conditions: []metav1.Condition{ready}}
		if got := r.Size(r.buffer, 0.95); got.Chunks != 6 || got.Changes.IsZero() {
			t.Errorf("%s: after the restart the size is %+v, want 6 for a time", ready.Reason, got)
		}
		r.clock.Step(10 * time.Minute)
		if got := r.Size(r.buffer, 0.95); got.Chunks != 0 || !got.Changes.IsZero() {
			t.Errorf("%s: ten minutes without a pod later the size is %+v, want 0 for good", ready.Reason, got)
		}
	}
}

func TestAClockThatIsSetBackLosesNothingAndStopsNothing(t *testing.T) {
	r := newRig(t, "")
	began := r.clock.Now()
	r.Size(r.buffer, 0.95)
	r.pod(0, "web", "n")
	r.clock.Step(72 * time.Hour)
	r.Size(r.buffer, 0.95)
	r.store()
	if again := newRig(t, r.writes[0]); len(again.events.Events) > 0 || again.history.Hours[0].Pods != 1 {
		t.Errorf("after a restart the history has %+v", again.history.Hours)
	}

	r.clock.SetTime(began.Add(time.Minute))
	for id := range 20 {
		r.pod(id+1, "web", full)
	}
	r.clock.Step(10 * time.Minute)
	r.store()
	if got := r.Size(r.buffer, 0.95); got.Chunks < 15 || len(r.writes) != 2 {
		t.Errorf("after 20 misses the size is %+v, and there were %d writes", got, len(r.writes))
	}
}

func TestEveryKindOfCeilingIsNoted(t *testing.T) {
	for _, c := range []struct {
		granted, ready int64
		reason         string
		want           bool
	}{
		{8, 2, crds.ReasonWaitingForNodes, false}, {8, 2, crds.ReasonBudgetReached, true}, {8, 2, crds.ReasonMaxSizeReached, true},
		{0, 0, "", true}, {20, 8, crds.ReasonMaxSizeReached, false},
	} {
		r := newRig(t, "")
		r.forTarget = 8
		if r.place(c.granted, c.ready, c.reason); r.history.Level.Capped != c.want {
			t.Errorf("%+v gave %+v", c, r.history.Level)
		}
	}
}

func TestWhichStartsCountAsWhat(t *testing.T) {
	r := newRig(t, "")
	for id, states := range [][]string{{"", "n"}, {"n"}, {"", unbound}, {"", full}, {unbound, full}, {full}} {
		for _, state := range states {
			r.pod(id, "web", state)
		}
	}
	r.pod(9, "other", full)
	r.clock.Step(time.Minute)
	for id := 2; id <= 4; id++ {
		r.pod(id, "web", "n")
	}
	r.tracker.PodChanged(r.last[5], nil)
	if got, _ := r.Sample(); got.Starts != (Starts{InBuffer: 3, Waited: 3, WaitSeconds: 180}) || len(r.pods) != 5 {
		t.Errorf("got %+v with %d pods running", got, len(r.pods))
	}
}

func TestAHistoryIsWrittenAtMostEveryTenMinutesAndNotWhileNothingChanges(t *testing.T) {
	r := newRig(t, "")
	for minute := range 24 * 60 {
		if r.place(4, 4, ""); minute < 35 {
			r.pod(minute, "web", "n")
		}
		r.store()
		r.clock.Step(time.Minute)
	}
	if len(r.writes) != 4 {
		t.Fatalf("there were %d writes, want those after 10, 20, 30 and 40 minutes", len(r.writes))
	}
	h, err := demand.Decode(r.writes[3])
	if err != nil {
		t.Fatal(err)
	}
	h.Advance(r.clock.Now().Unix())
	var pods, idle float64
	for _, hour := range h.Hours {
		pods, idle = pods+float64(hour.Pods), idle+float64(hour.Idle)
	}
	if pods != 35 || idle < 95.99 || idle > 96.01 {
		t.Errorf("the history has %v pods and %v idle hours, want 35 and 96", pods, idle)
	}
}

func TestADamagedHistoryStartsAfreshWithAWarning(t *testing.T) {
	future := &demand.History{}
	future.Advance(1_900_000_000)
	for _, stored := range []string{"{", `{"version":1,"data":"AAAA"}`, future.Encode()} {
		r := newRig(t, stored)
		r.store()
		if len(r.events.Events) != 1 || !strings.HasPrefix(<-r.events.Events, "Warning "+crds.EventHistoryLost) || len(r.writes) != 1 {
			t.Errorf("%.40q gave no Warning, or was replaced %d times", stored, len(r.writes))
		}
	}
}

func TestARefillIsTimedUntilANewNodeHasRoom(t *testing.T) {
	r := newRig(t, "")
	node := func(name string) fit.Holding {
		if err := r.tracker.Caches.Nodes.Pretend(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.NewTime(r.clock.Now())}}); err != nil {
			t.Fatal(err)
		}
		return fit.Holding{Name: name}
	}
	old := node("old")
	r.clock.Step(time.Hour)
	r.place(8, 0, crds.ReasonMaxSizeReached)
	r.clock.Step(time.Hour)
	r.place(8, 0, crds.ReasonWaitingForNodes)
	r.clock.Step(time.Minute)
	r.place(8, 1, crds.ReasonWaitingForNodes, old)
	r.clock.Step(6 * time.Minute)
	r.place(8, 8, "", old, node("new"))
	if got, _ := r.Sample(); got.RefillSeconds != 420 {
		t.Errorf("a refill is taken to last %v s, want 420", got.RefillSeconds)
	}
}
