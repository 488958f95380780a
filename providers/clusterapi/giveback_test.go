package clusterapi

import (
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// boughtOne returns a world whose set g has an administrator's machine "old", and "new" that Headroom bought.
func boughtOne(t *testing.T, cpus string) *world {
	t.Helper()
	w := newWorld(t, optedIn("g"))
	w.patch(kindSet, "g", "spec: {replicas: 1}")
	w.addMachine("g", "old", "4")
	w.chunks = 2
	w.mustSettle()
	w.wantSize("g", 2, 1)
	w.addMachine("g", "new", cpus)
	return w
}

// giveBack takes a machine whose delay has begun through to its decrement, which no controller answers.
func (w *world) giveBack() {
	w.t.Helper()
	w.wait(w.config.ScaleDownDelay)
	w.clock.Step(markPause)
	w.mustSettle()
}

func TestAMachineGoesBackOnlyAfterAWholeDelay(t *testing.T) {
	w := boughtOne(t, "4")
	w.chunks = 1
	w.wait(9 * time.Minute)
	w.chunks = 2
	w.mustSettle()
	w.chunks = 1
	w.wait(9 * time.Minute)
	if w.marked("new") {
		t.Fatal("a machine that was needed nine minutes ago is marked")
	}
	w.giveBack()
	w.wantSize("g", 1, 0)
	if w.marked("old") || !w.marked("new") {
		t.Fatal("the mark is not on the machine that was bought")
	}
}

func TestADecrementWhoseAnswerIsLostKeepsItsMarkAndHappensOnce(t *testing.T) {
	w := boughtOne(t, "4")
	w.chunks = 0
	w.wait(w.config.ScaleDownDelay)
	w.failNextPatch(true, apierrors.NewTimeoutError("slow", 1))
	w.clock.Step(markPause)
	w.wait(time.Hour)
	w.wantSize("g", 1, 0)
	if !w.marked("new") {
		t.Fatal("the mark is gone, so the decrement could take any machine")
	}
}

func TestAMachineWhoseDecrementAPurchaseAbsorbsCanStillGoBack(t *testing.T) {
	w := boughtOne(t, "4")
	w.chunks = 1
	w.giveBack()
	w.chunks = 2
	w.mustSettle()
	w.wantSize("g", 2, 1)
	if w.marked("new") {
		t.Fatal("the mark is stranded")
	}
	w.chunks = 1
	w.giveBack()
	w.wantSize("g", 1, 0)
}

func TestAFailedMachineThatCouldBeTakenInsteadBlocksAGiveBack(t *testing.T) {
	w := boughtOne(t, "4")
	w.patch(kindMachine, "old", "status: {failureReason: UpdateError}")
	w.chunks = 0
	w.giveBack()
	w.wantSize("g", 2, 1)
	if told := w.told(); strings.Count(told, "GiveBackBlocked") != 1 || !strings.Contains(told, "failed machine old") {
		t.Fatalf("the events are:\n%s", told)
	}
}

func TestAMachineThatReportsFailureGoesBackAtOnce(t *testing.T) {
	w := boughtOne(t, "")
	w.patch(kindMachine, "new", "status: {errorMessage: no capacity in this zone}")
	w.wait(markPause)
	w.wantSize("g", 1, 0)
	if told := w.told(); !strings.Contains(told, "BackedOff") || !strings.Contains(told, "no capacity in this zone") {
		t.Fatalf("the events are:\n%s", told)
	}
}

func TestAFailedMachineThatOnceHadANodeIsNoFailedPurchase(t *testing.T) {
	w := boughtOne(t, "4")
	w.mustSettle()
	w.nodes.RemoveNode("new")
	w.patch(kindMachine, "new", "status: {failureReason: UpdateError}")
	w.wait(markPause)
	w.wantSize("g", 3, 2)
	if w.marked("new") {
		t.Fatal("the machine is marked")
	}
}

func TestAGroupWhoseNewNodesAreSmallerIsNotBoughtFromAgain(t *testing.T) {
	w := boughtOne(t, "2")
	w.giveBack()
	w.removeMachine("new")
	clear(w.memos) // A restart.
	w.wait(time.Hour)
	w.wantSize("g", 1, 0)

	// A change to what the group advertises may be the fix.
	w.patch(kindSet, "g", "metadata: {annotations: {"+capacityPrefix+"cpu: '8'}}")
	w.mustSettle()
	w.wantSize("g", 2, 1)
}

func TestADeploymentIsSteadyOnlyWithOneCurrentSet(t *testing.T) {
	set := func(revisionKey, revision, replicas string) *scalable {
		return defaultKeys.readScalable(parse(`{kind: MachineSet, metadata: {annotations: {` + revisionKey + `: "` + revision + `"}}, spec: {replicas: ` + replicas + `}}`))
	}
	const capi, kubermatic = "machinedeployment.clusters.x-k8s.io/revision", "machinedeployment.clusters.k8s.io/revision"
	for name, test := range map[string]struct {
		status   string
		sets     []*scalable
		machines int
		want     string
	}{
		"at rest":                    {"{}", []*scalable{set(capi, "1", "0"), set(capi, "2", "1")}, 1, ""},
		"two sets":                   {"{}", []*scalable{set(capi, "1", "1"), set(capi, "2", "1")}, 1, "rollout"},
		"a new set, still empty":     {"{}", []*scalable{set(capi, "1", "1"), set(capi, "2", "0")}, 1, "rollout"},
		"the same on Kubermatic":     {"{}", []*scalable{set(kubermatic, "1", "1"), set(kubermatic, "2", "0")}, 1, "rollout"},
		"the condition":              {`{conditions: [{type: RollingOut, status: "True"}]}`, []*scalable{set(capi, "1", "1")}, 1, "rollout"},
		"the condition in v1beta1":   {`{v1beta2: {conditions: [{type: RollingOut, status: "True"}]}}`, []*scalable{set(capi, "1", "1")}, 1, "rollout"},
		"a set of another size":      {"{}", []*scalable{set(capi, "1", "2")}, 1, "caught up"},
		"a spec that is not seen":    {"{observedGeneration: 1}", []*scalable{set(capi, "1", "1")}, 1, "do not match"},
		"a machine yet to be made":   {"{}", []*scalable{set(capi, "1", "1")}, 0, "do not match"},
		"a machine yet to be halted": {"{}", []*scalable{set(capi, "1", "1")}, 2, "do not match"},
	} {
		g := &group{scalable: defaultKeys.readScalable(parse(`{kind: MachineDeployment, metadata: {generation: 2}, spec: {replicas: 1}, status: ` + test.status + `}`))}
		got := new(survey).steady(g, test.sets, []*machine{{}, {}}[:test.machines], 0)
		if !strings.Contains(got, test.want) || (got == "") != (test.want == "") {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
