package translate

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"
	"syscall"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/pipeline/internal/demand"
	"github.com/headroom-operator/headroom/pipeline/internal/inputs"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
	"github.com/headroom-operator/headroom/pipeline/internal/trim"
)

// list repeats an item, in which # stands for its number.
func list(n int, item string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.ReplaceAll(item, "#", fmt.Sprint(i+1))
	}
	return strings.Join(items, ", ")
}

func TestAPodPastALimitIsRefusedAndItsBufferKeepsItsRoom(t *testing.T) {
	r := newRig(t)
	r.deployment(1, requesting("cpu: 1"))
	put(r, r.Caches.PodTemplates, "small", "template: {spec: {"+requesting("cpu: 1")+"}}")
	put(r, r.Caches.StatefulSets, "db", "spec: {template: {spec: {"+requesting("cpu: 1")+"}}, volumeClaimTemplates: ["+list(300, "{metadata: {name: v#}}")+"]}")
	r.buffer("a", "replicas: 4")
	r.buffer("b", "podTemplateRef: {name: small}, replicas: 2")
	r.buffer("db", "scalableRef: {kind: StatefulSet, name: db}, replicas: 2")
	had := r.want("a", 4)

	r.deployment(1, requesting("cpu: 2")+", tolerations: ["+list(257, "{key: k#}")+"]")
	r.Inputs.Changed(inputs.Key{Kind: "Deployment", Namespace: namespace, Name: "web"}, 0, nil)
	if r.want("a", 4, crds.ReasonPodTooLarge, "more than 256 tolerations").Granted.Shape != had.Granted.Shape {
		t.Error("the held shape is not the one that the buffer had")
	}
	r.want("b", 2)
	if got := r.result("db"); got.Granted != nil || !strings.Contains(got.Problem.Message, "more than 256 volume claims") {
		t.Errorf("the StatefulSet's buffer has %+v and %v", got.Granted, got.Problem)
	}
}

func TestOnlyTheReplicaSetWithTheSameEnvironmentIsTheCurrentOne(t *testing.T) {
	r := newRig(t)
	spec := func(version string) string {
		return "containers: [{name: app, env: [{name: V, value: " + version + "}]}], topologySpreadConstraints: [{labelSelector: {}, matchLabelKeys: [pod-template-hash]}]"
	}
	for _, version := range []string{"one", "two"} {
		set := decode[appsv1.ReplicaSet](t, `{metadata: {namespace: %s, name: %[2]s, ownerReferences: [{uid: web, controller: true}]},
  spec: {template: {metadata: {labels: {pod-template-hash: %[2]s}}, spec: {%s}}}}`, namespace, version, spec(version))
		set.Spec.Template = *trim.Template(&set.Spec.Template)
		if err := r.Caches.ReplicaSets.Pretend(set); err != nil {
			t.Fatal(err)
		}
	}
	for version, want := range map[string]string{"one": "one", "two": "two", "three": "next"} {
		r.deployment(1, spec(version))
		r.buffer("a", "replicas: 1")
		if got := r.want("a", 1).Granted.Template; got.Labels["pod-template-hash"] != want || got.Spec.Containers[0].Env != nil || got.ResourceVersion != "" {
			t.Errorf("for version %s, the template is %+v", version, got)
		}
	}
}

func TestTheNewestOfTooManyBuffersWaitsForAnotherToGo(t *testing.T) {
	r := newRig(t)
	r.deployment(1, requesting("cpu: 1"))
	first := r.buffer("a", "replicas: 1")
	for i := range maxBuffers - 1 {
		// They count although they are invalid, and cost the test little.
		buffer := &crds.CapacityBuffer{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint("b", i)}}
		r.Results.Resolved.Set(result.KeyOf(buffer), &result.Resolved{
			Validated: &result.Validated{Buffer: buffer}, Provider: "any", Refused: result.Problemf(crds.ReasonInvalidSpec, "it is empty"),
		})
	}
	r.buffer("z", "replicas: 1")
	if got := r.result("z"); got.Granted != nil || got.Problem.Reason != crds.ReasonTooManyBuffers {
		t.Errorf("the newest buffer has %+v and %v", got.Granted, got.Problem)
	}
	r.want("a", 1)
	r.Results.Resolved.Set(result.KeyOf(first), nil)
	r.want("z", 1)
}

