package suite

import (
	"fmt"
	"math"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
)

// pausedDeployment has a size but makes no pods, so it can be as large as a test likes.
func pausedDeployment(f *Fixture, name string, replicas int, shape corev1.PodTemplateSpec) BufferEdit {
	f.T.Helper()
	shape.Labels = map[string]string{"app": name}
	f.Apply(fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %[1]s},
  spec: {paused: true, replicas: %[2]d, selector: {matchLabels: {app: %[1]s}}, template: %[3]s}}`, name, replicas, inlineJSON(f, shape)))
	return OfWorkload("apps", "Deployment", name)
}

func TestReplicasPercentageAndLimitsCombine(t *testing.T) {
	f := Shared(t)
	cases := []struct {
		name     string
		workload int
		edits    []BufferEdit
		want     int32
	}{
		{"rounds-up", 11, []BufferEdit{Percentage(10)}, 2},
		{"replicas-win", 100, []BufferEdit{Replicas(50), Percentage(20)}, 50},
		{"percentage-wins", 50, []BufferEdit{Replicas(1), Percentage(10)}, 5},
		{"limits-alone", 1, []BufferEdit{LimitedTo("cpu=4,memory=6Gi")}, 6},
		{"limits-cut-replicas", 1, []BufferEdit{Replicas(10), LimitedTo("cpu=2")}, 4},
		{"limits-cut-percentage", 100, []BufferEdit{Percentage(20), LimitedTo("cpu=2")}, 4},
		{"all-three", 100, []BufferEdit{Replicas(3), Percentage(7), LimitedTo("cpu=4")}, 7},
		{"zero-is-not-unset", 5, []BufferEdit{Replicas(0), LimitedTo("cpu=4")}, 0},
		{"empty-workload-fills-no-limits", 0, []BufferEdit{Percentage(20), LimitedTo("cpu=4")}, 0},
		{"product-saturates", math.MaxInt32, []BufferEdit{Percentage(math.MaxInt32)}, math.MaxInt32},
		{"quotient-saturates", 1, []BufferEdit{LimitedTo("cpu=9E")}, math.MaxInt32},
	}
	var buffers []*Buffer
	for _, c := range cases {
		buffers = append(buffers, f.Buffer(c.name, append(c.edits, pausedDeployment(f, c.name, c.workload, f.Shape("cpu=500m,memory=1Gi")))...))
	}
	for i, c := range cases {
		buffers[i].AwaitGranted(c.want)
	}
}

func TestALimitThatThePodDoesNotRequestIsAWarning(t *testing.T) {
	f := Shared(t)
	buffer := f.BufferOf("web", 10, f.Shape("cpu=1,memory=1Gi"), LimitedTo("cpu=4,memroy=1Gi"))

	buffer.AwaitGranted(4)
	buffer.AwaitSaying(crds.ConditionReadyForProvisioning, `"memroy"`, "spelling")
	if event := buffer.AwaitEvent(crds.EventUnusedLimit); event.Type != corev1.EventTypeWarning {
		t.Errorf("the event is %s, want a Warning", event.Type)
	}
}

func TestABadLimitHoldsItsBufferAndHarmsNoOther(t *testing.T) {
	f := Shared(t)
	f.Node(Machine(fourCPUs))
	bad := f.BufferOf("bad", 2, f.Shape("cpu=1"))
	good := f.BufferOf("good", 1, f.Shape("cpu=1"))
	bad.AwaitChunks(2, 2)

	// The CRD's pattern admits each of these.
	for i, value := range []string{"1e1.5", "1e2147483647", "1e-999999999", "-1", strings.Repeat("9", 100_000)} {
		bad.Update(LimitedTo("cpu=" + value))
		f.WantMentions(bad.AwaitRefused(crds.ReasonInvalidLimits), "spec.limits", "cpu")
		bad.AwaitChunks(2, 2)
		good.Update(Replicas(int32(i % 2)))
		good.AwaitGranted(int32(i % 2))
	}
}

func TestAPercentageBeyondInt32HarmsNoOtherBuffer(t *testing.T) {
	f := Shared(t)
	pausedDeployment(f, "web", 1, f.Shape("cpu=1"))
	created, err := rawBuffers(f, crds.Version).Create(t.Context(), rawBuffer(f, crds.Version,
		"spec: {scalableRef: {kind: Deployment, name: web}, percentage: 3000000000, limits: {cpu: 3}}"), metav1.CreateOptions{})
	if apierrors.IsInvalid(err) {
		t.Skip("this API server enforces int32")
	}
	f.Check(err)

	f.BufferOf("good", 1, f.Shape("cpu=1")).AwaitGranted(1)
	f.Existing(created.GetName()).AwaitGranted(3)
}

func TestKubectlShowsAskedGrantedAndReadyAndWhyTheyDiffer(t *testing.T) {
	f := Shared(t)
	group := f.Group(lab.GroupSpec{Max: 1, Machine: Machine(fourCPUs)})
	f.Quota("team", "requests.cpu=6")
	buffer := f.BufferOf("web", 10, f.Shape("cpu=1"), LimitedTo("cpu=8"))
	row := func() string {
		return strings.Join(strings.Fields(f.KubectlHere("get", "cb", "web", "--no-headers")), " ")
	}

	buffer.AwaitChunks(4, 6)
	buffer.AwaitUnavailable(crds.ReasonMaxSizeReached)
	f.WantMentions(row(), "web 4 6 False MaxSizeReached", "4 of 6 ready", "asked for 10", "spec.limits on cpu", "ResourceQuota team", group.Spec.Name)

	// All that was granted is there, and still it must not look whole.
	buffer.Update(LimitedTo("cpu=3"))
	buffer.AwaitCondition(crds.ConditionAvailable, metav1.ConditionTrue, crds.ReasonLimitedByLimits)
	f.WantMentions(row(), "web 3 3 True LimitedByLimits", "asked for 10")
}
