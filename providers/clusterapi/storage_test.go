package clusterapi

import (
	"strings"
	"testing"
	"time"

	storagev1 "k8s.io/api/storage/v1"

	"github.com/headroom-operator/headroom/providers/clusterapi/internal/annotations"
	"github.com/headroom-operator/headroom/providers/fit"
)

const diskDriver = "disk.example.com"

// csiNodes is a fit.Storage that holds one driver's limit by node.
type csiNodes map[string]int64

func (c csiNodes) Version() uint64                                      { return uint64(len(c)) }
func (csiNodes) Drivers() ([]string, bool)                              { return []string{diskDriver}, true }
func (csiNodes) Attachments(string) []fit.Mount                         { return nil }
func (csiNodes) Claim(_, _ string) fit.Mount                            { return fit.Mount{} }
func (csiNodes) BytesOn(_, _ string) int64                              { return 0 }
func (csiNodes) Capacities() map[string][]*storagev1.CSIStorageCapacity { return nil }

func (c csiNodes) VolumeLimits(node string) map[string]int64 {
	if limit, ok := c[node]; ok {
		return map[string]int64{diskDriver: limit}
	}
	return nil
}

// newDiskWorld has a group of machines that hold ten chunks by CPU, and a buffer whose pods each have a volume.
func newDiskWorld(t *testing.T, chunks int64, more ...string) (*world, csiNodes) {
	t.Helper()
	w, limits := newWorld(t, optedIn("set", append(more, annotations.CapacityPrefix+"cpu", "30")...)), csiNodes{}
	w.ledger.SetStorage(limits)
	w.chunks, w.volumes = chunks, fit.Volumes{Mounts: []fit.Mount{{Driver: diskDriver}}}
	return w, limits
}

func TestADeclaredAttachLimitBuysAllAtOnceAndWaitsForTheDriver(t *testing.T) {
	w, limits := newDiskWorld(t, 4, annotations.CapacityPrefix+"csi-driver", diskDriver+"=2")
	w.mustSettle()
	w.wantSize("set", 2, 2)

	w.addMachine("set", "a", "30")
	w.addMachine("set", "b", "30")
	w.wait(time.Minute)
	if ready := w.plan().plan.Outcomes["buffer"].Ready; ready != 0 {
		t.Errorf("%d are ready on nodes without the driver", ready)
	}
	limits["a"] = 2
	w.restart()
	w.wait(time.Minute)
	limits["b"] = 2
	w.wait(time.Hour)
	w.wantSize("set", 2, 2)
	if ready := w.plan().plan.Outcomes["buffer"].Ready; ready != 4 {
		t.Errorf("%d are ready, want 4", ready)
	}
}

func TestAnAttachLimitIsLearntFromOneMachineAndStored(t *testing.T) {
	w, limits := newDiskWorld(t, 6)
	w.mustSettle()
	w.addMachine("set", "a", "30")
	w.wait(time.Minute)
	w.wantSize("set", 1, 1)

	limits["a"] = 2
	w.mustSettle()
	w.wantSize("set", 3, 3)
	if stored := w.set("set").Stored.Observed.Storage; stored == nil || stored.Volumes[diskDriver] != 2 {
		t.Errorf("the group has stored %+v", stored)
	}

	delete(limits, "a") // Its driver restarts.
	w.mustSettle()
	if stored := w.set("set").Stored.Observed.Storage; stored.Volumes[diskDriver] != 2 {
		t.Errorf("the group has stored %+v", stored)
	}
}

func TestAGroupWhoseNodesNeverGetTheDriverIsTriedAgainWithOneMachine(t *testing.T) {
	w, limits := newDiskWorld(t, 6)
	w.config.ScaleDown = false
	w.restart()
	w.mustSettle()
	w.addMachine("set", "a", "30")
	w.wait(16 * time.Minute)
	w.wantSize("set", 1, 1)
	if verdict := w.plan().verdict(); !strings.Contains(verdict.Detail, "lack the CSI driver "+diskDriver) {
		t.Errorf("the verdict is %+v", verdict)
	}

	w.wait(30 * time.Minute)
	w.wantSize("set", 2, 2)
	w.addMachine("set", "b", "30")
	w.wait(time.Minute)
	w.wantSize("set", 2, 2)

	limits["b"] = 2
	w.mustSettle()
	w.wantSize("set", 4, 4)
}
