package crds

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

func TestABufferThatDoesNotFitOurTypesFailsNoListOrWatch(t *testing.T) {
	const (
		head = `"apiVersion": "autoscaling.x-k8s.io/v1beta1", "kind": "CapacityBuffer`
		huge = `{` + head + `", "spec": {"replicas": 3000000000, "percentage": 9e18}, "status": {"replicas": 3000000000}}`
		good = `{` + head + `", "spec": {"replicas": 1, "limits": {"memory": 68719476736}}, "status": {"replicas": 1}}`
	)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.URL.Query().Has("watch") {
			fmt.Fprintf(w, `{"type": "ADDED", "object": %s}`, huge)
		} else {
			fmt.Fprintf(w, `{%sList", "items": [%s, %s]}`, head, huge, good)
		}
	}))
	defer server.Close()
	client, err := NewClient(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	wantMended := func(b *CapacityBuffer) {
		t.Helper()
		if b == nil || *b.Spec.Replicas != math.MaxInt32 || *b.Spec.Percentage != math.MaxInt32 || b.Status.Replicas != nil {
			t.Errorf("the huge buffer was read as %+v", b)
		}
	}

	list, err := client.Buffers("").List(t.Context(), metav1.ListOptions{})
	if err != nil || len(list.Items) != 2 {
		t.Fatalf("got %+v, %v", list, err)
	}
	wantMended(&list.Items[0])
	if b := list.Items[1]; *b.Spec.Replicas != 1 || b.Spec.Limits["memory"] != "68719476736" || b.Status.Replicas == nil {
		t.Errorf("the good buffer was read as %+v", b)
	}

	watch, err := client.Buffers("").Watch(t.Context(), metav1.ListOptions{})
	if err != nil {
		t.Fatal(err)
	}
	defer watch.Stop()
	watched, _ := (<-watch.ResultChan()).Object.(*CapacityBuffer)
	wantMended(watched)
}
