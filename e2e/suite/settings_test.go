package suite

import (
	"context"
	"fmt"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
)

// underEveryProvider runs a test once for each, on a pool whose one node has room for it.
func underEveryProvider(t *testing.T, test func(f *Fixture, strategy BufferEdit)) {
	t.Helper()
	forEachProvider(t, func(f *Fixture, p conformer) {
		f.Node(Machine("cpu=200,memory=800Gi"))
		test(f, Strategy(p.strategy))
	})
}

// awaitHolding waits until the buffer has exactly that many chunks, and as many placeholders if it runs any.
func awaitHolding(b *Buffer, count int32) {
	b.f.T.Helper()
	if b.AwaitChunks(count, count).Strategy() == crds.StrategyPlaceholderPods {
		b.AwaitPlaceholders(int(count), 0)
	}
}

// soon is far enough off that only a timer can notice it. No test depends on getting there first.
func soon() string { return time.Now().Add(3 * time.Second).UTC().Format(time.RFC3339) }

func TestWindowsOpenAndCloseByThemselves(t *testing.T) {
	underEveryProvider(t, func(f *Fixture, strategy BufferEdit) {
		window := func(from, until string) BufferEdit {
			return Annotation(crds.AnnotationSchedule, fmt.Sprintf("[{from: %q, until: %q, replicas: 5}]", from, until))
		}
		buffer := f.BufferOf("ci", 1, f.Shape("cpu=1"), strategy, window("2098-01-01", "2099-01-01"))
		buffer.AwaitSaying(crds.ConditionReadyForProvisioning, "Asked for 1 (spec.replicas)", "next changes at 2098-01-01T00:00:00Z, to 5")

		buffer.Update(window(soon(), "2099-01-01"))
		awaitHolding(buffer, 5)
		buffer.AwaitSaying(crds.ConditionReadyForProvisioning, "schedule window 1", "next changes at 2099-01-01T00:00:00Z, to 1")

		buffer.Update(window("2020-01-01", soon()))
		awaitHolding(buffer, 1)
	})
}

func TestAScheduleStaysWithinLimitsAndQuota(t *testing.T) {
	f := Shared(t)
	always := Annotation(crds.AnnotationSchedule, "- cron: '@daily'\r\n  duration: 25h\r\n  replicas: 20\r\n  timeZone: Pacific/Chatham\r\n")
	buffer := f.BufferOf("ci", 0, f.Shape("cpu=1"), always, LimitedTo("cpu=9"))
	buffer.AwaitGranted(9)
	f.Quota("team", "pods=4")
	buffer.AwaitGranted(4)
}

func TestAnExpiredBufferIsEmptyAndSaysWhy(t *testing.T) {
	underEveryProvider(t, func(f *Fixture, strategy BufferEdit) {
		buffer := f.BufferOf("demo", 3, f.Shape("cpu=1"), strategy, Annotation(crds.AnnotationExpires, "2d"))
		awaitHolding(buffer, 3)
		buffer.AwaitSaying(crds.ConditionReadyForProvisioning, "It expires at "+buffer.Created.CreationTimestamp.Add(48*time.Hour).UTC().Format(time.RFC3339))

		end := soon()
		buffer.Update(Annotation(crds.AnnotationExpires, end))
		awaitHolding(buffer, 0)
		buffer.AwaitSaying(crds.ConditionAvailable, "it expired at "+end)
	})
}

func TestAPercentageOfThePoolFollowsWhatItsPodsRequest(t *testing.T) {
	underEveryProvider(t, func(f *Fixture, strategy BufferEdit) {
		// Neither a DaemonSet nor the buffer's own placeholders may add to the sum: one more millicore would make it 6.
		f.DaemonSet("agent", f.Shape("cpu=1"))
		f.KubectlHere("wait", "daemonset/agent", "--for=jsonpath={.status.numberReady}=1", "--timeout=1m")
		f.AwaitRunning(f.Neighbour().Pods(2, f.Shape("cpu=50"))...)
		buffer := f.BufferOf("pool", 0, f.Shape("cpu=2,memory=4Gi"), strategy, Percentage(10), Annotation(crds.AnnotationPercentageOf, "pool"))
		awaitHolding(buffer, 5)

		f.AwaitRunning(f.Pods(1, f.Shape("memory=280Gi"))...)
		awaitHolding(buffer, 7)
		buffer.AwaitSaying(crds.ConditionReadyForProvisioning, "10% of the memory")
	})
}

