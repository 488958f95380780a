package fit_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers/fit"
)

// wholePlan makes a plan in which every buffer takes part, as one must after a namespace has changed.
func (w *world) wholePlan() *fit.Plan {
	w.serial++
	w.SetNamespace("unused", labels.Set{"version": fmt.Sprint(w.serial)})
	return w.plan()
}

// steadyDisks changes its version only when it is told to.
type steadyDisks struct{ disks }

func (d *steadyDisks) Version() uint64 { return d.version }

// twin is one of two worlds that are given the same events.
type twin struct {
	*world
	disks *steadyDisks
	last  *fit.Plan
}

var (
	twinNodes   = []string{"n0", "n1", "n2", "n3", "n4", "n5"}
	twinBuffers = []types.UID{"b0", "b1", "b2", "b3", "b4", "b5", "b6"}
)

func newTwin() *twin {
	w := &twin{world: newDeviceWorld(), disks: &steadyDisks{disks{limits: map[string]int64{}}}}
	w.SetStorage(w.disks)
	w.template("large", selected(large))
	w.claim("common", "", 0, "")
	w.SetNamespace("shop", labels.Set{"team": "red"})
	w.Volumes = func(string, []string) fit.Volumes { return fit.Volumes{Mounts: []fit.Mount{ownDisk}} }
	return w
}

// drawAnyPod draws from few apps and two namespaces, so that the rules of one pod often select another.
func drawAnyPod(t *rapid.T) *corev1.Pod {
	app := draw(t, "app", "b0", "b1", "b2", "resident", "web", "db", "api", "job")
	p := drawPod(t, app)
	switch draw(t, "kind", "usual", "usual", "usual", "small", "small", "small", "neighbourly", "devices", "expendable", "other spread") {
	case "small":
		p = pod(app, draw(t, "requests", "cpu=500m", "cpu=1"), draw(t, "zone", func(*corev1.Pod) {}, onlyIn("a"), onlyIn("b")))
	case "neighbourly":
		p = drawNeighbourly(t)
	case "devices":
		p = pod(app, "cpu=500m", draw(t, "claim", claiming("any"), claiming("large"), sharing("common")), draw(t, "zone", func(*corev1.Pod) {}, onlyIn("a"), onlyIn("b")))
	case "expendable":
		priority(-20)(p)
	case "other spread":
		p = pod(app, "cpu=500m", spread(draw(t, "counts", "web", "db"), draw(t, "key", zone, host), 1, 1))
	}
	return p
}

func drawDemand(t *rapid.T, uid types.UID) fit.Demand {
	d := fit.Demand{
		UID: uid, Created: epoch, Shape: fit.NewShape(drawAnyPod(t)), Count: draw[int64](t, "count", 1, 1, 2, 2, 3, 0, 5, 12), Active: draw(t, "active", true, false),
		Mode: draw(t, "mode", fit.Bought, fit.Bought, fit.Bought, fit.Bought, fit.Found, fit.Pinned), Priority: draw[int32](t, "priority", 0, 0, 0, 1),
	}
	switch draw(t, "setting", "", "", "", "", "", "", "", "", "whole", "gang", "cap", "quota", "frozen", "stale", "seats", "volumes", "had") {
	case "whole":
		d.WholeNodes, d.Count = true, 1
	case "gang":
		d.AllOrNothing = true
	case "cap":
		d.MaxHourlyCost = new(draw(t, "cap", 0.5, 2))
	case "quota":
		d.NearQuota = true
	case "frozen":
		d.Frozen = true
	case "stale":
		d.Frozen, d.Stale = true, true
	case "seats":
		d.Seats = &fit.Seats{Selector: labels.SelectorFromSet(labels.Set{"app": draw(t, "seated", "web", "job")}), Total: 3}
	case "volumes":
		d.Shape = d.Shape.With(draw(t, "volumes", oneNode, tenGiB, fit.Volumes{Mounts: []fit.Mount{ownDisk}}))
	case "had":
		d.Had = 2
	}
	return d
}