// pinned is a template that is nearly as large as a pod may be.
func pinned() string {
	return "template: {spec: {containers: [{name: app}], affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
		"{nodeSelectorTerms: [{matchExpressions: [{key: host, operator: In, values: [" + list(900, strings.Repeat("n", 65)+"-#") + "]}]}]}}}}}"
}

func TestCopiesOfALargePodFillANamespaceAndStopNoOtherBuffer(t *testing.T) {
	r := newRig(t)
	r.deployment(1, requesting("cpu: 1"))
	put(r, r.Caches.PodTemplates, "large", pinned())
	r.buffer("web", "replicas: 1")
	first := r.buffer("b000", "podTemplateRef: {name: large}, replicas: 1")
	pod := r.want("b000", 1).Granted.Template
	fitting := maxPodBytes / trim.DecodedBytes(&corev1.Pod{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec})
	for i := range fitting + 1 {
		r.buffer(fmt.Sprintf("b%03d", i+1), "podTemplateRef: {name: large}, replicas: 1")
	}
	next, last := fmt.Sprintf("b%03d", fitting), fmt.Sprintf("b%03d", fitting+1)
	wantRefused := func(name string) {
		t.Helper()
		if got := r.result(name); got.Granted != nil || got.Problem.Reason != crds.ReasonTooManyBuffers || !strings.Contains(got.Problem.Message, "48 MiB") {
			t.Errorf("%s has the problem %v", name, got.Problem)
		}
	}
	r.want(fmt.Sprintf("b%03d", fitting-1), 1)
	wantRefused(next)
	r.buffer("web", "replicas: 2")
	r.buffer("b001", "podTemplateRef: {name: large}, replicas: 2")
	r.want("web", 2)
	r.want("b001", 2)

	r.Results.Resolved.Set(result.KeyOf(first), nil)
	r.want(next, 1)
	wantRefused(last)
}

// crowded is a template that is small as protobuf, and large once it is decoded.
func crowded() string {
	return "template: {spec: {containers: [" + list(256, "{name: c#, resources: {requests: {cpu: 1m, memory: 1Mi}, limits: {cpu: 1m, memory: 1Mi}}}") + "]}}"
}

func TestManyContainersCountAsTheMemoryThatTheyTake(t *testing.T) {
	r := newRig(t)
	put(r, r.Caches.PodTemplates, "crowded", crowded())
	for i := range 100 {
		r.buffer(fmt.Sprintf("b%02d", i), "podTemplateRef: {name: crowded}, replicas: 1")
	}
	r.want("b50", 1)
	if got := r.result("b99"); got.Granted != nil || got.Problem.Reason != crds.ReasonTooManyBuffers {
		t.Errorf("the last buffer has the problem %v", got.Problem)
	}
}

func TestAWorkloadWithAHugeSelectorIsRefused(t *testing.T) {
	r := newRig(t)
	put(r, r.Caches.Deployments, "web", "spec: {selector: {matchExpressions: ["+list(300, "{key: k#, operator: DoesNotExist}")+"]}, template: {spec: {"+requesting("cpu: 1")+"}}}")
	r.buffer("a", "replicas: 1")
	if got := r.result("a"); got.Granted != nil || !strings.Contains(got.Problem.Message, "selector has more than 4096 bytes") {
		t.Errorf("the buffer has %+v and %v", got.Granted, got.Problem)
	}
}

// webPod is a template with a multiple of what a web service usually has.
func webPod(times int) string {
	return fmt.Sprintf(`template: {metadata: {labels: {%s}}, spec: {containers: [%s], nodeSelector: {%s}, tolerations: [%s], volumes: [%s], topologySpreadConstraints: [%s],
  affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [%s]}}}}`,
		list(8*times, "example.com/label-#: value-#"),
		list(3*times, "{name: app-#, image: example.com/team/app:1.2.3, ports: [{containerPort: 80, hostPort: #}], resources: {requests: {cpu: 100m, memory: 1Gi}}, env: ["+
			list(20, "{name: SETTING_#, value: some-value-#}")+"]}"),
		list(2*times, "example.com/pool-#: general"), list(4*times, "{key: example.com/taint-#, operator: Exists}"),
		list(2*times, "{name: data-#, persistentVolumeClaim: {claimName: data-#}}"),
		list(2*times, "{topologyKey: zone-#, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}"),
		list(times, "{topologyKey: host-#, labelSelector: {matchLabels: {app: web}}}"))
}

