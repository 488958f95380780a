package clusterapi

import (
	"errors"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/headroom-operator/headroom/crds"
)

func TestAPurchaseThatKeepsFailingIsSpacedOutAndTold(t *testing.T) {
	w := newWorld(t, optedIn("first", crds.AnnotationPriority, "1"), optedIn("second"))
	w.chunks = 2
	for delay := firstStall; delay < 2*toldStall; delay *= 2 {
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
	turn := w.plan()
	verdict := turn.Explain(turn.buffers[0], turn.plan.Outcomes["buffer"])
	if verdict.Reason != crds.ReasonProviderUnavailable || !strings.Contains(verdict.Detail, "the webhook is down") {
		t.Errorf("the verdict is %+v, want one that gives the server's error", verdict)
	}

	w.mustSettle()
	w.wantSize("first", 2, 2)
	w.wantSize("second", 0, 0)
}
