package clusterapi

import (
	"cmp"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/markers"
	"github.com/headroom-operator/headroom/providers/fit"
)

var (
	histories = flag.Int("histories", 100, "how many random histories to simulate")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first history")
)

const (
	maxBuffers, maxChunks = 3, 16
	// ample is a maximum size that no history reaches.
	ample       = 500
	stormLength = 2 * time.Hour
	// recovery covers the longest back-off, a trial and a purchase that both time out, and the scale-down delay.
	recovery = 2 * time.Hour
)

// TestRandomHistories runs the provider and the planner through two hours of faults and restarts, on a fake clock.
// docs/faults.md states what it checks. To see a failing history, give its -seed with -histories=1 -v.
func TestRandomHistories(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+uint64(*histories); seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			s := newSimulation(t, seed)
			s.brewStorm()
			s.runFor(stormLength)

			s.log("the faults stop")
			all := s.rand.IntN(2) == 0
			for range 3 { // Machines that were made in the storm still go wrong after it.
				for _, m := range s.machines() {
					s.evict(m)
					s.repair(m, all || m.group.max < ample) // Sick machines that are of some use can fill a group.
				}
				s.runFor(10 * time.Minute)
			}
			s.runFor(recovery)
			s.checkRoom()
			s.checkRest()

			for _, b := range s.buffers {
				s.resize(b, 0)
			}
			s.runFor(recovery)
			s.checkRoom()
			s.checkRest()
			s.checkAllWentBack()
		})
	}
}

func (s *simulation) makeGroups() (objects []*unstructured.Unstructured) {
	for _, name := range []string{"a", "b", "c"}[:1+s.rand.IntN(3)] {
		g := &simGroup{
			name: name, initial: pick(s, int64(0), 0, 1, 2), labelled: s.oneIn(2), devices: s.oneIn(3), dedicated: s.oneIn(6), zones: pick(s, 1, 1, 3),
			startupTaint: pick(s, "", "", "node.cilium.io/agent-not-ready", "example.com/agent"), healthChecked: s.oneIn(2),
		}
		g.inTemplate, g.replicas = g.startupTaint != "" && s.oneIn(2), g.initial
		// A group that is sometimes at its maximum must give back what is of no use before it can buy.
		if g.max = ample; g.zones == 1 && s.oneIn(3) {
			g.max = g.initial + maxBuffers*maxChunks/perMachine
		}
		s.log("the group %+v", *g)
		s.groups, objects = append(s.groups, g), append(objects, g.object())
	}
	return objects
}

// simBuffer is a buffer that at least one group can serve.
type simBuffer struct {
	*providers.Buffer
	peak    int64
	spreads bool
}

func (s *simulation) makeBuffers() {
	for i := range 1 + s.rand.IntN(maxBuffers) {
		g, b := pick(s, s.groups...), &simBuffer{}
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": fmt.Sprint(i)}}}
		requests := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1")}
		if g.devices && !s.oneIn(4) {
			requests[gpu] = resource.MustParse("1")
		}
		if g.labelled && !s.oneIn(4) {
			pod.Spec.NodeSelector = map[string]string{"feature": "x"}
		}
		if g.dedicated {
			pod.Spec.Tolerations = []corev1.Toleration{{Key: "dedicated", Operator: corev1.TolerationOpExists}}
		}
		// Other groups could hold a zone open that this buffer cannot buy in.
		if b.spreads = len(s.groups) == 1 && g.initial > 0 && g.zones > 1 && s.oneIn(2); b.spreads {
			pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
				MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: &metav1.LabelSelector{MatchLabels: pod.Labels},
			}}
		}
		pod.Spec.Containers = []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: requests}}}
		b.Buffer = &providers.Buffer{
			Object: &crds.CapacityBuffer{}, Template: &corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec},
			Demand: fit.Demand{UID: types.UID(fmt.Sprint("buffer-", i)), Provider: "clusterapi", Mode: fit.Bought, Shape: fit.NewShape(pod)},
		}
		s.log("%s requests %d resources, selects %v, tolerates %d taints; spread: %t", b.UID, len(requests), pod.Spec.NodeSelector, len(pod.Spec.Tolerations), b.spreads)
		s.buffers = append(s.buffers, b)
	}
}

func (s *simulation) resize(b *simBuffer, count int64) {
	s.log("%s asks for %d", b.UID, count)
	resized := *b.Buffer
	resized.Count = count
	b.Buffer, b.peak = &resized, max(b.peak, count)
}

