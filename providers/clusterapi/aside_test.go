package clusterapi

import (
	"errors"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/informer"
)

// An unknown taint on a new node is held against every buffer's shape, and one has none.
func (w *world) panicOverNewNode() {
	tainted := readyNode("new", "cloud://new", "4")
	tainted.Spec.Taints = []corev1.Taint{{Key: "unknown", Effect: corev1.TaintEffectNoSchedule}}
	w.nodes.SetNode(tainted)
	w.others = []*providers.Buffer{{}}
}

func TestAGroupThatCausesAPanicIsLeftAsItIsAndHoldsUpNoOther(t *testing.T) {
	w := boughtOne(t, "4")
	must(w.client(kindSet).Create(t.Context(), optedIn("sound"), metav1.CreateOptions{}))
	w.panicOverNewNode()

	w.wait(time.Minute)
	w.wantSize("sound", 1, 1) // The node "old" still counts as room.
	w.chunks = 0
	w.wait(w.config.ScaleDownDelay)
	w.wantSize("g", 2, 1)
	if told := w.told(); w.marked("new") || strings.Count(told, "InvalidNodeGroup") != 1 || !strings.Contains(told, "panic") {
		t.Fatalf("want no mark and one warning of the panic, but the events are:\n%s", told)
	}

	w.others = nil
	w.nodes.SetNode(readyNode("new", "cloud://new", "4"))
	w.wait(asideFor)
	w.giveBack()
	w.wantSize("g", 1, 0)
}

func TestWhatIsOnTheWayInAGroupThatCausesAPanicIsNotBoughtAgain(t *testing.T) {
	w := newWorld(t, optedIn("g"), optedIn("h"))
	w.chunks = 3
	w.mustSettle()
	w.addMachine("g", "new", "4")
	w.panicOverNewNode()
	w.wait(time.Minute)
	w.wantSize("h", 0, 0)
	turn := w.plan()
	if verdict := turn.Explain(turn.buffers[0], turn.plan.Outcomes["buffer"]); verdict.Reason != crds.ReasonProviderUnavailable || !strings.Contains(verdict.Detail, "ns/g: it is set aside") {
		t.Errorf("the buffer is told %+v, want the group that is set aside named", verdict)
	}
	w.wait(w.config.ProvisionTimeout)
	w.wantSize("h", 3, 3)
}

func TestAPoolWithoutMachinesKeepsItsNodesMarksWhileItIsSetAside(t *testing.T) {
	w := newWorld(t)
	node := readyNode("n", "cloud://n", "4")
	node.Annotations = map[string]string{crds.AnnotationProtected: "true", crds.AnnotationScaleDownDisabled: "true"}
	w.nodes.SetNode(node)
	pool := optedIn("pool")
	pool.SetKind(kindPool)
	pool.Object["spec"] = map[string]any{"clusterName": "ours", "replicas": int64(1), "providerIDList": []any{"cloud://n"}}
	if err := w.api.connection.Load().caches.scalables[0].Pretend(w.keys.readScalable(pool)); err != nil {
		t.Fatal(err)
	}
	w.memoOf("pool").aside = aside{cause: errors.New("a panic"), until: w.clock.Now().Add(asideFor)}
	if got := w.plan().wanted(node, marksOf(node)); !got.protected {
		t.Errorf("the node is to have %+v, want its protection", got)
	}
}

// holed is a cache that is filled and kept up, but for one object.
type holed struct{ *informer.Informer[machine] }

func (holed) Synced() bool      { return true }
func (holed) Unreadable() error { return errors.New("machines ns/new cannot be read") }

func TestNothingIsBoughtWhileAMachineCannotBeRead(t *testing.T) {
	w := newWorld(t, optedIn("g"))
	w.chunks = 1
	c := w.api.connection.Load().caches
	c.all = []watched{{kindMachine, holed{c.machines[0]}}}
	turn := w.plan()
	if verdict := turn.Explain(turn.buffers[0], turn.plan.Outcomes["buffer"]); len(turn.plan.Purchases) > 0 || !strings.Contains(verdict.Detail, "ns/new cannot be read") {
		t.Errorf("purchases %v and the verdict %+v, want none and the machine named", turn.plan.Purchases, verdict)
	}
}
