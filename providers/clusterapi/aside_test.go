package clusterapi

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/providers"
)

func TestAGroupThatCausesAPanicIsLeftAsItIsAndHoldsUpNoOther(t *testing.T) {
	w := boughtOne(t, "4")
	must(w.client(kindSet).Create(t.Context(), optedIn("sound"), metav1.CreateOptions{}))
	// An unknown taint on a new node is held against every buffer's shape, and one has none.
	tainted := readyNode("new", "cloud://new", "4")
	tainted.Spec.Taints = []corev1.Taint{{Key: "unknown", Effect: corev1.TaintEffectNoSchedule}}
	w.nodes.SetNode(tainted)
	w.others = []*providers.Buffer{{}}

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
