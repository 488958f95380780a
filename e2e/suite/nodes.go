package suite

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/headroom-operator/headroom/e2e/lab"
	"github.com/headroom-operator/headroom/e2e/lab/sim"
)

const (
	// PoolKey is the key of the label and taint that keep tests apart.
	PoolKey = "lab.headroom.sh/pool"
	// staticLabel holds the namespace of the fixture that must delete a node.
	staticLabel = "lab.headroom.sh/static"
)

// Machine returns a machine with a capacity such as "cpu=4,memory=16Gi".
func Machine(capacity string) sim.Machine {
	return sim.Machine{Capacity: lab.Resources(capacity)}
}

// HeldMachine returns a machine that boots only when Group.Boot says so.
func HeldMachine(capacity string) sim.Machine {
	return sim.Machine{Capacity: lab.Resources(capacity), Boot: sim.Held()}
}

func (f *Fixture) inPool(machine sim.Machine) sim.Machine {
	machine.Labels = labels.Merge(machine.Labels, labels.Set{PoolKey: f.Pool})
	machine.Taints = append(slices.Clone(machine.Taints), corev1.Taint{Key: PoolKey, Value: f.Pool, Effect: corev1.TaintEffectNoSchedule})
	return machine
}

// Node adds a ready node to the pool that belongs to no group.
func (f *Fixture) Node(machine sim.Machine, edits ...func(*corev1.Node)) *corev1.Node {
	f.T.Helper()
	node := f.inPool(machine).Node(f.Pool + "-" + rand.String(5))
	node.Labels[staticLabel] = f.Namespace
	for _, edit := range edits {
		edit(node)
	}
	node, err := f.Kube.CoreV1().Nodes().Create(f.T.Context(), node, metav1.CreateOptions{})
	f.Check(err)
	return node
}

// fourCPUs is the machine of most tests.
const fourCPUs = "cpu=4,memory=16Gi"

// PatchNode applies a strategic merge patch to a node, or to a subresource of it.
func (f *Fixture) PatchNode(name, patch string, subresource ...string) {
	f.T.Helper()
	_, err := f.Kube.CoreV1().Nodes().Patch(f.T.Context(), name, types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{}, subresource...)
	f.Check(err)
}