func drawPodEvent(t *rapid.T) func(*twin) {
	uid, name := draw[types.UID](t, "pod", "p0", "p1", "p2", "p3", "p4", "p5"), draw(t, "node", twinNodes...)
	state := draw(t, "state", "bound", "bound", "bound", "gone", "gone", "gone", "refused", "pending", "nominated", "terminating", "placeholder", "resident", "with a claim")
	if state == "gone" {
		return func(w *twin) { w.ReplacePod(uid, nil) }
	}
	p := drawAnyPod(t)
	p.UID, p.Name, p.Spec.NodeName = uid, string(uid), name
	p.OwnerReferences = []metav1.OwnerReference{{Kind: "ReplicaSet", Controller: new(true)}}
	switch state {
	case "refused":
		refused(p)
		p.Spec.NodeName = ""
	case "pending":
		p.Spec.NodeName = ""
	case "nominated":
		p.Spec.NodeName, p.Status.NominatedNodeName = "", name
	case "terminating":
		terminating(p)
	case "placeholder":
		p = pod("", draw(t, "room", "cpu=1", "cpu=3,memory=3Gi"), on(name), priority(fit.PlaceholderPriority))
		p.UID, p.Namespace, p.Labels = uid, ownNamespace, labels.Set{crds.LabelBuffer: string(draw(t, "of", twinBuffers...))}
	case "resident":
		ofDaemonSet("agent")(p)
	case "with a claim":
		mounting(draw(t, "claim", "data", "logs"))(p)
	}
	return func(w *twin) { w.ReplacePod(uid, fit.NewPod(p, ownNamespace)) }
}

func drawBufferEvent(t *rapid.T) func(*twin) {
	edit := drawBufferEdit(t)
	return func(w *twin) {
		if edit(w); w.DemandsVersion > 0 {
			w.DemandsVersion++
		}
	}
}

func drawBufferEdit(t *rapid.T) func(*twin) {
	uid := draw(t, "buffer", twinBuffers...)
	find := func(w *twin) int {
		return slices.IndexFunc(w.Demands, func(d *fit.Demand) bool { return d.UID == uid })
	}
	drop := func(w *twin) {
		w.Demands = slices.DeleteFunc(w.Demands, func(d *fit.Demand) bool { return d.UID == uid })
	}
	switch draw(t, "edit", "set", "count", "count", "delete") {
	case "set":
		d := drawDemand(t, uid)
		return func(w *twin) { drop(w); w.Demands = append(w.Demands, new(d)) }
	case "count":
		count := draw[int64](t, "count", 0, 1, 2, 4, 9)
		return func(w *twin) {
			if i := find(w); i >= 0 {
				w.Demands[i].Count = count
			}
		}
	}
	return drop
}

func toggled(names []string, name string) []string {
	if i := slices.Index(names, name); i >= 0 {
		return slices.Concat(names[:i], names[i+1:])
	}
	return append(slices.Clip(names), name)
}

func drawSupplyEvent(t *rapid.T) func(*twin) {
	name, i, number := draw(t, "node", twinNodes...), draw(t, "group", 0, 1), draw[int64](t, "number", 0, 1, 2, 9)
	finished := func(w *twin) (objects []*corev1.Node) {
		w.Read(func(view fit.View) {
			if n := view.Node(name); n != nil && number > 0 {
				objects = append(objects, n.Object().DeepCopy())
				objects[0].Status.Allocatable = list("cpu=16,memory=32Gi,pods=110")
			}
		})
		return objects
	}
	buy := func(w *twin) { w.buy(w.last) }
	arrive := func(w *twin) {
		if w.Groups[i].Incoming > 0 {
			w.arrive(&w.Groups[i])
		}
	}
	return draw(t, "supply", buy, buy, buy, arrive, arrive,
		func(w *twin) { w.Groups[i].ForSale = number },
		func(w *twin) { w.Groups[i].Incoming = number % 9 },
		func(w *twin) { w.Groups[i].Priority = number },
		func(w *twin) { w.Groups[i].Price, w.Groups[i].Priced = float64(number)/4, number > 0 },
		func(w *twin) { w.Groups[0].AddedNodes = toggled(w.Groups[0].AddedNodes, name) },
		func(w *twin) { w.Groups[0].Starting = finished(w) },
		func(w *twin) {
			w.Groups[i].Trial.Templates = []*corev1.Node{node("", "cpu=32,memory=64Gi", in("a"))}[:number%2]
		},
		func(w *twin) { w.Withheld = toggled(w.Withheld, name) },
		func(w *twin) { w.Removable = toggled(w.Removable, name) },
		func(w *twin) { w.NodePrices = map[string]float64{name: float64(number)} },
		func(w *twin) { w.Policy.MaxHourlyCost = []*float64{nil, new(1.0), new(5.0)}[number%3] },
		func(w *twin) { w.Now = w.Now.Add(time.Duration(number) * 8 * time.Second) },
	)
}

