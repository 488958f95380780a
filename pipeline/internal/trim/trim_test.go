package trim

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/yaml"

	"github.com/headroom-operator/headroom/providers/fit"
)

func decode(t *testing.T, text string) *corev1.PodTemplateSpec {
	t.Helper()
	template := &corev1.PodTemplateSpec{}
	if err := yaml.UnmarshalStrict([]byte(strings.ReplaceAll(text, "BIG", strings.Repeat("x", 2000))), template); err != nil {
		t.Fatal(err)
	}
	return template
}

func podOf(template *corev1.PodTemplateSpec) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
}

const scheduled = `
metadata: {labels: {app: web}, annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}}
spec:
  initContainers: [{name: proxy, image: proxy, restartPolicy: Always, resources: {requests: {cpu: 1}}}]
  containers:
  - {name: app, image: app, ports: [{containerPort: 80, hostPort: 80}], resources: {limits: {cpu: 2}, claims: [{name: gpu}]},
     imagePullPolicy: Always, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File}
  resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]
  nodeSelector: {pool: a}
  tolerations: [{key: pool, operator: Exists}]
  affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: host, labelSelector: {matchLabels: {app: web}}}]}}
  topologySpreadConstraints: [{topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: data}}, {name: disk, awsElasticBlockStore: {volumeID: v}}]
  schedulingGates: [{name: wait}]
  priorityClassName: high
  activeDeadlineSeconds: 60
  dnsPolicy: ClusterFirst
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  terminationGracePeriodSeconds: 30`

func TestWhatSchedulingReadsAndTheDefaultsStay(t *testing.T) {
	if diff := cmp.Diff(decode(t, scheduled), Template(decode(t, scheduled))); diff != "" {
		t.Error(diff)
	}
}

func TestTheRestGoesAndAChangeToItShows(t *testing.T) {
	digests := map[string]bool{}
	for _, edit := range [][2]string{
		{"name: app,", "name: app, env: [{name: A, value: BIG}],"},
		{"name: app,", "name: app, env: [{name: B, value: BIG}],"},
		{"name: proxy,", "name: proxy, args: [BIG], command: [BIG], workingDir: BIG, envFrom: [{prefix: BIG}],"},
		{"name: app,", "name: app, livenessProbe: {exec: {command: [BIG]}}, lifecycle: {preStop: {exec: {command: [BIG]}}},"},
		{"name: app,", "name: app, volumeMounts: [{name: data, mountPath: BIG}], securityContext: {capabilities: {add: [BIG]}},"},
		{"image: app", "image: BIG"},
		{"/dev/termination-log", "BIG"},
		{"ports: [", "ports: [" + strings.Repeat("{containerPort: 8}, ", 500)},
		{"annotations: {", "name: BIG, resourceVersion: BIG, finalizers: [BIG], annotations: {note: BIG, "},
		{"volumes: [", "volumes: [{name: a, configMap: {items: [{key: BIG}]}}, {name: b, csi: {volumeAttributes: {a: BIG}}}, "},
		{"volumes: [", "volumes: [{name: a, ephemeral: {volumeClaimTemplate: {metadata: {annotations: {a: BIG}}}}}, "},
		{"securityContext: {}", "securityContext: {sysctls: [{name: BIG}]}\n  hostAliases: [{ip: BIG}]\n  imagePullSecrets: [{name: BIG}]"},
		{"dnsPolicy: ClusterFirst", "dnsPolicy: None\n  dnsConfig: {searches: [BIG]}"},
	} {
		text := strings.Replace(scheduled, edit[0], edit[1], 1)
		whole := decode(t, text)
		kept := Template(whole)
		if kept.Size() > 1000 || !IsPartial(kept) || digests[kept.ResourceVersion] || kept.Spec.DNSPolicy == corev1.DNSNone {
			t.Errorf("with %.60s, %d bytes are kept, under the digest %q", edit[1], kept.Size(), kept.ResourceVersion)
		}
		if digests[kept.ResourceVersion] = true; fit.NewShape(podOf(kept)) != fit.NewShape(podOf(whole)) {
			t.Errorf("with %.60s, the shape changes", edit[1])
		}
		if !cmp.Equal(Template(kept), kept) || !cmp.Equal(whole, decode(t, text)) {
			t.Errorf("with %.60s, trimming changes its input, or what it has trimmed before", edit[1])
		}
		// A ReplicaSet has one more label than its Deployment.
		if whole.Labels["hash"] = "1"; Template(whole).ResourceVersion != kept.ResourceVersion {
			t.Errorf("with %.60s, a label changes the digest", edit[1])
		}
	}
}

