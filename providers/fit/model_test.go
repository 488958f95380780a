package fit_test

import (
	"math"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-operator/headroom/providers/fit"
)

func TestHowManyFit(t *testing.T) {
	type (
		nodes = []*corev1.Node
		pods  = []*corev1.Pod
	)
	web := func(edits ...podEdit) *corev1.Pod { return pod("web", "cpu=1", edits...) }
	one := func(edits ...nodeEdit) nodes { return nodes{node("a1", "cpu=4", edits...)} }
	zones := nodes{node("a1", "cpu=4", in("a")), node("a2", "cpu=4", in("a")), node("b1", "cpu=2", in("b"))}
	elsewhere := func(p *corev1.Pod) { p.Namespace = "bank" }
	tolerateAll := func(p *corev1.Pod) { p.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}} }
	initContainer := func(requests string, restart *corev1.ContainerRestartPolicy) podEdit {
		return func(p *corev1.Pod) {
			p.Spec.InitContainers = append(p.Spec.InitContainers, corev1.Container{RestartPolicy: restart, Resources: corev1.ResourceRequirements{Requests: list(requests)}})
		}
	}
	always := new(corev1.ContainerRestartPolicyAlways)

	for _, c := range []struct {
		name   string
		nodes  nodes
		pods   pods
		daemon *corev1.Pod
		shape  *corev1.Pod
		want   int64
		doubt  string
	}{
		{name: "room is not pooled across nodes", nodes: zones, shape: pod("web", "cpu=3"), want: 2},
		{name: "the scarcest resource decides", nodes: nodes{node("a1", "cpu=8,memory=5Gi")}, shape: pod("web", "cpu=1,memory=2Gi"), want: 2},
		{name: "an extended resource", nodes: nodes{node("a1", "cpu=8,a.example/x=3"), node("a2", "cpu=8")}, shape: pod("web", "a.example/x=1"), want: 3},
		{name: "ephemeral storage", nodes: nodes{node("a1", "ephemeral-storage=10Gi")}, shape: pod("web", "ephemeral-storage=3Gi"), want: 3},
		{name: "a pod without requests takes a slot", nodes: nodes{node("a1", "pods=3")}, pods: pods{pod("db", "", on("a1"))}, shape: pod("web", ""), want: 2},
		{name: "a request past int64", nodes: one(), shape: pod("web", "cpu=9E"), want: 0},
		{name: "an overdrawn resource that it does not ask for", nodes: one(), pods: pods{pod("db", "memory=9E", on("a1"))}, shape: web(), want: 4},
		{name: "an init container", nodes: one(), shape: web(initContainer("cpu=2", nil)), want: 2},
		{name: "a sidecar", nodes: one(), shape: web(initContainer("cpu=300m", always)), want: 3},
		{name: "an init container after a sidecar", nodes: one(), shape: web(initContainer("cpu=1", always), initContainer("cpu=2", nil)), want: 1},
		{name: "overhead", nodes: one(), shape: web(func(p *corev1.Pod) { p.Spec.Overhead = list("cpu=1m") }), want: 3},
		{name: "pod-level requests", nodes: one(), shape: web(func(p *corev1.Pod) { p.Spec.Resources = &corev1.ResourceRequirements{Requests: list("cpu=2")} }), want: 2},

		{name: "a selector", nodes: zones, shape: web(onlyIn("b")), want: 2},
		{name: "a taint", nodes: one(tainted("x", corev1.TaintEffectNoExecute)), shape: web(), want: 0},
		{name: "a soft taint", nodes: one(tainted("x", corev1.TaintEffectPreferNoSchedule)), shape: web(), want: 4},
		{name: "a tolerated taint", nodes: one(tainted("x", corev1.TaintEffectNoSchedule)), shape: web(tolerateAll), want: 4},
		{name: "a departing node, even if tolerated", nodes: one(tainted("ToBeDeletedByClusterAutoscaler", corev1.TaintEffectNoSchedule)), shape: web(tolerateAll), want: 0},
		{name: "a cordoned node", nodes: one(func(n *corev1.Node) { n.Spec.Unschedulable = true }), shape: web(), want: 0},
		{name: "an unready node", nodes: one(func(n *corev1.Node) { n.Status.Conditions = nil }), shape: web(), want: 0},

		{name: "an ended pod", nodes: one(), pods: pods{web(on("a1"), func(p *corev1.Pod) { p.Status.Phase = corev1.PodFailed })}, shape: web(), want: 4},
		{name: "a terminating pod", nodes: one(), pods: pods{web(on("a1"), terminating)}, shape: web(), want: 3},
		{name: "a waiting pod", nodes: one(), pods: pods{web()}, shape: web(), want: 3},
		{name: "a gated pod", nodes: one(), pods: pods{web(gated)}, shape: web(), want: 4},
		{name: "a nominated pod", nodes: zones, pods: pods{web(func(p *corev1.Pod) { p.Status.NominatedNodeName = "b1" })}, shape: web(onlyIn("b")), want: 1},
		{name: "an expendable pod", nodes: one(), pods: pods{web(on("a1"), priority(-11))}, shape: web(), want: 4},
		{name: "a pod at the placeholders' priority", nodes: one(), pods: pods{web(on("a1"), priority(-10))}, shape: web(), want: 3},
		{name: "an expendable pod of equal priority", nodes: one(), pods: pods{web(on("a1"), priority(-11))}, shape: web(priority(-11)), want: 3},
		{name: "a shape that never preempts", nodes: one(), pods: pods{web(on("a1"), priority(-11))}, shape: web(func(p *corev1.Pod) { p.Spec.PreemptionPolicy = new(corev1.PreemptNever) }), want: 3},
		{name: "a DaemonSet's pod that is yet to come", nodes: one(), daemon: pod("agent", "cpu=1"), shape: web(), want: 3},
		{name: "a DaemonSet's pod counts once", nodes: one(), daemon: pod("agent", "cpu=1"), pods: pods{pod("agent", "cpu=1", on("a1"), ofDaemonSet("agent"))}, shape: web(), want: 3},
		{name: "a DaemonSet for other nodes", nodes: one(), daemon: pod("agent", "cpu=1", onlyIn("b")), shape: web(), want: 4},

		{name: "a host port", nodes: zones, pods: pods{web(on("a1"), port(80, "TCP", "127.0.0.1"))}, shape: web(port(80, "", "")), want: 2},
		{name: "a host port of another protocol", nodes: one(), pods: pods{web(on("a1"), port(80, "UDP", ""))}, shape: web(port(80, "", "")), want: 1},
		{name: "a host port on another address", nodes: one(), pods: pods{web(on("a1"), port(80, "", "127.0.0.1"))}, shape: web(port(80, "", "127.0.0.2")), want: 1},
		{name: "an expendable pod's host port", nodes: one(), pods: pods{web(on("a1"), port(80, "", ""), priority(-11))}, shape: web(port(80, "", "")), want: 1},

		{name: "one a host", nodes: zones, pods: pods{web(on("a1"))}, shape: web(apartFrom("web", host)), want: 2},
		{name: "one a zone", nodes: zones, shape: web(apartFrom("web", zone)), want: 2},
		{name: "another pod's anti-affinity", nodes: zones, pods: pods{pod("db", "", on("a1"), apartFrom("web", zone))}, shape: web(), want: 2},
		{name: "anti-affinity stays in its namespace", nodes: zones, pods: pods{pod("db", "", on("a1"), apartFrom("web", zone), elsewhere)}, shape: web(), want: 10},
		{name: "anti-affinity that selects namespaces", nodes: zones, shape: web(), want: 2, pods: pods{pod("db", "", on("a1"), apartFrom("web", zone), elsewhere, func(p *corev1.Pod) {
			p.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].NamespaceSelector = metav1.SetAsLabelSelector(labels.Set{"team": "red"})
		})}},
		{name: "preemption clears a host", nodes: one(), pods: pods{web(on("a1"), priority(-11), apartFrom("web", host))}, shape: web(apartFrom("web", host)), want: 1},
		{name: "preemption is not counted on to lift the victim's own term", nodes: one(), pods: pods{pod("db", "", on("a1"), priority(-11), apartFrom("web", host))}, shape: web(), want: 0},
		{name: "preemption is not counted on to clear a zone", nodes: zones, pods: pods{pod("db", "", on("a1"), priority(-11))}, shape: web(apartFrom("db", zone)), want: 2},
		{name: "affinity", nodes: zones, pods: pods{pod("db", "", on("a1"))}, shape: web(nearTo("db", zone)), want: 8},
		{name: "affinity to nobody", nodes: zones, shape: web(nearTo("db", zone)), want: 0},
		{name: "pods that gather may start in the smallest zone", nodes: zones, shape: web(nearTo("web", zone)), want: 2},
		{name: "affinity to its own victim", nodes: one(), pods: pods{pod("db", "", on("a1"), priority(-11))}, shape: web(nearTo("db", host)), want: 4, doubt: "may preempt"},

		{name: "the smallest zone holds back the rest", nodes: zones, shape: web(spread("web", zone, 1, 1)), want: 5},
		{name: "too few zones", nodes: zones, shape: web(spread("web", zone, 1, 3)), want: 2},
		{name: "a zone that it does not select is not counted", nodes: zones, shape: web(spread("web", zone, 1, 1), onlyIn("a")), want: 8},
		{name: "unless its policy ignores selectors", nodes: zones, want: 1, shape: web(spread("web", zone, 1, 1), onlyIn("a"), func(p *corev1.Pod) {
			p.Spec.TopologySpreadConstraints[0].NodeAffinityPolicy = new(corev1.NodeInclusionPolicyIgnore)
		})},
		{name: "a tainted zone is counted", nodes: nodes{zones[0], node("b1", "cpu=4", in("b"), tainted("x", corev1.TaintEffectNoSchedule))}, shape: web(spread("web", zone, 1, 1)), want: 1},
		{name: "a node without the key", nodes: one(), shape: web(spread("web", zone, 1, 1)), want: 0},
		{name: "spread over one region limits nothing", want: 4, shape: web(spread("web", zone, 1, 1), spread("web", "region", 1, 1)),
			nodes: one(in("a"), func(n *corev1.Node) { n.Labels["region"] = "north" })},
		{name: "two wide keys", nodes: zones, shape: web(spread("web", zone, 1, 1), apartFrom("web", "rack")), want: 1, doubt: "several topology keys"},

		{name: "device claims", nodes: one(), shape: web(func(p *corev1.Pod) { p.Spec.ResourceClaims = []corev1.PodResourceClaim{{Name: "gpu"}} }), want: 4, doubt: "resourceClaims"},
		{name: "another scheduler", nodes: one(), shape: web(func(p *corev1.Pod) { p.Spec.SchedulerName = "other" }), want: 4, doubt: "schedulerName"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld()
			w.SetNamespace("shop", labels.Set{"team": "red"})
			w.nodes(c.nodes...)
			for _, p := range c.pods {
				w.pods(1, p)
			}
			if c.daemon != nil {
				w.SetDaemon("agent", fit.NewShape(c.daemon))
			}
			w.buffer("web", math.MaxInt32, c.shape)
			got := w.plan().Outcomes["web"]
			if doubts := strings.Join(got.Doubts, "; "); got.Ready != c.want || !strings.Contains(doubts, c.doubt) || c.doubt == "" && doubts != "" {
				t.Errorf("%d fit with doubts %q, want %d with %q", got.Ready, doubts, c.want, c.doubt)
			}
		})
	}
}

func TestTheLedgerForgets(t *testing.T) {
	w := newWorld()
	w.buffer("web", 10, pod("web", "cpu=1"))
	wantReady := func(when string, want int64) {
		t.Helper()
		if got := w.plan().Outcomes["web"].Ready; got != want {
			t.Errorf("%s, %d fit, want %d", when, got, want)
		}
	}
	uids := w.pods(1, pod("db", "cpu=9E", on("a"), apartFrom("web", host)))
	w.nodes(node("a", "cpu=4"))
	wantReady("with a pod that came before its node", 0)
	w.ReplacePod(uids[0], nil)
	wantReady("without the pod", 4)
	w.SetDaemon("agent", fit.NewShape(pod("agent", "cpu=1")))
	wantReady("with a DaemonSet", 3)
	w.SetDaemon("agent", nil)
	wantReady("without the DaemonSet", 4)
	if w.SetNode(node("a", "cpu=4000m")) {
		t.Error("an update that changes nothing asks for a plan")
	}
	w.RemoveNode("a")
	wantReady("without the node", 0)
}
