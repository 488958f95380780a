package suite

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
)

// wantNoCalls fails if the operator has asked anything about the test's namespace, or its groups, since a time.
func wantNoCalls(f *Fixture, since time.Time) {
	f.T.Helper()
	for _, r := range f.Requests(since) {
		ours := r.Object.Namespace == f.Namespace || slices.ContainsFunc(f.groups, func(g *Group) bool { return g.Spec.Name == r.Object.Name })
		// Events go out in the background, some time after their cause.
		if ours && r.Object.Resource != "events" {
			f.T.Errorf("the operator called %s %s", r.Verb, r.URI)
		}
	}
}

func TestAtRestThereAreNoCalls(t *testing.T) {
	f := Shared(t)
	node := f.Node(Machine("cpu=16"))
	f.Quota("team", "requests.cpu=100")
	f.Deployment("web", 1, f.Shape("cpu=1"))
	f.Buffer("broken", OfTemplate("missing"), Replicas(1)).AwaitRefused(crds.ReasonPodTemplateNotFound)
	f.Buffer("web", OfWorkload("apps", "Deployment", "web"), Percentage(200)).AwaitChunks(2, 2)
	f.BufferOf("short", 20, f.Shape("cpu=1,memory=1Gi"), Strategy(crds.StrategyClusterAutoscaler)).AwaitChunks(0, 20)
	letTheOperatorRun(f)

	rest := time.Now()
	// None of this changes any result.
	f.KubectlHere("label", "deployment/web", "podtemplate/short", "cb/web", "resourcequota/team", "node/"+node.Name, "example.com/team=a")
	f.KubectlHere("annotate", "cb/short", "example.com/note=b")
	letTheOperatorRun(f)
	wantNoCalls(f, rest)
}

func TestARivalStatusWriterGetsAWarningAndTheBuffer(t *testing.T) {
	f := Shared(t)
	group := f.Group(lab.GroupSpec{Max: 10, Machine: Machine(fourCPUs)})
	shape := f.Shape("cpu=1")
	buffer := f.BufferOf("web", 4, shape)
	buffer.AwaitAvailable()
	overwrite := func() {
		_, err := f.Buffers().Patch(t.Context(), "web", types.MergePatchType, []byte(`{"status": {"replicas": 99}}`),
			metav1.PatchOptions{FieldManager: "rival"}, "status")
		f.Check(err)
	}

	for range 3 {
		overwrite()
		buffer.AwaitGranted(4)
	}
	overwrite()
	buffer.AwaitCondition(crds.ConditionAvailable, metav1.ConditionUnknown, crds.ReasonStatusContested)
	event := buffer.AwaitEvent(crds.EventStatusContested)
	f.WantMentions(event.Type+" "+event.Message, corev1.EventTypeWarning, `"rival"`)

	steppedBack := time.Now()
	f.AwaitRunning(f.Pods(4, shape)...)
	letTheOperatorRun(f)
	group.WantSizes(0, 1)
	for _, r := range f.Requests(steppedBack) {
		if r.Object.Namespace == f.Namespace && r.Object.Resource == crds.Resource {
			t.Errorf("the operator called %s %s", r.Verb, r.URI)
		}
	}

	buffer.Update(Replicas(3))
	buffer.AwaitAvailable()
	group.WantSizes(0, 1, 2)
}

func TestACRDWithoutOurAdditionsCausesNoWriteLoop(t *testing.T) {
	f := OwnLab(t, lab.Options{})
	objects, err := lab.ParseManifests([]byte(crds.Manifest))
	f.Check(err)
	versions, _, err := unstructured.NestedSlice(objects[0].Object, "spec", "versions")
	f.Check(err)
	for _, item := range versions {
		version := item.(map[string]any)
		unstructured.RemoveNestedField(version, "subresources", "scale")
		for _, field := range []string{"readyReplicas", "selector"} {
			unstructured.RemoveNestedField(version, "schema", "openAPIV3Schema", "properties", "status", "properties", field)
		}
	}
	f.Check(unstructured.SetNestedSlice(objects[0].Object, versions, "spec", "versions"))
	f.Check(f.Lab.Apply(t.Context(), objects...))
	f.Node(Machine(fourCPUs))
	buffer := f.BufferOf("web", 6, f.Shape("cpu=1"), Strategy(crds.StrategyClusterAPI))
	f.Eventually(func(ctx context.Context) error {
		if _, err := rawBuffers(f, crds.Version).Get(ctx, "web", metav1.GetOptions{}, "scale"); !apierrors.IsNotFound(err) {
			return errors.New("/scale is still served")
		}
		return nil
	})

	f.StartOperator()
	buffer.AwaitSaying(crds.ConditionAvailable, "4 of 6 ready")
	buffer.Update(Replicas(3))
	buffer.AwaitAvailable()
	if ready := buffer.Get().Status.ReadyReplicas; ready != nil {
		t.Fatalf("the CRD kept readyReplicas %d", *ready)
	}
	rest := time.Now()
	f.KubectlHere("annotate", "cb/web", "example.com/note=a")
	letTheOperatorRun(f)
	wantNoCalls(f, rest)
}
