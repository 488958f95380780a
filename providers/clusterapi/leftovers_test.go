package clusterapi

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestCleanupUnmarksAMachineThatHasSinceBegunDeleting(t *testing.T) {
	w := boughtOne(t, "4")
	w.chunks = 1
	w.giveBack()
	listed := w.keys.readMachine(must(w.client(kindMachine).Get(t.Context(), "new", metav1.GetOptions{})))
	w.patch(kindMachine, "new", `metadata: {deletionTimestamp: "2027-01-01T00:00:00Z"}`)
	if err := w.plan().leftOnMachine(listed)[0].Remove(t.Context()); err != nil || w.marked("new") {
		t.Errorf("error %v, marked %t; want the mark removed", err, w.marked("new"))
	}
}