// brewStorm schedules all that happens to the cluster from outside.
func (s *simulation) brewStorm() {
	sometimes := func(most int, do func()) {
		for range s.rand.IntN(most + 1) {
			s.after(s.between(0, stormLength), do)
		}
	}
	onAMachine := func(do func(*simMachine)) func() {
		return func() {
			if machines := s.machines(); len(machines) > 0 {
				do(pick(s, machines...))
			}
		}
	}
	for _, b := range s.buffers {
		resize := func() { s.resize(b, 1+s.rand.Int64N(maxChunks)) }
		s.after(s.between(0, 10*time.Minute), resize)
		sometimes(2, resize)
	}
	for _, g := range s.groups {
		for at := time.Duration(0); at < stormLength; at += s.between(5*time.Minute, stormLength) {
			s.after(at, func() {
				if g.spell = nil; !s.oneIn(4) {
					g.spell = &spell{fault: pick(s, slices.Concat(faultsAtBoot, faultsLater)...), share: pick(s, 1, 1, 0.3), since: s.clock.Now()}
				}
			})
		}
		s.after(stormLength, func() { g.spell = nil })
	}
	sometimes(8, onAMachine(func(m *simMachine) { s.strike(m, pick(s, faultsLater...)) }))
	sometimes(3, onAMachine(s.occupy))
	sometimes(4, s.restartOperator)
}

// need returns how many machines the buffers would take at their largest so far, if each had machines to itself.
func (s *simulation) need() (machines int64) {
	for _, b := range s.buffers {
		holds := int64(perMachine)
		if s.deliveredLess && b.Shape.Requests.Get(gpu) > 0 {
			holds = 1
		}
		if machines += (b.peak + holds - 1) / holds; b.spreads {
			machines += 2 // The last machine of each zone may be part empty.
		}
	}
	return machines
}

// checkPurchase holds a purchase to the bounds.
func (s *simulation) checkPurchase(g *simGroup, machines int64) {
	var sound int64
	for _, other := range s.groups {
		sound += max(other.replicas-other.initial-int64(len(slices.DeleteFunc(slices.Clone(other.machines), func(m *simMachine) bool { return !m.faulty && !m.deleting }))), 0)
	}
	// Nobody can choose a machine's zone, so spread may take a whole turn of the zones for each machine that it needs.
	turns := int64(1)
	if slices.ContainsFunc(s.buffers, func(b *simBuffer) bool { return b.spreads }) {
		turns = int64(g.zones)
	}
	// Those machines are expected to get the taint too, so their room is bought again elsewhere.
	var doubted int64
	for _, other := range s.last.Snapshot.Groups {
		if other.FailureTaint != nil {
			doubted += other.Incoming + other.Starting
		}
	}
	s.writtenOff = max(s.writtenOff, doubted)
	if bound := turns*s.need() + int64(len(s.groups)) + s.writtenOff; sound > bound {
		s.fail("%d machines without a fault have been bought, and the bound is %d", sound, bound)
	}
	if sp := g.spell; sp != nil && sp.share == 1 {
		sp.bought += machines
		if bound := 3*turns*s.need() + 1 + int64(s.clock.Since(sp.since)/s.config.InitialBackoff); sp.bought > bound {
			s.fail("%d machines have been bought from %s while each %s, and the bound is %d", sp.bought, g.name, sp.fault, bound)
		}
	}
}

// checkRoom checks that every buffer has all its room, on nodes that can take its pods, and that no machine of Headroom's is idle.
func (s *simulation) checkRoom() {
	used := map[string]int64{}
	for _, b := range s.buffers {
		outcome := s.last.plan.Outcomes[b.UID]
		if outcome.Ready != b.Count {
			s.fail("%s has room for %d of %d: %+v", b.UID, outcome.Ready, b.Count, s.last.Explain(b.Buffer, outcome))
		}
		for _, holding := range outcome.Nodes {
			node := s.last.Snapshot.Member(holding.Name).Node
			repelled := slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key != "dedicated" || len(b.Template.Spec.Tolerations) == 0 })
			if used[holding.Name] += holding.Chunks; used[holding.Name] > perMachine || repelled || node.Spec.Unschedulable || !b.Shape.Selects(node) {
				s.fail("%s counts on room that %s does not have", b.UID, holding.Name)
			}
		}
	}
	for _, g := range s.last.Snapshot.Groups {
		for _, m := range g.Members {
			if m.Ours && used[m.Name] == 0 {
				s.fail("%s is kept, though it holds no room: %s", m.Name, cmp.Or(m.Why, "it is in order"))
			}
		}
	}
}

// checkRest checks that the provider has stopped asking for plans.
func (s *simulation) checkRest() {
	if !s.wake.IsZero() {
		s.fail("a timer is still set, for %s", s.wake.Sub(s.began))
	}
}

func (s *simulation) checkAllWentBack() {
	for _, g := range s.groups {
		if o := s.set(g.name); o.Replicas != g.initial || o.Stored.Added != 0 {
			s.fail("%s has %d replicas, %d of them added; it began with %d", g.name, o.Replicas, o.Stored.Added, g.initial)
		}
	}
	for _, m := range s.machines() {
		if node := s.node(m); node != nil && markers.Of(node) != (markers.Node{}) || s.marked(m.name) {
			s.fail("%s still has a marker", m.name)
		}
	}
}