// drawPolicyEvent changes what seldom changes about the groups, or about what can be seen.
func drawPolicyEvent(t *rapid.T) func(*twin) {
	name, i, number := draw(t, "node", twinNodes...), draw(t, "group", 0, 1), draw[int64](t, "number", 0, 1, 2, 9)
	drain := func(w *twin) {
		w.Groups[0].Draining = nil
		w.Read(func(view fit.View) {
			if number > 1 {
				w.Groups[0].Draining, w.Withheld = []*corev1.Node{view.Node(name).Object()}, []string{name}
			}
		})
	}
	return draw(t, "policy", drain,
		func(w *twin) {
			g := &w.Groups[0]
			g.Consolidates, g.Evicts, g.Occupied, g.Shrinkable = true, true, slices.Clone(twinNodes[3:]), 3
		},
		func(w *twin) {
			w.Groups[i].Variants = []*corev1.Node{node("", "cpu=8,memory=16Gi", in("c"))}[:number%2]
		},
		func(w *twin) { w.Groups[i].Size, w.Policy.Balance = number, true },
		func(w *twin) { w.Groups[i].Added = number },
		func(w *twin) { w.Groups[i].AfterTrial = number },
		func(w *twin) { w.Groups[i].Trial.Node = []string{"", name}[number%2] },
		func(w *twin) { w.Groups[i].Returning = min(number, w.Groups[i].Incoming) },
		func(w *twin) { w.Groups[i].Provider = []string{"", "", "other"}[number%3] },
		func(w *twin) { w.Policy.BuyForPods = fit.ForAllPods },
		func(w *twin) { w.Stale = number == 0 },
		func(w *twin) { w.SetDeviceWatches(fit.DeviceWatches{Filled: number != 1, Slices: number != 2}) },
	)
}

func drawOtherEvent(t *rapid.T) func(*twin) {
	name, number := draw(t, "node", twinNodes...), draw[int64](t, "number", 0, 1, 2)
	edit := func(change func(*corev1.Node)) func(*twin) {
		return func(w *twin) {
			var object *corev1.Node
			w.Read(func(view fit.View) { object = view.Node(name).Object().DeepCopy() })
			change(object)
			w.SetNode(object)
		}
	}
	return draw(t, "other",
		edit(func(n *corev1.Node) { n.Spec.Unschedulable = number == 0 }),
		edit(func(n *corev1.Node) { n.Annotations = map[string]string{crds.AnnotationProtected: fmt.Sprint(number)} }),
		edit(func(n *corev1.Node) { n.Status.Allocatable = list(fmt.Sprint("pods=110,memory=16Gi,cpu=", 2+3*number)) }),
		edit(func(n *corev1.Node) { n.Labels[zone] = []string{"a", "b", "c"}[number] }),
		func(w *twin) { w.publish(slice(name, "nodeName: "+name, []string{"small", "large"}[:number]...)) },
		func(w *twin) { w.publish(slice("remote", "allNodes: true", []string{"large", "small"}[:number]...)) },
		func(w *twin) { w.claim("taken", name, 1, "") },
		func(w *twin) { w.claim("made", "", 0, types.UID(fmt.Sprint("p", number))) },
		func(w *twin) { w.disks.limits[name], w.disks.version = number, w.disks.version+1 },
		func(w *twin) {
			w.disks.capacities = []*storagev1.CSIStorageCapacity{capacityFor(zone, "a", fmt.Sprint(15*number, "Gi"), "")}
			w.disks.version++
		},
		func(w *twin) { w.SetNamespace("bank", labels.Set{"team": []string{"red", "blue"}[number%2]}) },
		func(w *twin) {
			w.SetDaemon("agent", []*fit.Shape{nil, fit.NewShape(pod("agent", "cpu=500m"))}[number%2])
		},
	)
}