func TestEachPortOfAHostNetworkPodStays(t *testing.T) {
	if kept := Template(decode(t, "spec: {hostNetwork: true, containers: [{name: a, ports: [{containerPort: 80}]}]}")); IsPartial(kept) {
		t.Errorf("kept %+v", kept.Spec)
	}
}

func TestEachLimit(t *testing.T) {
	names := func(n int) map[string]string {
		all := map[string]string{}
		for i := range n {
			all[fmt.Sprint(i)] = ""
		}
		return all
	}
	resources := func(n int) corev1.ResourceList {
		all := corev1.ResourceList{}
		for name := range names(n) {
			all[corev1.ResourceName(name)] = resource.Quantity{}
		}
		return all
	}
	var pod corev1.Pod
	var limitRange corev1.LimitRange
	spec := &pod.Spec
	for _, c := range []struct {
		most int
		what string
		set  func(n int)
	}{
		{256, "containers", func(n int) {
			spec.InitContainers, spec.Containers = make([]corev1.Container, 1), make([]corev1.Container, n-1)
		}},
		{256, "labels", func(n int) { pod.Labels = names(n) }},
		{256, "tolerations", func(n int) { spec.Tolerations = make([]corev1.Toleration, n) }},
		{256, "requirements", func(n int) { spec.NodeSelector = names(n) }},
		{256, "requirements", func(n int) {
			spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
				RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: make([]corev1.NodeSelectorTerm, n)},
			}}
		}},
		{64, "terms", func(n int) {
			spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: make([]corev1.PodAffinityTerm, n)}}
		}},
		{32, "topology spread", func(n int) { spec.TopologySpreadConstraints = make([]corev1.TopologySpreadConstraint, n) }},
		{256, "volume claims", func(n int) { spec.Volumes = make([]corev1.Volume, n) }},
		{64, "resource claims", func(n int) { spec.ResourceClaims = make([]corev1.PodResourceClaim, n) }},
		{2048, "host ports", func(n int) { spec.Containers = []corev1.Container{{Ports: make([]corev1.ContainerPort, n)}} }},
		{64, "kinds of resource", func(n int) {
			spec.Containers = []corev1.Container{{Resources: corev1.ResourceRequirements{Limits: resources(n)}}}
		}},
		{64, "kinds of resource", func(n int) {
			limitRange.Spec.Limits = []corev1.LimitRangeItem{{Type: corev1.LimitTypeContainer, Default: resources(n)}}
		}},
		{64 << 10, "bytes", func(n int) {
			spec.SchedulerName = strings.Repeat("x", n)
			spec.SchedulerName = spec.SchedulerName[pod.Size()-n:]
		}},
	} {
		pod, limitRange = corev1.Pod{}, corev1.LimitRange{}
		if c.set(c.most); Check(&pod, []*corev1.LimitRange{&limitRange}) != nil {
			t.Errorf("%d %s are refused", c.most, c.what)
		}
		c.set(c.most + 1)
		if err := Check(&pod, []*corev1.LimitRange{&limitRange}); err == nil || !strings.Contains(err.Error(), fmt.Sprintf("more than %d %s", c.most, c.what)) {
			t.Errorf("%d %s: %v", c.most+1, c.what, err)
		}
	}
}
