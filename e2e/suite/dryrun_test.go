package suite

import (
	"testing"
	"time"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
)

func TestMachinesReleasedWhileTheOperatorIsDownGoOnlyWhenItMayAct(t *testing.T) {
	f := Exclusive(t)
	f.StartOperator()
	released := f.Group(lab.GroupSpec{Max: 10, Machine: Machine(fourCPUs)})
	buffer := f.BufferOf("web", 8, f.Shape("cpu=1"))
	buffer.AwaitAvailable()
	released.AwaitProtected(2)
	f.Check(f.Operator.Stop())
	buffer.Delete()

	other, began := f.Apart(), time.Now()
	wanted := other.Group(lab.GroupSpec{Max: 10, Machine: Machine(fourCPUs)})
	short := other.BufferOf("web", 6, other.Shape("cpu=1"))
	f.StartOperator("--dry-run", "--scale-down-delay=0s")
	f.WantMentions(short.AwaitEvent(crds.EventWouldBuy).Message, "2 machines", wanted.Spec.Name)
	f.WantMentions(wanted.AwaitEvent(crds.EventWouldBuy).Message, other.Namespace+"/web")
	f.WantMentions(short.AwaitUnavailable(crds.ReasonWaitingForNodes).Message, "--dry-run")
	f.WantMentions(released.AwaitEvent(crds.EventWouldGiveBack).Message, "2 machines", "2 to 0")
	f.Check(f.Operator.Stop())
	for _, request := range f.Requests(began) {
		if request.IsWrite() && (request.Object.APIGroup == "cluster.x-k8s.io" || request.Object.Resource == "nodes") {
			t.Errorf("a dry run wrote to %s", request.URI)
		}
	}

	// Protection is lifted later than a give-back without a delay would end.
	f.StartOperator("--scale-down-enabled=false", "--scale-down-delay=0s")
	short.AwaitAvailable()
	released.AwaitProtected(0)
	released.AwaitAtRest(2, 2)
	f.Check(f.Operator.Stop())
	released.WantSizes(0, 2)

	f.StartOperator("--scale-down-delay=1s")
	released.AwaitAtRest(0, 0)
	released.WantSizes(0, 2, 0)
	wanted.WantSizes(0, 2)
}
