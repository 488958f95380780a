package suite

import (
	"context"
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
)

// selfSelecting labels a shape, and returns the selector of its own pods.
func selfSelecting(shape *corev1.PodTemplateSpec) *metav1.LabelSelector {
	shape.Labels = labels.Set{"app": "web"}
	return metav1.SetAsLabelSelector(shape.Labels)
}

func heldByGate(shape *corev1.PodTemplateSpec) {
	shape.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/hold"}}
}

// awaitPodsSeen returns once the operator has seen every pod that was made
// before. Watches keep their order, so it waits for the effect of one more.
func awaitPodsSeen(f *Fixture) {
	f.T.Helper()
	aside := f.Neighbour()
	aside.Pool = aside.Namespace
	aside.Node(Machine("cpu=2"))
	aside.AwaitRunning(aside.Pods(1, aside.Shape("cpu=1"))...)
	aside.BufferOf("marker", 2, aside.Shape("cpu=1")).AwaitChunks(1, 2)
}

func TestFourteenChunksThatWantAHostEachBuyThreeBesideEleven(t *testing.T) {
	f := Shared(t)
	for range 11 {
		f.Node(Machine(fourCPUs))
	}
	shape := f.Shape("cpu=100m", func(s *corev1.PodTemplateSpec) {
		s.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelHostname, LabelSelector: selfSelecting(s)}},
		}}
	})
	buffer := f.BufferOf("web", 14, shape)
	buffer.AwaitChunks(11, 14)

	group := f.Group(lab.GroupSpec{Max: 20, Machine: Machine(fourCPUs)})
	buffer.AwaitAvailable()
	group.WantSizes(0, 3)
	f.AwaitRunning(f.Pods(14, shape)...)
}

func TestSixChunksSpreadOverZonesBuyInEach(t *testing.T) {
	f := Shared(t)
	var groups []*Group
	for _, zone := range []string{"a", "b", "c"} {
		machine := HeldMachine("cpu=8,memory=16Gi")
		machine.Labels = labels.Set{corev1.LabelTopologyZone: zone}
		groups = append(groups, f.Group(lab.GroupSpec{Name: zone, Max: 5, Machine: machine}))
	}
	// A chunk that fits nowhere makes the status name each group, once the operator knows them all.
	probe := f.BufferOf("probe", 1, f.Shape("cpu=64"))
	probe.Await(func(b *crds.CapacityBuffer) error {
		return namesAll(b, groups[0].Spec.Name, groups[1].Spec.Name, groups[2].Spec.Name)
	})
	shape := f.Shape("cpu=1", func(s *corev1.PodTemplateSpec) {
		s.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			TopologyKey: corev1.LabelTopologyZone, MaxSkew: 1, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: selfSelecting(s),
		}}
	})
	buffer := f.BufferOf("web", 6, shape)
	for _, group := range groups {
		group.AwaitSize(1)
	}
	for _, group := range groups {
		group.Boot(1)
		group.AwaitNodes(1)
	}
	buffer.AwaitAvailable()
	for _, group := range groups {
		group.WantSizes(0, 1)
	}
	f.AwaitRunning(f.Pods(6, shape)...)
}

func namesAll(buffer *crds.CapacityBuffer, words ...string) error {
	said := fmt.Sprint(buffer.Status.Conditions)
	for _, word := range words {
		if !strings.Contains(said, word) {
			return fmt.Errorf("%s does not name %s", said, word)
		}
	}
	return nil
}

func TestBuffersThatShareAPoolShareNoRoomAndPackWell(t *testing.T) {
	f := Shared(t)
	small, large := f.BufferOf("small", 3, f.Shape("cpu=1")), f.BufferOf("large", 3, f.Shape("cpu=3"))
	small.AwaitChunks(0, 3)
	large.AwaitChunks(0, 3)

	// Oldest first would need four machines.
	group := f.Group(lab.GroupSpec{Max: 3, Machine: Machine(fourCPUs)})
	small.AwaitAvailable()
	large.AwaitAvailable()
	group.WantSizes(0, 3)

	late := f.BufferOf("late", 1, f.Shape("cpu=2"))
	late.AwaitUnavailable(crds.ReasonMaxSizeReached)
	late.AwaitChunks(0, 1)
	small.AwaitChunks(3, 3)
}

func TestAChunkTooLargeForEveryGroupIsInfeasible(t *testing.T) {
	f := Shared(t)
	group := f.Group(lab.GroupSpec{Max: 10, Machine: Machine("cpu=8,memory=32Gi")})
	buffer := f.BufferOf("huge", 1, f.Shape("cpu=64"))
	buffer.Await(func(b *crds.CapacityBuffer) error { return namesAll(b, group.Spec.Name, "64 cpu") })
	buffer.AwaitUnavailable(crds.ReasonInfeasible)

	f.BufferOf("later", 1, f.Shape("cpu=1")).AwaitAvailable()
	group.WantSizes(0, 1)
}

func TestGatedAndStuckPodsBuyNothing(t *testing.T) {
	f := Shared(t)
	group := f.Group(lab.GroupSpec{Max: 10, Machine: Machine(fourCPUs)})
	f.Pods(2, f.Shape("cpu=3", heldByGate))
	f.Pods(1, f.Shape("cpu=3", func(s *corev1.PodTemplateSpec) { s.Spec.SchedulerName = "absent" }))
	for _, stuck := range []func(*corev1.PodTemplateSpec){
		func(s *corev1.PodTemplateSpec) { s.Spec.NodeSelector["disk"] = "none-such" },
		func(s *corev1.PodTemplateSpec) { s.Spec.Tolerations = nil },
		func(s *corev1.PodTemplateSpec) { s.Spec.Containers[0].Resources.Requests = lab.Resources("cpu=64") },
		func(s *corev1.PodTemplateSpec) {
			s.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
				PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "missing"},
			}}}
		},
	} {
		f.AwaitUnschedulable(f.Pods(1, f.Shape("cpu=3", stuck))...)
	}
	awaitPodsSeen(f)

	f.BufferOf("web", 4, f.Shape("cpu=1")).AwaitAvailable()
	group.WantSizes(0, 1)
}

