package suite

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
)

// threeZones returns a group that has a node in each of the zones a, b and c, and makes its next ones in the given zones.
func threeZones(f *Fixture, next ...string) *Group {
	f.T.Helper()
	machine := Machine(fourCPUs)
	machine.Zones = append([]string{"a", "b", "c"}, next...)
	group := f.Group(lab.GroupSpec{Replicas: 3, Max: 30, Machine: machine})
	group.AwaitInitialized(3)
	f.OutwaitPurchase()
	return group
}

func TestAGroupThatMakesNodesInThreeZonesInTurnIsBoughtUntilTheSpreadFits(t *testing.T) {
	f := Shared(t)
	group := threeZones(f)

	f.BufferOf("web", 24, f.Shape("cpu=1", spreadOverZones)).AwaitAvailable()
	f.OutwaitGiveBack()
	group.WantSizes(3, 6)
}

func TestAMachineThatLandsInTheWrongZoneIsMadeUpForAndGoesBack(t *testing.T) {
	f := Shared(t)
	group := threeZones(f, "a", "a", "b", "c")
	buffer := f.BufferOf("web", 24, f.Shape("cpu=1", spreadOverZones))

	buffer.AwaitAvailable()
	group.AwaitAtRest(6, 3)
	buffer.AwaitChunks(24, 24)
	group.AwaitPurchases(3, 1)
}

func TestAZoneThatNoMachineLandsInIsGivenUpAndNamed(t *testing.T) {
	f := Shared(t)
	group := threeZones(f, slices.Repeat([]string{"a", "b"}, 15)...)
	buffer := f.BufferOf("web", 24, f.Shape("cpu=1", spreadOverZones))

	// The machines come one after another, which is too much for a single wait on a busy test host.
	for least := range 8 {
		group.AwaitBought(least, 9)
	}
	buffer.AwaitSaying(crds.ConditionAvailable, group.Spec.Name, corev1.LabelTopologyZone+"=c", "one group for each zone")
	buffer.AwaitUnavailable(crds.ReasonInfeasible)
	// One more node in each of a and b takes a chunk, which is all that the skew allows.
	for most := 11; most > 5; most-- {
		group.AwaitSizeBetween(5, most)
	}
	group.AwaitAtRest(5, 2)
	buffer.AwaitChunks(14, 24)
	// The first three nodes arrive in any order, so up to two of them count towards the nine that miss the zone.
	group.AwaitBought(7, 9)
}
