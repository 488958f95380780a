package suite

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
)

const foreignStrategy = "example.com/x"

func TestAnUnsupportedStrategyIsLeftAlone(t *testing.T) {
	f := Shared(t)
	group := f.Group(lab.GroupSpec{Max: 10, Machine: Machine(fourCPUs)})
	foreign := f.BufferOf("foreign", 20, f.Shape("cpu=1"), Strategy(foreignStrategy))
	if event := foreign.AwaitEvent(crds.EventStrategyIgnored); event.Type != corev1.EventTypeNormal {
		t.Errorf("the event is a %s, want Normal", event.Type)
	}

	// A later buffer that has been through every stage shows that the foreign
	// one has had its chance to buy and to be written.
	f.BufferOf("served", 4, f.Shape("cpu=1")).AwaitAvailable()
	group.WantSizes(0, 1)
	if got, want := foreign.Get().ResourceVersion, foreign.Created.ResourceVersion; got != want {
		t.Errorf("resourceVersion went from %s to %s", want, got)
	}
}

func TestTheStrategyFlagServesAnotherString(t *testing.T) {
	f := Exclusive(t)
	f.StartOperator("--strategy", foreignStrategy+"=clusterapi")
	group := f.Group(lab.GroupSpec{Max: 10, Machine: Machine(fourCPUs)})

	f.BufferOf("web", 6, f.Shape("cpu=1"), Strategy(foreignStrategy)).AwaitAvailable()
	group.WantSizes(0, 2)
}

func TestChangingToAnUnsupportedStrategyWithdrawsTheBuffer(t *testing.T) {
	f := Shared(t)
	group := f.Group(lab.GroupSpec{Max: 10, Machine: Machine(fourCPUs)})
	buffer := f.BufferOf("web", 4, f.Shape("cpu=1"))
	buffer.AwaitAvailable()

	buffer.Update(Strategy(foreignStrategy))
	withdrawn := buffer.Await(hasNoStatus)
	group.AwaitSize(0)
	group.AwaitNodes(0)
	group.WantSizes(0, 1, 0)
	if got := buffer.Get().ResourceVersion; got != withdrawn.ResourceVersion {
		t.Errorf("the buffer was written again after it was withdrawn: resourceVersion went from %s to %s", withdrawn.ResourceVersion, got)
	}
}
