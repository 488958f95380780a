package nodesync

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/annotations"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/markers"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/nodegroup"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/objects"
	"github.com/headroom-operator/headroom/providers/fit"
)

func TestWhichMarkersANodeShouldHave(t *testing.T) {
	managed := func(quarantined bool) *nodegroup.Group {
		return &nodegroup.Group{Quarantined: quarantined, Objects: nodegroup.Objects{Scalable: &objects.Scalable{Settings: annotations.Settings{OptedIn: true}}}}
	}
	protected := map[string]string{crds.AnnotationProtected: "true", crds.AnnotationScaleDownDisabled: "true"}
	for name, test := range map[string]struct {
		member      *nodegroup.Member
		annotations map[string]string
		holdsRoom   bool
		want        markers.Node
	}{
		"bought, and holds room":      {&nodegroup.Member{Group: managed(false), State: nodegroup.Ready, Ours: true}, nil, true, markers.Node{Protected: true, WasUsable: true}},
		"bought, and still starting":  {&nodegroup.Member{Group: managed(false), State: nodegroup.Starting, Ours: true}, nil, false, markers.Node{}},
		"no longer holds room":        {&nodegroup.Member{Group: managed(false), State: nodegroup.Ready}, protected, false, markers.Node{}},
		"pinned by somebody else":     {&nodegroup.Member{Group: managed(false), State: nodegroup.Ready}, map[string]string{crds.AnnotationScaleDownDisabled: "true"}, true, markers.Node{}},
		"in a quarantined group":      {&nodegroup.Member{Group: managed(true), State: nodegroup.Ready}, protected, false, markers.Node{Protected: true}},
		"in no group that is managed": {nil, protected, true, markers.Node{}},
	} {
		snapshot := nodegroup.NewSnapshot(nil)
		if m := test.member; m != nil {
			m.Node, m.Group.Members = &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n"}}, []*nodegroup.Member{m}
			snapshot.Add(m.Group)
		}
		fit.NewCluster().Read(func(view fit.View) { snapshot.Index(view, nil) })
		s := Syncer{Snapshot: snapshot, Plan: &fit.Plan{Needed: map[string]bool{"n": test.holdsRoom}}}
		if got := s.Wanted(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n", Annotations: test.annotations}}); got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}