// drawStart returns the events that fill an empty world.
func drawStart(t *rapid.T) (events []func(*twin)) {
	for _, name := range twinNodes {
		n, models := drawNode(t, name), draw(t, "devices", nil, []string{"large", "small"})
		events = append(events, func(w *twin) { w.nodes(n); w.publish(slice(name, "nodeName: "+name, models...)) })
	}
	for _, id := range []string{"g0", "g1"} {
		template, forSale, price := drawNode(t, id), draw[int64](t, "for sale", 0, 0, 9), draw(t, "price", 0, 1.0)
		events = append(events, func(w *twin) {
			g := w.group(forSale, template)
			if g.Price, g.Priced, g.DrainBelow = price, price > 0, 0.5; id == "g0" {
				g.Nodes, g.AddedNodes, g.Added, w.Removable = slices.Clone(twinNodes), slices.Clone(twinNodes[3:]), 3, slices.Clone(twinNodes[3:])
			}
		})
	}
	for _, uid := range twinBuffers[:rapid.IntRange(2, len(twinBuffers)).Draw(t, "buffers")] {
		d := drawDemand(t, uid)
		events = append(events, func(w *twin) { w.Demands = append(w.Demands, new(d)) })
	}
	return events
}

var samePlan = cmp.Options{
	cmpopts.IgnoreFields(fit.Plan{}, "Settled"), cmpopts.EquateApprox(0, 1e-8), cmpopts.IgnoreUnexported(fit.Drain{}),
	cmp.Comparer(func(a, b *fit.Pod) bool { return a.UID == b.UID }),
}

func TestAPartialPlanIsTheSameAsAWholeOne(t *testing.T) {
	var outcomes, settled int
	check(t, propertyCases/2, func(t *rapid.T) {
		partial, whole := newTwin(), newTwin()
		partial.DemandsVersion = draw[uint64](t, "version", 1, 0)
		events := drawStart(t)
		for step := range 40 {
			for _, event := range events {
				event(partial)
				event(whole)
			}
			tidy := rapid.IntRange(0, 15).Draw(t, "tidy") == 15
			partial.Tidy, whole.Tidy = tidy, tidy
			if partial.last, whole.last = partial.plan(), whole.wholePlan(); whole.last.Settled > 0 {
				t.Fatal("the reference has left buffers out")
			}
			if !cmp.Equal(whole.last, partial.last, samePlan) {
				t.Fatalf("step %d (-whole +partial):\n%s", step, cmp.Diff(whole.last, partial.last, samePlan))
			}
			for _, name := range twinNodes {
				if later := whole.Now.Add(time.Hour); whole.HeldSince(name, later) != partial.HeldSince(name, later) {
					t.Fatalf("step %d: the plans differ in whether %s holds room", step, name)
				}
			}
			outcomes, settled, events = outcomes+len(partial.last.Outcomes), settled+partial.last.Settled, nil
			for range draw(t, "events", 0, 0, 1, 1, 1, 2) {
				events = append(events, draw(t, "event",
					drawPodEvent, drawPodEvent, drawPodEvent, drawBufferEvent, drawSupplyEvent, drawSupplyEvent, drawPolicyEvent, drawOtherEvent)(t))
			}
		}
	})
	if t.Logf("%d of %d outcomes were left out", settled, outcomes); settled < outcomes/10 {
		t.Errorf("only %d of %d outcomes were left out, which is too few to show anything", settled, outcomes)
	}
}

