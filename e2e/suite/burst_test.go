package suite

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
	"github.com/headroom-operator/headroom/e2e/lab/sim"
)

func TestABurstStartsAtOnceAndTheBufferRefills(t *testing.T) {
	f := Shared(t)
	group := f.Group(lab.GroupSpec{Max: 10, Machine: HeldMachine(fourCPUs)})
	shape := f.Shape("cpu=1")
	buffer := f.BufferOf("web", 6, shape)

	group.AwaitSize(2)
	buffer.AwaitUnavailable(crds.ReasonWaitingForNodes)
	group.Boot(1)
	f.Check(HasCondition(buffer.AwaitChunks(4, 6), crds.ConditionAvailable, metav1.ConditionFalse, crds.ReasonWaitingForNodes))
	group.Boot(1)
	buffer.AwaitAvailable()
	group.WantSizes(0, 2)

	// No further machine can boot, so the pods run only if the room was there.
	f.AwaitRunning(f.Pods(6, shape)...)
	buffer.AwaitChunks(2, 6)
	group.AwaitSize(3)
	group.Boot(1)
	buffer.AwaitAvailable()
	group.WantSizes(0, 2, 3)
}

func TestANodeThatIsStartingUpIsNotYetRoom(t *testing.T) {
	f := Shared(t)
	machine := Machine(fourCPUs)
	machine.Startup = sim.Held()
	machine.StartupTaints = []corev1.Taint{{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule}}
	group := f.Group(lab.GroupSpec{Max: 10, Machine: machine})
	buffer := f.BufferOf("web", 6, f.Shape("cpu=1"))

	group.AwaitNodes(2)
	group.FinishStartup(1)
	f.Check(HasCondition(buffer.AwaitChunks(4, 6), crds.ConditionAvailable, metav1.ConditionFalse, crds.ReasonWaitingForNodes))
	group.FinishStartup(1)
	buffer.AwaitAvailable()
	group.WantSizes(0, 2)
}

func TestRoomThatExistsIsNotBought(t *testing.T) {
	f := Shared(t)
	f.Node(Machine(fourCPUs))
	group := f.Group(lab.GroupSpec{Max: 10, Machine: Machine(fourCPUs)})
	shape := f.Shape("cpu=1")
	// Once this pod runs, the node is old news to every watcher.
	f.AwaitRunning(f.Pods(1, shape)...)

	buffer := f.BufferOf("web", 3, shape)
	buffer.AwaitAvailable()
	group.WantSizes(0)

	buffer.Update(Replicas(4))
	buffer.AwaitAvailable()
	group.WantSizes(0, 1)
}

func TestAGroupGrowsNoFurtherThanItsMaximum(t *testing.T) {
	f := Shared(t)
	group := f.Group(lab.GroupSpec{Max: 2, Machine: Machine(fourCPUs)})
	buffer := f.BufferOf("web", 10, f.Shape("cpu=1"))

	buffer.AwaitChunks(8, 10)
	f.WantMentions(buffer.AwaitUnavailable(crds.ReasonMaxSizeReached).Message, "8 of 10", group.Spec.Name)
	group.WantSizes(0, 2)
}
