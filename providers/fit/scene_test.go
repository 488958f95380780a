package fit_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/headroom-operator/headroom/providers/fit"
)

// chosen holds the flags given on the command line, such as -rapid.seed and -rapid.checks.
var chosen = map[string]bool{}

func TestMain(m *testing.M) {
	flag.Parse()
	flag.Visit(func(f *flag.Flag) { chosen[f.Name] = true })
	os.Exit(m.Run())
}

// check tries a property on the same cases in every run, unless flags say otherwise.
func check(t *testing.T, cases int, property func(*rapid.T)) {
	t.Helper()
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": strconv.Itoa(cases), "rapid.nofailfile": "true"} {
		if !chosen[name] {
			if err := flag.Set(name, value); err != nil {
				t.Fatal(err)
			}
		}
	}
	rapid.Check(t, property)
}

func draw[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

// scene is a random cluster with groups and buffers that compete for it.
type scene struct {
	nodes   []*corev1.Node
	pods    []*corev1.Pod
	daemon  *corev1.Pod
	groups  []fit.Group
	demands []fit.Demand
	shapes  map[types.UID]*corev1.Pod
}

func drawNode(t *rapid.T, name string) *corev1.Node {
	return node(name, draw(t, name, "cpu=4,memory=8Gi", "cpu=2,memory=8Gi", "cpu=8,memory=8Gi", "cpu=4,memory=16Gi,gpu.example/x=2", "cpu=8,memory=32Gi,pods=3"),
		in(draw(t, "zone", "a", "b", "c")))
}

func drawPod(t *rapid.T, app string) *corev1.Pod {
	p := pod(app, draw(t, app, "cpu=1", "cpu=2", "cpu=500m,memory=3Gi", "cpu=3,memory=1Gi", "cpu=1,gpu.example/x=1"))
	rules := map[string][]podEdit{
		"none":           nil,
		"zone a":         {onlyIn("a")},
		"port":           {port(80, "", "")},
		"one a host":     {apartFrom(app, host)},
		"one a zone":     {apartFrom(app, zone)},
		"apart from b0":  {apartFrom("b0", host)},
		"zone spread":    {spread(app, zone, 1, 1)},
		"host spread":    {spread(app, host, 2, 1)},
		"both spreads":   {spread(app, zone, 1, 1), spread(app, host, 1, 1)},
		"near residents": {nearTo("resident", zone)},
		"gathers":        {nearTo(app, zone)},
	}
	for _, edit := range rules[draw(t, "rule", "none", "none", "none", "none", "zone a", "port", "one a host", "one a zone", "apart from b0",
		"zone spread", "host spread", "both spreads", "near residents", "gathers")] {
		edit(p)
	}
	return p
}

func drawScene(t *rapid.T) *scene {
	s := &scene{shapes: map[types.UID]*corev1.Pod{}}
	for i := range rapid.IntRange(0, 6).Draw(t, "nodes") {
		s.nodes = append(s.nodes, drawNode(t, fmt.Sprint("n", i)))
		if requests := draw(t, "resident", "", "", "cpu=1", "cpu=2,memory=6Gi"); requests != "" {
			s.pods = append(s.pods, pod("resident", requests, on(s.nodes[i].Name)))
		}
	}
	for range draw(t, "waiting", 0, 0, 0, 1, 3) {
		s.pods = append(s.pods, pod("waiting", draw(t, "waiting", "cpu=1", "cpu=3"), refused))
	}
	for i, p := range s.pods {
		p.UID = types.UID(fmt.Sprint("p", i))
	}
	if draw(t, "daemon", false, false, true) {
		s.daemon = pod("agent", "cpu=500m")
	}
	for i := range rapid.IntRange(0, 3).Draw(t, "groups") {
		template := drawNode(t, fmt.Sprint("g", i))
		s.groups = append(s.groups, fit.Group{ID: template.Name, Template: template, ForSale: draw[int64](t, "for sale", 20, 20, 1, 3), Priority: draw[int64](t, "priority", 0, 0, 1)})
	}
	for i := range rapid.IntRange(1, 4).Draw(t, "buffers") {
		uid := types.UID(fmt.Sprint("b", i))
		s.shapes[uid] = drawPod(t, string(uid))
		s.demands = append(s.demands, fit.Demand{
			UID: uid, Created: epoch, Active: true, Shape: fit.NewShape(s.shapes[uid]), Count: rapid.Int64Range(0, 12).Draw(t, "count"),
			Mode: draw(t, "mode", fit.Bought, fit.Bought, fit.Bought, fit.Found), WholeNodes: draw(t, "whole", false, false, false, false, false, false, false, true),
		})
	}
	return s
}

// buyersOnly takes out those who may use a new node before the buffer that bought it.
func (s *scene) buyersOnly() *scene {
	s.pods = slices.DeleteFunc(s.pods, func(p *corev1.Pod) bool { return p.Spec.NodeName == "" })
	for i := range s.demands {
		s.demands[i].Mode = fit.Bought
	}
	return s
}

// spreadAlone leaves a buffer with topology spread alone in the scene, if it is the
// first, and takes it out otherwise: a machine bought for another buffer is a new domain to it.
func (s *scene) spreadAlone() *scene {
	spreads := func(d fit.Demand) bool { return len(s.shapes[d.UID].Spec.TopologySpreadConstraints) > 0 }
	if spreads(s.demands[0]) {
		s.demands = s.demands[:1]
		return s.buyersOnly()
	}
	s.demands = slices.DeleteFunc(s.demands, spreads)
	return s
}

func (s *scene) build() *world {
	w := newWorld()
	w.nodes(s.nodes...)
	s.populate(w)
	return w
}

func (s *scene) populate(w *world) {
	for _, p := range s.pods {
		w.ReplacePod(p.UID, fit.NewPod(p, ownNamespace))
	}
	if s.daemon != nil {
		w.SetDaemon("agent", fit.NewShape(s.daemon))
	}
	w.Groups = append(w.Groups, s.groups...)
	for _, d := range s.demands {
		w.Demands = append(w.Demands, &d)
	}
}
