package suite

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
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

// A Group is a node group in a test's pool.
type Group struct {
	*lab.Group
	f *Fixture
}

// Group adds a node group to the pool and waits for no node. Its name is the
// pool's, followed by spec.Name or else a number.
func (f *Fixture) Group(spec lab.GroupSpec) *Group {
	f.T.Helper()
	if spec.Name == "" {
		spec.Name = strconv.Itoa(len(f.groups))
	}
	spec.Name = f.Pool + "-" + spec.Name
	spec.Machine = f.inPool(spec.Machine)
	if spec.Advertised != nil {
		spec.Advertised = new(f.inPool(*spec.Advertised))
	}
	created, err := f.AddGroup(f.T.Context(), spec)
	f.Check(err)
	group := &Group{Group: created, f: f}
	f.groups = append(f.groups, group)
	return group
}

// AwaitSize waits until the group's replicas is size.
func (g *Group) AwaitSize(size int) {
	g.f.T.Helper()
	g.f.Eventually(func(ctx context.Context) error {
		sizes, err := g.Sizes(ctx)
		if err == nil && sizes[len(sizes)-1] != size {
			return fmt.Errorf("group %s has had sizes %v, want it to reach %d", g.Spec.Name, sizes, size)
		}
		return err
	})
}

// WantSizes checks every value that the group's replicas has had until now. It
// does not wait, so first wait for the status that says the operator is done.
func (g *Group) WantSizes(want ...int) {
	g.f.T.Helper()
	sizes, err := g.Sizes(g.f.T.Context())
	g.f.Check(err)
	if !slices.Equal(sizes, want) {
		g.f.T.Fatalf("group %s has had sizes %v, want %v", g.Spec.Name, sizes, want)
	}
}

// AwaitNodes waits until the group has exactly that many nodes, and returns them.
func (g *Group) AwaitNodes(count int) []corev1.Node {
	g.f.T.Helper()
	nodes, err := g.Group.AwaitNodes(g.f.T.Context(), count)
	g.f.Check(err)
	return nodes
}