func TestASeatIsFreeAsSoonAsItsPodIsStuck(t *testing.T) {
	w := newWorld()
	w.nodes(node("a", "cpu=8", in("a")), node("b", "cpu=8", in("b")))
	w.buffer("b", 3, pod("web", "cpu=1", onlyIn("a"))).Seats = &fit.Seats{Selector: labels.SelectorFromSet(labels.Set{"app": "job"}), Total: 3}
	w.pods(1, pod("job", "cpu=1", refused, onlyIn("b")))
	w.plan()
	want(t, "chunks while the pod waits", w.plan().Outcomes["b"].Ready, 2)
	w.Now = w.Now.Add(2 * time.Minute)
	want(t, "chunks afterwards", w.plan().Outcomes["b"].Ready, 3)
}

func TestOnlyAPodThatMayTakeRoomIsPressing(t *testing.T) {
	for name, c := range map[string]struct {
		before, after *corev1.Pod
		pressing      bool
	}{
		"created":                       {nil, pod("job", "cpu=1"), false},
		"refused":                       {pod("job", "cpu=1"), pod("job", "cpu=1", refused), true},
		"bound away from room":          {pod("job", "cpu=1"), pod("job", "cpu=1", on("b")), false},
		"bound where there is room":     {pod("job", "cpu=1"), pod("job", "cpu=1", on("a")), true},
		"bound to an empty node":        {pod("job", "cpu=1"), pod("job", "cpu=1", on("empty")), true},
		"bound to room that can move":   {nil, pod("job", "cpu=1", on("c1")), false},
		"bound to room that cannot":     {nil, pod("job", "cpu=1", on("d")), true},
		"counted by a rule":             {nil, pod("web", "cpu=1", on("b")), true},
		"gone from other nodes":         {pod("job", "cpu=1", on("b")), nil, false},
		"gone, though a rule counts it": {pod("web", "cpu=1", on("b")), nil, true},
	} {
		w := newWorld()
		w.nodes(node("a", "cpu=8", in("a")), node("b", "cpu=8", in("b")), node("empty", "cpu=8", in("b")))
		w.nodes(node("c1", "cpu=4", in("c")), node("c2", "cpu=8", in("c")), node("d", "cpu=4", in("d")))
		w.buffer("c", 1, pod("db", "cpu=1", onlyIn("c")))
		w.buffer("d", 1, pod("db", "cpu=1", onlyIn("d")))
		w.buffer("web", 1, pod("web", "cpu=1", onlyIn("a"), apartFrom("web", host)))
		for _, name := range []string{"a", "b", "c1", "c2", "d"} {
			w.pods(3, pod("old", "cpu=1", on(name)))
		}
		set := func(p *corev1.Pod) (slim *fit.Pod) {
			if p != nil {
				p.UID = "it"
				slim = fit.NewPod(p, ownNamespace)
			}
			w.ReplacePod("it", slim)
			return slim
		}
		before := set(c.before)
		for range 3 {
			w.plan()
		}
		want(t, name, w.Pressing(before, set(c.after)), c.pressing)
	}
}

func TestAPodsEventTouchesOnlyTheBuffersThatItCanAffect(t *testing.T) {
	inPool := func(p *corev1.Pod) { p.Spec.NodeSelector = labels.Set{"pool": "0"} }
	for name, c := range map[string]struct {
		rule func(app string) podEdit
		pod  *corev1.Pod
		most int
	}{
		"on a node that holds no room":  {noRule, pod("job", "cpu=1", on("node-0-9")), 0},
		"on a node that holds room":     {noRule, pod("job", "cpu=3", on("node-0-0")), 2},
		"waiting":                       {noRule, pod("job", "cpu=1", inPool), 2},
		"counted by one buffer's rules": {func(app string) podEdit { return spread(app, zone, 1, 1) }, pod("service-0", "", inTeam(0), on("node-0-9")), 1},
		"counted from another namespace": {func(app string) podEdit { return inAnyNamespace(apartFrom(app, host)) },
			pod("service-0", "", inTeam(7), on("node-0-9")), 2},
	} {
		w := busyWorld(120, c.rule)
		w.plan()
		w.plan()
		want(t, name+": settled at rest", w.plan().Settled, len(w.Demands))
		w.pods(1, c.pod)
		if planned := len(w.Demands) - w.plan().Settled; planned > c.most {
			t.Errorf("%s: %d of %d buffers are planned again, want at most %d", name, planned, len(w.Demands), c.most)
		}
	}
}