// BenchmarkLimits validates and translates the buffers of one PodTemplate, as after a change to that.
func BenchmarkLimits(b *testing.B) {
	small := "template: {spec: {" + requesting("cpu: 1") + "}}"
	schedule := func(times int) []string {
		window := `{cron: "# 8 * * 1-5", duration: 10h, timeZone: Europe/Berlin, replicas: #, except: [` + list(10, "Dec #") + "]}"
		return []string{"schedule", "[" + list(3*times, window) + "]", "counts-pods", list(2*times, "label-#=value")}
	}
	for _, c := range []struct {
		name, template string
		buffers        int
		annotations    []string
		refusal        string
	}{
		{name: "pod/usual", template: webPod(1), buffers: 100},
		{name: "pod/ten-times", template: webPod(10), buffers: 100},
		{name: "pod/1MB-of-env", template: "template: {spec: {containers: [{name: app, env: [" + list(1000, "{name: V#, value: "+strings.Repeat("x", 1000)+"}") + "]}]}}", buffers: 100},
		{name: "pod/largest", template: pinned(), buffers: 100},
		{name: "pod/refused", template: "template: {spec: {containers: [" + list(20_000, "{name: app-#}") + "]}}", buffers: 100, refusal: crds.ReasonPodTooLarge},
		{name: "annotations/usual", template: small, buffers: 100, annotations: schedule(1)},
		{name: "annotations/ten-times", template: small, buffers: 100, annotations: schedule(10)},
		{name: "buffers/ten-times", template: webPod(1), buffers: 1000},
		{name: "buffers/most", template: webPod(1), buffers: 2500},
		{name: "buffers/most-with-the-most-containers", template: crowded(), buffers: maxBuffers},
		{name: "buffers/most-of-the-largest", template: pinned(), buffers: maxBuffers},
	} {
		b.Run(c.name, func(b *testing.B) {
			r := newRig(b)
			template := &put(r, r.Caches.PodTemplates, "web", c.template).Template
			*template = *trim.Template(template) // As the cache does.
			before := liveHeap()
			reportCPU(b, func() {
				for i := range c.buffers {
					r.buffer(fmt.Sprint("b", i), "podTemplateRef: {name: web}, replicas: 1", c.annotations...)
				}
				if problem := cmp.Or(r.result("b0").Problem, &result.Problem{}); problem.Reason != c.refusal {
					b.Fatal(problem)
				}
			})
			b.ReportMetric((liveHeap()-before)/(1<<20), "MiB-kept")
			runtime.KeepAlive(r)
		})
	}
}

// BenchmarkLimitsOfAHistory reads and writes five weeks in which each period differs from the last.
func BenchmarkLimitsOfAHistory(b *testing.B) {
	h := &demand.History{}
	for i := range int64(demand.KeptHours * 12) {
		h.SetLevel(monday.Unix()+i*300, demand.Level{Size: i % 97, Idle: i % 89, Cost: float64(i%83) / 7})
		h.Came(monday.Unix()+i*300, i%101)
	}
	stored := h.Encode()
	reportCPU(b, func() {
		if h, err := demand.Decode(stored); err != nil || h.Encode() != stored {
			b.Fatal(err)
		}
	})
	b.ReportMetric(float64(len(stored))/1024, "KiB-stored")
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // The second empties the pools.
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// reportCPU calls op in the benchmark's loop. Unlike ns/op, what it reports holds on a busy machine.
func reportCPU(b *testing.B, op func()) {
	used := func() float64 {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
		return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e6
	}
	before := used()
	for b.Loop() {
		op()
	}
	b.ReportMetric((used()-before)/float64(b.N), "CPU-ms/op")
}
