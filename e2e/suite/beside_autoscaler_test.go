package suite

import (
	"testing"

	"github.com/headroom-operator/headroom/e2e/lab"
)

func TestBesideClusterAutoscalerSpareNodesStayAndReleasedOnesGo(t *testing.T) {
	NeedsAutoscaler(t)
	f := Exclusive(t)
	f.StartOperator()
	group := f.Group(lab.GroupSpec{Replicas: 1, Max: 10, Machine: Machine(fourCPUs)})
	// Cluster Autoscaler would drain so lightly used a node into any spare one.
	f.Deployment("app", 1, f.Shape("cpu=1"))
	pod := &f.AwaitPods(1, "status.phase=Running")[0]
	f.StartAutoscaler("--scale-down-unneeded-time=4s")

	buffer := f.BufferOf("web", 2, f.Shape("cpu=4"))
	buffer.AwaitAvailable()
	group.AwaitProtected(3)
	for range 2 {
		outwaitAutoscaler(f)
	}
	group.WantSizes(1, 3)
	f.WantUndisturbed(pod)

	// Either of the two may be the one to remove a released node.
	buffer.Update(Replicas(1))
	group.AwaitAtRest(2, 1)
	outwaitAutoscaler(f)
	buffer.AwaitAvailable()
	f.WantUndisturbed(pod)

	buffer.Delete()
	group.AwaitAtRest(1, 0)
	group.AwaitProtected(0)
	outwaitAutoscaler(f)
	group.WantSizes(1, 3, 2, 1)
}
