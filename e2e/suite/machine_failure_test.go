package suite

import (
	"context"
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
)

// failsOver checks that a group costs one purchase, which goes back, and that the next group is bought.
func failsOver(f *Fixture, spec lab.GroupSpec, requests, why string) {
	f.T.Helper()
	failing := f.Group(spec)
	next := f.Group(lab.GroupSpec{Max: 10, Machine: HeldMachine(fourCPUs + ",nvidia.com/gpu=1")})
	buffer := f.BufferOf("web", 2, f.Shape(requests))

	// Whether the next group's machines then beat the short time-out is up to the test host.
	next.AwaitEvent(crds.EventBought)
	buffer.AwaitSaying(crds.ConditionAvailable, failing.Spec.Name, why)
	for _, event := range []corev1.Event{failing.AwaitEvent(crds.EventBackedOff), buffer.AwaitEvent(crds.EventBackedOff)} {
		f.WantMentions(event.Type+" "+event.Message, corev1.EventTypeWarning, why)
	}
	failing.AwaitAtRest(0, 0)
	f.WantMentions(failing.AwaitEvent(crds.EventGaveBack).Message, "never")
	failing.WantOnlyShrunkAfter(0, 2)
	if sizes := next.history(); slices.Max(sizes) > 2 {
		f.T.Errorf("the next group has had sizes %v, want at most 2", sizes)
	}
}

func turnUnready(f *Fixture, node string) {
	f.T.Helper()
	f.PatchNode(node, `{"status":{"conditions":[{"type":"Ready","status":"False"}]}}`, "status")
}

func TestMachinesThatFail(t *testing.T) {
	f := Exclusive(t)
	// Long enough for a sound machine to arrive on a busy test host.
	f.StartOperator("--provision-timeout=15s", "--scale-down-delay=0s")

	f.Alongside("never joins", func(f *Fixture) {
		machine := Machine(fourCPUs)
		machine.NeverJoins = true
		failsOver(f, lab.GroupSpec{Max: 10, Machine: machine, Annotations: firstChoice()}, "cpu=4", "it has no node")
	})
	f.Alongside("no GPU appears", func(f *Fixture) {
		claimed := Machine(fourCPUs + ",nvidia.com/gpu=1")
		failsOver(f, lab.GroupSpec{Max: 10, Machine: Machine(fourCPUs), Advertised: &claimed, Annotations: firstChoice()},
			"nvidia.com/gpu=1", "its node has no nvidia.com/gpu")
	})
	f.Alongside("never made", func(f *Fixture) {
		annotations := firstChoice("cluster.x-k8s.io/disable-machine-create", "true")
		failsOver(f, lab.GroupSpec{Kind: lab.MachineSet, Max: 10, Machine: Machine(fourCPUs), Annotations: annotations}, "cpu=4", "no machine")
	})
	f.Alongside("turns unready", func(f *Fixture) {
		group := f.Group(lab.GroupSpec{Replicas: 1, Max: 10, Machine: Machine(fourCPUs)})
		group.AwaitAtRest(1, 0)
		buffer := f.BufferOf("web", 2, f.Shape("cpu=4"))
		buffer.AwaitAvailable()
		group.AwaitProtected(2)
		for _, node := range group.AwaitNodes(2) {
			turnUnready(f, node.Name)
		}
		group.AwaitAtRest(4, 3)
		buffer.AwaitAvailable()

		// A younger machine's time runs out after theirs.
		clock := f.Apart()
		held := clock.Group(lab.GroupSpec{Max: 1, Machine: HeldMachine(fourCPUs)})
		clock.BufferOf("clock", 1, clock.Shape("cpu=1"))
		held.AwaitEvent(crds.EventGaveBack)
		group.AwaitAtRest(4, 3)
		if sizes := group.history(); !slices.IsSorted(sizes) {
			f.T.Errorf("the group has had sizes %v, want no decrement", sizes)
		}
	})
}

func TestNodesThatAllBreakAreNotReplacedUpToTheMaximum(t *testing.T) {
	f := Shared(t)
	group := f.Group(lab.GroupSpec{Max: 10, Machine: Machine(fourCPUs)})
	buffer := f.BufferOf("web", 1, f.Shape("cpu=4"))
	broken := map[string]bool{}
	for len(broken) < 3 {
		f.Eventually(func(ctx context.Context) error {
			nodes, err := group.Nodes(ctx)
			for _, node := range nodes {
				if !broken[node.Name] && node.Annotations[crds.AnnotationWasUsable] != "" {
					broken[node.Name] = true
					turnUnready(f, node.Name)
					return nil
				}
			}
			return fmt.Errorf("no further node has arrived (%w)", err)
		})
	}

	f.WantMentions(buffer.AwaitUnavailable(crds.ReasonProvisioningFailed).Message, "3 of the 3 nodes", "unready")
	group.WantSizes(0, 1, 2, 3)
}