func TestMatchingPodsCountTowardsTheSize(t *testing.T) {
	underEveryProvider(t, func(f *Fixture, strategy BufferEdit) {
		seat := f.Shape("cpu=1", ofApp("seat"))
		buffer := f.BufferOf("seats", 4, seat, strategy, Annotation(crds.AnnotationCountsPods, "app=seat"))
		awaitHolding(buffer, 4)

		f.AwaitRunning(f.Pods(1, f.Shape("cpu=1"))...)
		first := f.Pods(3, seat)
		awaitHolding(buffer, 1)
		f.AwaitRunning(f.Pods(2, seat)...)
		buffer.AwaitSaying(crds.ConditionReadyForProvisioning, "Asked for 0 (4 from spec.replicas, less 5 in use)")
		awaitHolding(buffer, 0)
		finishPods(f, first...)
		awaitHolding(buffer, 2)
	})
}

func oneShot(b *crds.CapacityBuffer) {
	Annotation(crds.AnnotationCountsPods, "app=gang")(b)
	Annotation(crds.AnnotationRefill, "never")(b)
}

func TestAUsedChunkIsNotReplacedWhenItsPodEnds(t *testing.T) {
	underEveryProvider(t, func(f *Fixture, strategy BufferEdit) {
		worker := f.Shape("cpu=1", ofApp("gang"))
		buffer := f.BufferOf("gang", 4, worker, strategy, oneShot)
		awaitHolding(buffer, 4)

		finishPods(f, f.Pods(2, worker)...)
		f.Pods(1, worker)
		awaitHolding(buffer, 1)
		buffer.AwaitSaying(crds.ConditionReadyForProvisioning, "less 3 used")
	})
}

func TestUsedChunksAndWindowsAreRightAfterARestart(t *testing.T) {
	f := Exclusive(t)
	operator := f.StartOperator()
	f.Node(Machine("cpu=32"))
	worker := f.Shape("cpu=1", ofApp("gang"))
	gang := f.BufferOf("gang", 8, worker, oneShot)
	pods := f.Pods(3, worker)
	gang.AwaitGranted(5)
	typo := f.BufferOf("typo", 2, f.Shape("cpu=1"))
	typo.AwaitChunks(2, 2)

	operator.Kill()
	f.Check(f.Kube.CoreV1().Pods(f.Namespace).Delete(t.Context(), pods[0].Name, *metav1.NewDeleteOptions(0)))
	finishPods(f, f.Pods(1, worker)...)
	typo.Update(Replicas(9), Annotation(crds.Prefix+"shedule", ""))
	// This window opened while no operator ran.
	missed := f.BufferOf("missed", 0, f.Shape("cpu=1"), Annotation(crds.AnnotationSchedule,
		fmt.Sprintf(`{cron: "%s * * *", duration: 3h, replicas: 6}`, time.Now().UTC().Add(-time.Hour).Format("4 15"))))
	f.Check(operator.Restart(t.Context()))

	gang.AwaitChunks(4, 4)
	missed.AwaitChunks(6, 6)
	typo.AwaitRefused(crds.ReasonInvalidAnnotation)
	typo.AwaitChunks(2, 2)
}

