package placeholder

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/fit"
)

func withoutKarpenter(n *corev1.Node) { delete(n.Labels, labelNodePool) }

func TestKarpentersFirstNodeIsNoticedByTheNextScan(t *testing.T) {
	w, b := newWorld(t, "4"), bufferOf(1, apart(host, "web"))
	w.run("web", "node", withoutKarpenter)
	w.act(b)
	w.run("db", "karpenters")
	w.clock.Step(rescanAfter)
	if _, blockers := w.act(b); len(blockers) != 1 {
		t.Errorf("there are %d blockers, want 1", len(blockers))
	}
}

func TestBlockersFollowAHostToItsNodesAtOnce(t *testing.T) {
	w, b := newWorld(t, "4"), bufferOf(1, apart(host, "web"))
	named := func(name string) func(*corev1.Node) { return func(n *corev1.Node) { n.Labels[host] = name } }
	wantBlocked := func(want ...string) {
		t.Helper()
		var got []string
		_, blockers := w.act(b)
		for _, pod := range blockers {
			got = append(got, pod.Spec.NodeName)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("the blocked nodes are %q, want %q", got, want)
		}
	}
	first := w.run("web", "first.example.com", named("first"))
	wantBlocked("first.example.com")
	w.run("web", "second.example.com", named("second"))
	wantBlocked("first.example.com", "second.example.com")
	w.cluster.ReplacePod(first, nil)
	w.cluster.RemoveNode("first.example.com")
	w.run("web", "successor.example.com", named("first"))
	wantBlocked("second.example.com", "successor.example.com")
}

func BenchmarkASurveyWithTenBarredHosts(b *testing.B) {
	for _, nodes := range []int{500, 5000} {
		b.Run(fmt.Sprint(nodes), func(b *testing.B) {
			w, buffer := newWorld(b, "4"), bufferOf(1, apart(host, "web"))
			for i := range nodes {
				w.run(map[bool]string{true: "web", false: "db"}[i < 10], fmt.Sprint("n", i), withoutKarpenter)
			}
			fit.NewPlanner(w.cluster).Plan(func(view fit.View) fit.Input {
				for b.Loop() {
					w.provider.Survey(b.Context(), view, []*providers.Buffer{buffer})
				}
				return fit.Input{}
			})
		})
	}
}
