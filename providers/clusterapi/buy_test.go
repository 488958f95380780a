package clusterapi

import (
	"errors"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	k8stesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/record"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/objects"
)

const firstRetry = 50 * time.Millisecond

// failNextPatch answers the next patch of a MachineSet with err, after applying it if lands.
func (w *world) failNextPatch(lands bool, err error) {
	done := false
	w.server.PrependReactor("patch", "machinesets", func(action k8stesting.Action) (bool, runtime.Object, error) {
		if done {
			return false, nil, nil
		}
		if done = true; lands {
			if _, _, err := k8stesting.ObjectReaction(w.server.Tracker())(action); err != nil {
				w.t.Fatal(err)
			}
		}
		return true, nil, err
	})
}

func TestAStalePlanOverwritesNobodyAndTriesNoOtherGroup(t *testing.T) {
	w := newWorld(t, optedIn("first", crds.AnnotationPriority, "1"), optedIn("second"))
	w.chunks = 2
	stale := w.plan()
	w.patch(objects.KindSet, "first", "spec: {replicas: 5}")

	if err := stale.Act(t.Context(), stale.plan); err != nil {
		t.Fatal(err)
	}
	w.mustSettle()
	w.wantSize("first", 5, 0)
	w.wantSize("second", 0, 0)
}

func TestAPlanFromBeforeAPurchaseBuysNothing(t *testing.T) {
	w := newWorld(t, optedIn("first", crds.AnnotationPriority, "1"), optedIn("second"))
	w.chunks = 2
	earlier := w.plan()
	earlier.plan.Purchases[0].Group = "MachineSet/ns/second"
	w.mustSettle()

	if err := earlier.Act(t.Context(), earlier.plan); err != nil {
		t.Fatal(err)
	}
	w.wantSize("first", 2, 2)
	w.wantSize("second", 0, 0)
}

func TestAPurchaseWhoseAnswerIsLostHappensOnce(t *testing.T) {
	for name, lands := range map[string]bool{"it landed": true, "it did not": false} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, optedIn("first", crds.AnnotationPriority, "1"), optedIn("second"))
			w.chunks = 2
			w.failNextPatch(lands, apierrors.NewTimeoutError("slow", 1))
			if err := w.settle(); (err == nil) != lands {
				t.Fatalf("the first attempt gave %v", err)
			}
			w.clock.Step(firstRetry)
			w.mustSettle()
			w.wantSize("first", 2, 2)
			w.wantSize("second", 0, 0)
		})
	}
}

func TestARefusedPurchaseGoesToTheNextGroup(t *testing.T) {
	w := newWorld(t, optedIn("first", crds.AnnotationPriority, "1"), optedIn("second"))
	w.chunks = 2
	w.failNextPatch(false, apierrors.NewForbidden(schema.GroupResource{}, "first", errors.New("a policy says no")))
	w.mustSettle()
	w.wantSize("first", 0, 0)
	w.wantSize("second", 2, 2)
	if told := w.told(); !strings.Contains(told, "Warning BackedOff") || !strings.Contains(told, "a policy says no") {
		t.Errorf("the events are:\n%s", told)
	}
}

// eventHook calls a function before each event is recorded.
type eventHook struct {
	record.EventRecorder
	call func()
}

func (h eventHook) Event(object runtime.Object, kind, reason, message string) {
	h.call()
	h.EventRecorder.Event(object, kind, reason, message)
}

func TestAPlanThatIsMadeWhileABackOffStartsBuysNothing(t *testing.T) {
	w := newWorld(t, optedIn("first"))
	w.mustSettle()
	w.chunks = 2
	w.failNextPatch(false, apierrors.NewForbidden(schema.GroupResource{}, "first", errors.New("a policy says no")))
	var meanwhile planned
	w.recorder.OnGroups = eventHook{w.events, func() { meanwhile = w.plan() }}
	if p := w.plan(); p.Act(t.Context(), p.plan) != nil || meanwhile.plan == nil {
		t.Fatalf("no back-off began: %s", w.told())
	}
	if len(meanwhile.plan.Purchases) > 0 {
		t.Errorf("the plan buys %v", meanwhile.plan.Purchases)
	}
}

func TestOneBrokenGroupHidesNoOther(t *testing.T) {
	w := newWorld(t, optedIn("broken", defaultKeys.Min, "11"), optedIn("sound"))
	w.chunks = 1
	w.wait(time.Minute)
	w.wantSize("sound", 1, 1)
	if told := w.told(); strings.Count(told, "Warning InvalidNodeGroup") != 1 {
		t.Errorf("want one warning, but the events are:\n%s", told)
	}
}

func TestBackOffsDoubleUpToTheirMaximum(t *testing.T) {
	w := newWorld(t, optedIn("g"))
	w.chunks = 1
	for _, length := range []time.Duration{5 * time.Minute, 10 * time.Minute, 20 * time.Minute, 30 * time.Minute, 30 * time.Minute} {
		w.mustSettle()
		w.wantSize("g", 1, 1)
		w.clock.Step(w.config.ProvisionTimeout)
		w.mustSettle()
		w.wantSize("g", 0, 0)
		if got := w.set("g").Stored.Backoff.Until.Sub(w.clock.Now()); got != length {
			t.Fatalf("the back-off lasts %s, want %s", got, length)
		}
		w.restart()
		w.wait(length - time.Second)
		w.wantSize("g", 0, 0)
		w.clock.Step(time.Second)
	}
}

func TestDecrementsThatTakeNothingNeededAreNoReverts(t *testing.T) {
	w := newWorld(t, optedIn("g"))
	for range 6 {
		w.chunks = 1
		w.mustSettle()
		w.wantSize("g", 1, 1)
		w.chunks = 0
		w.patch(objects.KindSet, "g", "spec: {replicas: 0}")
		w.wait(2 * time.Minute)
	}
}

func TestStateThatAWebhookStripsIsNotWrittenInALoop(t *testing.T) {
	w := newWorld(t, optedIn("g"))
	w.patch(objects.KindSet, "g", "spec: {replicas: 1}")
	w.addMachine("g", "m", "4")
	w.server.PrependReactor("patch", "machinesets", func(k8stesting.Action) (bool, runtime.Object, error) {
		return true, must(w.server.Tracker().Get(w.served[objects.KindSet], "ns", "g")), nil
	})
	if err := w.settle(); err == nil || !strings.Contains(err.Error(), "webhook") {
		t.Fatalf("got %v, want an error, so that the queue backs off", err)
	}
}

func TestAPurchaseThatKeepsFailingIsSpacedOutAndTold(t *testing.T) {
	w := newWorld(t, optedIn("first", crds.AnnotationPriority, "1"), optedIn("second"))
	w.chunks = 2
	for delay := firstRetry; delay < 2*time.Second; delay *= 2 {
		w.failNextPatch(false, apierrors.NewInternalError(errors.New("the webhook is down")))
		if w.settle() == nil {
			t.Fatalf("nothing was tried before the delay of %s", delay)
		}
		tried := w.patches()
		w.clock.Step(delay - 1)
		if w.mustSettle(); w.patches() != tried {
			t.Fatalf("it tried again within %s", delay)
		}
		w.clock.Step(1)
	}
	planned := w.plan()
	verdict := planned.verdict()
	if verdict.Reason != crds.ReasonProviderUnavailable || !strings.Contains(verdict.Detail, "the webhook is down") {
		t.Errorf("the verdict is %+v, want one that gives the server's error", verdict)
	}

	w.mustSettle()
	w.wantSize("first", 2, 2)
	w.wantSize("second", 0, 0)
}