func TestOnlyAGPUChunkBuysAGPUMachine(t *testing.T) {
	f := Shared(t)
	plain := f.Group(lab.GroupSpec{Name: "plain", Max: 5, Machine: Machine(fourCPUs)})
	gpus := f.Group(lab.GroupSpec{Name: "gpus", Max: 5, Machine: Machine(fourCPUs + ",nvidia.com/gpu=2")})
	f.BufferOf("train", 3, f.Shape("cpu=2,nvidia.com/gpu=1")).AwaitAvailable()
	f.BufferOf("web", 1, f.Shape("cpu=3")).AwaitAvailable()
	gpus.WantSizes(0, 2)
	plain.WantSizes(0, 1)
}

func TestChunksWithOneHostPortTakeAMachineEach(t *testing.T) {
	f := Shared(t)
	group := f.Group(lab.GroupSpec{Max: 5, Machine: Machine(fourCPUs)})
	shape := f.Shape("cpu=100m", func(s *corev1.PodTemplateSpec) {
		s.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80}}
	})
	f.BufferOf("web", 2, shape).AwaitAvailable()
	f.BufferOf("rival", 1, shape).AwaitAvailable()
	group.WantSizes(0, 2, 3)
}

func TestDaemonSetsComeOffMachinesToCome(t *testing.T) {
	f := Shared(t)
	agent := f.Shape("cpu=1500m")
	selector := selfSelecting(&agent)
	_, err := f.Kube.AppsV1().DaemonSets(f.Namespace).Create(t.Context(), &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Name: "agent"}, Spec: appsv1.DaemonSetSpec{Selector: selector, Template: agent},
	}, metav1.CreateOptions{})
	f.Check(err)
	group := f.Group(lab.GroupSpec{Max: 10, Machine: Machine(fourCPUs)})
	// The status of a chunk that is too large shows when the operator has seen the DaemonSet.
	buffer := f.BufferOf("probe", 1, f.Shape("cpu=5"))
	buffer.Await(func(b *crds.CapacityBuffer) error { return namesAll(b, "2500m") })

	f.BufferOf("web", 6, f.Shape("cpu=1")).AwaitAvailable()
	group.WantSizes(0, 3)
}

func TestExpendablePodsAreRoomOnlyForAShapeThatPreempts(t *testing.T) {
	f := Shared(t)
	class := func(name string, value int32, policy corev1.PreemptionPolicy) func(*corev1.PodTemplateSpec) {
		classes := f.Kube.SchedulingV1().PriorityClasses()
		name = f.Namespace + "-" + name
		_, err := classes.Create(t.Context(), &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: name}, Value: value, PreemptionPolicy: &policy}, metav1.CreateOptions{})
		f.Check(err)
		t.Cleanup(func() { f.Check(classes.Delete(context.Background(), name, metav1.DeleteOptions{})) })
		edit := func(s *corev1.PodTemplateSpec) { s.Spec.PriorityClassName = name }
		// Admission learns of the class from a watch.
		f.Eventually(func(ctx context.Context) error {
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "probe"}, Spec: f.Shape("", edit).Spec}
			_, err := f.Kube.CoreV1().Pods(f.Namespace).Create(ctx, pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
			return err
		})
		return edit
	}
	f.Node(Machine(fourCPUs))
	f.AwaitRunning(f.Pods(3, f.Shape("cpu=1", class("filler", -100, corev1.PreemptLowerPriority)))...)

	polite := f.BufferOf("polite", 4, f.Shape("cpu=1", class("polite", 0, corev1.PreemptNever)))
	polite.AwaitChunks(1, 4)
	polite.Delete()
	f.BufferOf("web", 4, f.Shape("cpu=1")).AwaitAvailable()
	f.AwaitRunning(f.Pods(4, f.Shape("cpu=1"))...)
}

func TestANominatedPodTakesRoomOnItsNode(t *testing.T) {
	f := Shared(t)
	node := f.Node(Machine(fourCPUs))
	pod := f.Pods(1, f.Shape("cpu=3", heldByGate))[0]
	buffer := f.BufferOf("web", 4, f.Shape("cpu=1"))
	buffer.AwaitAvailable()

	patch := fmt.Appendf(nil, `{"status":{"nominatedNodeName":%q}}`, node.Name)
	_, err := f.Kube.CoreV1().Pods(f.Namespace).Patch(t.Context(), pod.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	f.Check(err)
	buffer.AwaitChunks(1, 4)
}

func TestWhatIsNotModelledIsUnknownByName(t *testing.T) {
	f := Shared(t)
	f.Node(Machine(fourCPUs))
	for field, edit := range map[string]func(*corev1.PodTemplateSpec){
		"schedulerName": func(s *corev1.PodTemplateSpec) { s.Spec.SchedulerName = "other" },
		"resourceClaims": func(s *corev1.PodTemplateSpec) {
			s.Spec.ResourceClaims = []corev1.PodResourceClaim{{Name: "gpu", ResourceClaimTemplateName: new("gpu")}}
		},
	} {
		buffer := f.BufferOf(strings.ToLower(field), 1, f.Shape("cpu=1", edit))
		f.WantMentions(buffer.AwaitCondition(crds.ConditionAvailable, metav1.ConditionUnknown, crds.ReasonNotModelled).Message, field)
	}
}
