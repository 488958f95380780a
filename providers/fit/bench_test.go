package fit_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// BenchmarkPlan times one plan at two sizes, ten times apart. The cluster has 12 pools
// over three zones and 30 pods a node. Each buffer is for one service of 30 pods. Before
// each plan, a pod comes and goes in ten of the 101 namespaces.
func BenchmarkPlan(b *testing.B) {
	for _, rule := range []struct {
		name string
		edit func(app string) podEdit
	}{
		{"plain", func(string) podEdit { return func(*corev1.Pod) {} }},
		{"one a host", func(app string) podEdit { return apartFrom(app, host) }},
		{"spread over zones", func(app string) podEdit { return spread(app, zone, 1, 1) }},
		{"spread over hosts", func(app string) podEdit { return spread(app, host, 1, 1) }},
		{"spread over both", spreadOverBoth},
	} {
		for _, nodes := range []int{500, 5000} {
			b.Run(fmt.Sprintf("%s/%d nodes", rule.name, nodes), func(b *testing.B) {
				w := busyWorld(nodes, rule.edit)
				for _, outcome := range w.plan().Outcomes {
					if outcome.Ready != outcome.Want {
						b.Fatalf("a buffer is short: %+v", outcome)
					}
				}
				for i := 0; b.Loop(); i++ {
					for change := range 10 {
						w.ReplacePod(w.pods(1, pod("job", "", inTeam(10*i+change)))[0], nil)
					}
					w.plan()
				}
			})
		}
	}
}

// BenchmarkShortPlan is the slowest case known: every buffer has spread over zones
// and hosts, they ask for twice the room that there is, and there is no group.
func BenchmarkShortPlan(b *testing.B) {
	for _, nodes := range []int{500, 5000} {
		b.Run(fmt.Sprint(nodes, " nodes"), func(b *testing.B) {
			w := busyWorld(nodes, spreadOverBoth)
			for _, d := range w.Demands {
				d.Count = 100
			}
			for w.plan(); b.Loop(); {
				w.plan()
			}
		})
	}
}

func spreadOverBoth(app string) podEdit {
	return func(p *corev1.Pod) { spread(app, zone, 1, 1)(p); spread(app, host, 1, 1)(p) }
}

func inTeam(i int) podEdit { return func(p *corev1.Pod) { p.Namespace = fmt.Sprint("team-", i%101) } }

// busyWorld gives a fifth of the services a buffer, and the rule.
func busyWorld(nodes int, rule func(app string) podEdit) *world {
	const pools, replicas = 12, 30
	w, perPool := newWorld(), nodes/pools
	name := func(pool, i int) string { return fmt.Sprintf("node-%d-%d", pool, i%perPool) }
	for pool := range pools {
		for i := range perPool {
			w.nodes(node(name(pool, i), "cpu=8", in(fmt.Sprint(i%3)), func(n *corev1.Node) { n.Labels["pool"] = fmt.Sprint(pool) }))
		}
	}
	for service := range pools * perPool {
		app, pool := fmt.Sprint("service-", service), service%pools
		edits := []podEdit{inTeam(service), func(p *corev1.Pod) { p.Spec.NodeSelector = labels.Set{"pool": fmt.Sprint(pool)} }}
		if service%5 == 0 {
			edits = append(edits, rule(app))
			w.buffer(app, 3, pod(app, "cpu=200m", edits...))
		}
		for i := range replicas {
			w.pods(1, pod(app, "cpu=200m", append(edits, on(name(pool, service/pools*replicas+i)))...))
		}
	}
	return w
}
