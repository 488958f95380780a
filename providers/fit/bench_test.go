package fit_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/providers/fit"
)

// BenchmarkPlan times one plan at two sizes, ten times apart. The cluster has 12 pools over three zones and
// 30 pods a node, and each buffer is for one service of 30 pods. Before each plan there is one event, each time
// in another pool: a pod of such a service is bound where its buffer has room and takes that room, or an earlier one goes.
func BenchmarkPlan(b *testing.B) {
	for _, c := range []struct {
		name   string
		rule   func(app string) podEdit
		chunks int64
	}{
		{"plain", noRule, 3},
		{"one a host", func(app string) podEdit { return apartFrom(app, host) }, 3},
		{"one a host in any namespace", func(app string) podEdit { return inAnyNamespace(apartFrom(app, host)) }, 3},
		{"affinity", func(app string) podEdit { return nearTo(app, zone) }, 3},
		{"spread over zones", func(app string) podEdit { return spread(app, zone, 1, 1) }, 3},
		{"spread over hosts", func(app string) podEdit { return spread(app, host, 1, 1) }, 3},
		{"spread over both", spreadOverBoth, 3},
		// The slowest case known: the buffers ask for twice the room that there is.
		{"short", spreadOverBoth, 100},
	} {
		for _, nodes := range []int{500, 5000} {
			b.Run(fmt.Sprintf("%s/%d nodes", c.name, nodes), func(b *testing.B) {
				w := busyWorld(nodes, c.rule)
				for _, d := range w.Demands {
					d.Count = c.chunks
				}
				w.DemandsVersion = 1
				b.Run("partial", func(b *testing.B) { w.planAfterEachEvent(b, w.plan) })
				b.Run("whole", func(b *testing.B) { w.planAfterEachEvent(b, w.wholePlan) })
			})
		}
	}
}

func (w *world) planAfterEachEvent(b *testing.B, plan func() *fit.Plan) {
	b.Helper()
	plan()
	last, planned := plan(), 0
	pods := [...]types.UID{"first", "second"}
	for event, i := 0, 0; b.Loop(); event++ {
		if event%2 == 1 {
			w.ReplacePod(pods[(event/2+1)%2], nil)
		} else {
			d := w.Demands[i%len(w.Demands)]
			for i++; len(last.Outcomes[d.UID].Nodes) == 0; i++ {
				d = w.Demands[i%len(w.Demands)]
			}
			p := pod(string(d.UID), "cpu=1", on(last.Outcomes[d.UID].Nodes[0].Name))
			p.UID, p.Namespace = pods[event/2%2], d.Shape.Namespace
			w.ReplacePod(p.UID, fit.NewPod(p, ownNamespace))
		}
		last = plan()
		planned += len(w.Demands) - last.Settled
	}
	b.ReportMetric(float64(planned)/float64(b.N), "buffers/op")
}

func noRule(string) podEdit { return func(*corev1.Pod) {} }

func inAnyNamespace(antiAffinity podEdit) podEdit {
	return func(p *corev1.Pod) {
		antiAffinity(p)
		p.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].NamespaceSelector = &metav1.LabelSelector{}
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
