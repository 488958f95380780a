package fit_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"

	"github.com/headroom-operator/headroom/providers/fit"
)

const indexLabel = "batch.kubernetes.io/job-completion-index"

func indexed(p *corev1.Pod, i int) *corev1.Pod {
	p = p.DeepCopy()
	p.Labels[indexLabel] = fmt.Sprint(i)
	return p
}

// job adds pods that each have a label of their own, or else equal ones.
func (w *world) job(count int, p *corev1.Pod, ownLabels bool) {
	if !ownLabels {
		w.pods(count, p)
		return
	}
	for i := range count {
		w.pods(1, indexed(p, i))
	}
}

func apartFromIndex(operator metav1.LabelSelectorOperator, values ...string) podEdit {
	return func(p *corev1.Pod) {
		terms := &p.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		*terms = append(*terms, corev1.PodAffinityTerm{TopologyKey: host, LabelSelector: &metav1.LabelSelector{
			MatchExpressions: []metav1.LabelSelectorRequirement{{Key: indexLabel, Operator: operator, Values: values}},
		}})
	}
}

func TestPodsWithLabelsOfTheirOwnAreBoughtForTogether(t *testing.T) {
	for _, ownLabels := range []bool{false, true} {
		w := newWorld()
		w.group(200, node("small", "cpu=4"))
		w.group(200, node("large", "cpu=48"))
		w.Policy.BuyForPods = fit.ForAllPods
		w.job(96, pod("job", "cpu=3", refused), ownLabels)
		want(t, fmt.Sprint("purchases, with own labels ", ownLabels), purchases(w.plan()), counts{"large": 6})
	}
}

func TestALabelThatNoRuleReadsChangesNoPurchase(t *testing.T) {
	check(t, propertyCases/2, func(t *rapid.T) {
		s, pods, p := drawScene(t), rapid.IntRange(1, 12).Draw(t, "pods"), drawPod(t, "job")
		s = s.buyersOnly()
		s.groups = append(s.groups, fit.Group{ID: "more", Template: node("more", "cpu=16,memory=32Gi", in("b")), ForSale: 9})
		withBuffer := draw(t, "a buffer for the job", false, true)
		refused(p)
		var bought [2]counts
		for i := range bought {
			w := s.build()
			if withBuffer {
				w.buffer("job", 2, p)
			}
			w.job(pods, p, i == 1)
			bought[i] = purchases(w.plan())
		}
		if fmt.Sprint(bought[0]) != fmt.Sprint(bought[1]) {
			t.Fatalf("it buys %v for equal labels, and %v for their own", bought[0], bought[1])
		}
	})
}

func TestALabelThatARuleReadsStillCounts(t *testing.T) {
	waiting := pod("job", "cpu=1", refused)
	for name, c := range map[string]struct {
		setUp func(*world)
		edit  podEdit
		// bought is for four pods, beside one node that has room for them all.
		bought int64
	}{
		"nobody reads it":             {setUp: func(*world) {}},
		"a bound pod repels a value":  {setUp: func(w *world) { w.pods(1, pod("db", "", on("n"), apartFromIndex("In", "2"))) }, bought: 1},
		"a bound pod repels no such":  {setUp: func(w *world) { w.pods(1, pod("db", "", on("n"), apartFromIndex("In", "7"))) }},
		"a bound pod repels the key":  {setUp: func(w *world) { w.pods(1, pod("db", "", on("n"), apartFromIndex("Exists"))) }, bought: 1},
		"the pods repel the key":      {setUp: func(*world) {}, edit: apartFromIndex("Exists"), bought: 3},
		"the pods repel their leader": {setUp: func(*world) {}, edit: apartFromIndex("In", "0"), bought: 1},
		"each spreads by its own value": {setUp: func(*world) {}, edit: func(p *corev1.Pod) {
			spread("job", host, 1, 9)(p)
			p.Spec.TopologySpreadConstraints[0].MatchLabelKeys = []string{indexLabel}
		}},
		"they spread together": {setUp: func(*world) {}, edit: spread("job", host, 1, 9), bought: 3},
	} {
		w, p := newWorld(), waiting.DeepCopy()
		w.nodes(node("n", "cpu=4"))
		w.group(9, node("g", "cpu=4"))
		w.Policy.BuyForPods = fit.ForAllPods
		if c.setUp(w); c.edit != nil {
			c.edit(p)
		}
		w.job(4, p, true)
		want(t, name, purchases(w.plan())["g"], c.bought)
	}
}

func TestABufferSeesTheLabelsThatItReads(t *testing.T) {
	for selector, chunks := range map[string]int64{indexLabel + "=1": 9, indexLabel: 6, indexLabel + ">1": 8, "app=other": 10} {
		w := newWorld()
		w.job(4, pod("job", "cpu=1", refused), true)
		parsed, err := labels.Parse(selector)
		if err != nil {
			t.Fatal(err)
		}
		w.buffer("b", 10, pod("web", "cpu=1")).Seats = &fit.Seats{Selector: parsed, Total: 10}
		want(t, selector, w.plan().Outcomes["b"].Want, chunks)
	}
	w := newWorld()
	w.nodes(node("a", "cpu=2"), node("b", "cpu=2"))
	w.job(2, pod("job", "cpu=1500m", refused), true)
	w.buffer("b", 2, pod("web", "cpu=100m", apartFromIndex("In", "1"), apartFrom("web", host)))
	want(t, "chunks away from one of the pods", w.plan().Outcomes["b"].Ready, 1)
}

// BenchmarkWaitingJob plans for 3,000 waiting pods that allow one of them on a host.
func BenchmarkWaitingJob(b *testing.B) {
	for name, ownLabels := range map[string]bool{"equal labels": false, "own labels": true} {
		b.Run(name, func(b *testing.B) {
			w := newWorld()
			w.group(5000, node("g", "cpu=4"))
			w.buffer("web", 1, pod("web", "cpu=1"))
			w.job(3000, pod("job", "cpu=1", refused, apartFrom("job", host)), ownLabels)
			for b.Loop() {
				if bought := purchases(w.plan())["g"]; bought != 3000 {
					b.Fatalf("it buys %d machines", bought)
				}
			}
		})
	}
}