func TestSpareNodesAreWholeWhateverTheirSize(t *testing.T) {
	f := Shared(t)
	small := f.Group(lab.GroupSpec{Max: 4, Machine: Machine(fourCPUs), Annotations: map[string]string{crds.AnnotationPriority: "1"}})
	large := f.Group(lab.GroupSpec{Max: 9, Machine: Machine("cpu=64,memory=256Gi")})
	shape := f.Shape("cpu=100m")
	buffer := f.BufferOf("spare", 3, shape, Annotation(crds.AnnotationUnit, "nodes"))
	buffer.AwaitChunks(3, 3)
	nodes := small.AwaitNodes(3)
	landOn := func(node corev1.Node) {
		pinned := *shape.DeepCopy()
		pinned.Spec.NodeSelector[corev1.LabelHostname] = node.Name
		f.AwaitRunning(f.Pods(1, pinned)...)
	}

	landOn(nodes[0])
	small.AwaitNodes(4)
	landOn(nodes[0])
	// The small group is at its maximum, so the next spare node is of another type.
	landOn(nodes[1])
	large.AwaitNodes(1)
	buffer.AwaitChunks(3, 3)
	small.WantSizes(0, 3, 4)
	large.WantSizes(0, 1)
}

func TestAProviderThatCannotKeepWholeNodesRefusesByName(t *testing.T) {
	f := Shared(t)
	for provider, strategy := range map[string]string{"placeholder": crds.StrategyPlaceholderPods, "injection": crds.StrategyClusterAutoscaler} {
		buffer := f.BufferOf(provider, 1, f.Shape("cpu=1"), Strategy(strategy), Annotation(crds.AnnotationUnit, "nodes"))
		f.WantMentions(buffer.AwaitRefused(crds.ReasonUnsupportedSetting), crds.AnnotationUnit, provider)
	}
}

func TestAMisspeltSettingIsNamedAndTheBufferHoldsWhatItHas(t *testing.T) {
	underEveryProvider(t, func(f *Fixture, strategy BufferEdit) {
		buffer := f.BufferOf("web", 2, f.Shape("cpu=1"), strategy)
		awaitHolding(buffer, 2)

		buffer.Update(Replicas(9), Annotation(crds.Prefix+"expirs", "1h"))
		buffer.AwaitSaying(crds.ConditionReadyForProvisioning, "headroom.sh/expirs", "did you mean headroom.sh/expires?")
		buffer.Update(func(b *crds.CapacityBuffer) {
			b.Annotations = map[string]string{crds.AnnotationSchedule: "{replica: 1}"}
		})
		buffer.AwaitSaying(crds.ConditionReadyForProvisioning, crds.AnnotationSchedule, "did you mean replicas?")
		awaitHolding(buffer, 2)

		buffer.Update(Replicas(3), Annotation(crds.AnnotationSchedule, "[]"))
		awaitHolding(buffer, 3)
	})
}

func TestKubectlScaleSetsTheCount(t *testing.T) {
	underEveryProvider(t, func(f *Fixture, strategy BufferEdit) {
		buffer := f.BufferOf("ci", 2, f.Shape("cpu=1"), strategy)
		awaitHolding(buffer, 2)
		f.KubectlHere("scale", "cb/ci", "--replicas=0")
		awaitHolding(buffer, 0)
	})
}

func TestAHorizontalPodAutoscalerCanDriveABuffer(t *testing.T) {
	f := Shared(t)
	buffer := f.BufferOf("ci", 1, f.Shape("cpu=1"))
	buffer.AwaitGranted(1)
	f.Apply(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: ci}, spec: {minReplicas: 3, maxReplicas: 9,
  scaleTargetRef: {apiVersion: autoscaling.x-k8s.io/v1beta1, kind: CapacityBuffer, name: ci},
  metrics: [{type: External, external: {metric: {name: queue}, target: {type: AverageValue, averageValue: "1"}}}]}}`)

	buffer.AwaitGranted(3)
	// The lab serves no metrics. The controller asks for them only once it has accepted the selector.
	f.Eventually(func(ctx context.Context) error {
		hpa, err := f.Kube.AutoscalingV2().HorizontalPodAutoscalers(f.Namespace).Get(ctx, "ci", metav1.GetOptions{})
		if err != nil {
			return err
		}
		for _, c := range hpa.Status.Conditions {
			if c.Type == autoscalingv2.ScalingActive && c.Reason == "FailedGetExternalMetric" {
				return nil
			}
		}
		return fmt.Errorf("the autoscaler has not asked for its metric: %v", hpa.Status.Conditions)
	})
}
