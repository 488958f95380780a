package suite

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
)

func TestBuffersOfOneNameInTwoNamespacesAreIndependent(t *testing.T) {
	f := Shared(t)
	neighbour := f.Neighbour()
	group := f.Group(lab.GroupSpec{Max: 10, Machine: Machine(fourCPUs)})

	ours := f.BufferOf("web", 4, f.Shape("cpu=1"))
	ours.AwaitChunks(4, 4)
	theirs := neighbour.BufferOf("web", 2, f.Shape("cpu=4"))
	theirs.AwaitChunks(2, 2)
	ours.AwaitChunks(4, 4)
	group.WantSizes(0, 1, 3)

	ours.Delete()
	group.AwaitNodes(2)
	theirs.AwaitAvailable()
	group.WantSizes(0, 1, 3, 2)
}

func TestAMissingTemplateIsAConditionUntilItAppearsInTheSameNamespace(t *testing.T) {
	f := Shared(t)
	group := f.Group(lab.GroupSpec{Max: 10, Machine: Machine(fourCPUs)})
	// Six of these would need six machines.
	f.Neighbour().Template("chunk", f.Shape("cpu=4"))

	buffer := f.Buffer("web", OfTemplate("chunk"), Replicas(6))
	missing := buffer.AwaitCondition(crds.ConditionReadyForProvisioning, metav1.ConditionFalse, crds.ReasonPodTemplateNotFound)
	f.WantMentions(missing.Message, "chunk")
	group.WantSizes(0)

	f.Template("chunk", f.Shape("cpu=1"))
	buffer.AwaitCondition(crds.ConditionReadyForProvisioning, metav1.ConditionTrue, "")
	buffer.AwaitAvailable()
	group.WantSizes(0, 2)
}
