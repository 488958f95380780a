package nodegroup

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-operator/headroom/providers/clusterapi/internal/annotations"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/objects"
	"github.com/headroom-operator/headroom/providers/fit"
)

// script is a group whose nodes, stored state and restarts a test plays in any order.
type script struct {
	t       *testing.T
	now     time.Time
	tracker *Tracker
	nodes   []*corev1.Node
	// cached is the stored state that the cache shows, and sent the writes that it has yet to show.
	cached map[string]string
	sent   []map[string]string
	last   *Group
}

func newScript(t *testing.T) *script {
	s := &script{t: t, now: time.Unix(1_800_000_000, 0)}
	s.restart()
	return s
}

func (s *script) restart() {
	s.tracker = &Tracker{ProvisionTimeout: 15 * time.Minute, InitialBackoff: time.Minute, MaxBackoff: time.Hour}
	s.sent = nil
}

// register adds a node that is not Ready yet, and returns its number.
func (s *script) register() int {
	node := readyNode(fmt.Sprint("node-", len(s.nodes)), "", "4")
	node.CreationTimestamp, node.Status.Conditions = metav1.NewTime(s.now), nil
	s.nodes = append(s.nodes, node)
	return len(s.nodes) - 1
}

func (s *script) ready(i int) {
	s.nodes[i] = s.nodes[i].DeepCopy()
	s.nodes[i].Status = readyNode("", "", "4").Status
}

func (s *script) label(i int, zone string) {
	s.nodes[i] = s.nodes[i].DeepCopy()
	s.nodes[i].Labels = map[string]string{corev1.LabelTopologyZone: zone}
}

func (s *script) arrive(zone string) {
	i := s.register()
	s.label(i, zone)
	s.ready(i)
}

func (s *script) observe() {
	u := parse(s.t, `{kind: MachineSet, metadata: {uid: g}, spec: {replicas: `+fmt.Sprint(len(s.nodes))+`}}`)
	values := with(s.cached, client.Keys.Max, "30")
	values[annotations.CapacityPrefix+"cpu"], values[annotations.CapacityPrefix+"memory"] = "4", "16Gi"
	u.SetAnnotations(values)
	var members []*Member
	for _, node := range s.nodes {
		members = append(members, &Member{Node: node, Schedulable: fit.Ready(node), Current: true})
	}
	s.last = s.tracker.Observe(Objects{Scalable: client.ReadScalable(u), Members: members}, Input{
		Now: s.now, DefaultArch: "amd64",
		InfraTemplate: func(*objects.Scalable) (*objects.InfraTemplate, error) { return nil, nil },
		Overhead:      func(string) fit.Resources { return fit.Resources{} },
		Contain:       func(work func() error) error { return work() },
	})
}

func (s *script) store() {
	s.observe()
	s.sent = append(s.sent, s.last.ToStore().Annotations(s.last.Replicas))
}

func (s *script) deliver() {
	if len(s.sent) > 0 {
		s.cached, s.sent = s.sent[0], s.sent[1:]
	}
}

// zones returns those in which the group is expected to make nodes.
func (s *script) zones() []string {
	s.observe()
	zones := sets.New[string]()
	for _, node := range append([]*corev1.Node{s.last.Template}, s.last.Variants...) {
		zones.Insert(node.Labels[corev1.LabelTopologyZone])
	}
	return sets.List(zones)
}

func (s *script) wantZones(want ...string) {
	s.t.Helper()
	if got := s.zones(); !slices.Equal(got, want) {
		s.t.Errorf("the group is expected to make nodes in %q, want %q", got, want)
	}
}

func TestOurOwnEarlierWriteUndoesNothingThatWasLearntSince(t *testing.T) {
	s := newScript(t)
	s.observe()
	s.arrive("a")
	s.store()
	s.arrive("b")
	s.observe()
	s.nodes = s.nodes[:1] // Only the observation knows of b now.
	s.deliver()
	s.wantZones("a", "b")
}

func TestNodesTeachTheSameZonesInAnyOrder(t *testing.T) {
	for seed := range uint64(300) {
		random, s := rand.New(rand.NewPCG(seed, 0)), newScript(t)
		zones := []string{"a", "b", "c", "d", "a"}[:2+random.IntN(4)]
		// Each node registers, and then gets its label and turns Ready in either order.
		var steps []func()
		for _, zone := range zones {
			steps = append(steps, func() {
				i := s.register()
				steps = append(steps, func() { s.label(i, zone) }, func() { s.ready(i) })
			})
		}
		tick := func() { s.now = s.now.Add(time.Second) }
		between := []func(){s.observe, s.observe, s.store, s.store, s.deliver, s.deliver, tick, s.restart}
		for len(steps) > 0 {
			i := random.IntN(len(steps))
			step := steps[i]
			steps = slices.Delete(steps, i, i+1)
			step()
			for range random.IntN(4) {
				between[random.IntN(len(between))]()
			}
		}
		s.observe()
		if got, want := s.zones(), sets.List(sets.New(zones...)); !slices.Equal(got, want) {
			t.Errorf("seed %d: the group is expected to make nodes in %q, want %q", seed, got, want)
		}
	}
}

func TestANodeThatIsRelabelledTeachesNoZone(t *testing.T) {
	s := newScript(t)
	s.arrive("a")
	s.arrive("b")
	s.wantZones("a", "b")
	s.label(0, "x")
	s.label(1, "y")
	s.wantZones("a", "b")
}
