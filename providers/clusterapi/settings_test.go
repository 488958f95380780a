package clusterapi

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-operator/headroom/crds"
)

func TestBoundsOptAGroupIn(t *testing.T) {
	const absent = "absent"
	for _, test := range []struct{ min, max, want string }{
		{absent, absent, "out"}, {absent, "0", "out"}, {"0", "0", "out"}, {"0", absent, "out"},
		{absent, "5", "0 to 5"}, {"2", "2", "2 to 2"}, {" 1 ", "\ufeff5\r\n", "1 to 5"},
		{"1", absent, "broken"}, {"6", "5", "broken"}, {"-1", "5", "broken"}, {"", "5", "broken"},
		{"0", "five", "broken"}, {"0", "2.5", "broken"}, {"0", "99999999999", "broken"},
	} {
		o := &scalable{hasReplicas: true}
		o.Annotations = map[string]string{defaultKeys.min: test.min, defaultKeys.max: test.max}
		maps.DeleteFunc(o.Annotations, func(_, value string) bool { return value == absent })
		s := defaultKeys.readSettings(o)
		got := fmt.Sprintf("%d to %d", s.min, s.max)
		if s.err != nil {
			got = "broken"
		} else if !s.optedIn {
			got = "out"
		}
		if got != test.want {
			t.Errorf("min %q and max %q: got %s, want %s", test.min, test.max, got, test.want)
		}
	}
}

func TestABrokenAnnotationIsNamed(t *testing.T) {
	for key, values := range map[string][]string{
		capacityPrefix + "cpu":       {"four", "-1", "1e999999999"},
		capacityPrefix + "maxPods":   {"1.5"},
		capacityPrefix + "gpu-type":  {"not a name"},
		capacityPrefix + "labels":    {"tier", "a b=c", strings.Repeat("a=b,", maxListItems+1)},
		capacityPrefix + "taints":    {"dedicated=db", "dedicated=db:Never", ":NoSchedule"},
		crds.AnnotationPriority:      {"high"},
		crds.AnnotationHourlyPrice:   {"$1", "NaN", "-1"},
		openShiftPrefix + "memoryMb": {"16Gi"},
	} {
		for _, value := range values {
			if err := defaultKeys.readScalable(optedIn("g", key, value)).settings.err; err == nil || !strings.Contains(err.Error(), key) {
				t.Errorf("%s: %.20q gave %v", key, value, err)
			}
		}
	}
}

func summary(node *corev1.Node) string {
	var parts []string
	for name, quantity := range node.Status.Allocatable {
		parts = append(parts, fmt.Sprintf("%s=%d", name, quantity.Value()))
	}
	slices.Sort(parts)
	own := maps.Clone(node.Labels)
	delete(own, corev1.LabelHostname)
	parts = append(parts, strings.ReplaceAll(labels.Set(own).String(), "kubernetes.io/", ""))
	for _, taint := range node.Spec.Taints {
		parts = append(parts, taint.ToString())
	}
	return strings.Join(parts, " ")
}

func TestWhatAnEmptyGroupsNodeWillBe(t *testing.T) {
	const sized = capacityPrefix + "cpu: '4', " + capacityPrefix + "memory: 1k, "
	for name, test := range map[string]struct{ annotations, template, infra, want string }{
		"annotations, untidily typed": {
			annotations: sized + capacityPrefix + "labels: ' a=b, c = d ,', " + capacityPrefix + "taints: 'x=y:noschedule , z:NoExecute', " +
				capacityPrefix + "gpu-count: ' 2', " + capacityPrefix + "ephemeral-disk: 5 k, " + capacityPrefix + "maxPods: '9'",
			want: "cpu=4 ephemeral-storage=5000 memory=1000 nvidia.com/gpu=2 pods=9 a=b,c=d,arch=amd64,os=linux x=y:NoSchedule z:NoExecute",
		},
		"the template's pods beat the default, and no nodeInfo blanks nothing": {
			infra: "capacity: {cpu: 2, memory: 1k, pods: '30'}",
			want:  "cpu=2 memory=1000 pods=30 arch=amd64,os=linux",
		},
		"annotations win per resource": {
			annotations: capacityPrefix + "cpu: '8'",
			infra:       "capacity: {cpu: 2, memory: 1k}, nodeInfo: {architecture: arm64, operatingSystem: windows}",
			want:        "cpu=8 memory=1000 pods=110 arch=arm64,os=windows",
		},
		"only the labels that reach a Node, and no passing taint": {
			annotations: sized + capacityPrefix + "taints: 'x=new:NoSchedule'",
			template: "metadata: {labels: {team: a, x.node.cluster.x-k8s.io/b: c, node-role.kubernetes.io/d: e}}, " +
				"spec: {taints: [{key: x, value: old, effect: NoSchedule}, {key: node.cluster.x-k8s.io/uninitialized, effect: NoSchedule}]}",
			want: "cpu=4 memory=1000 pods=110 arch=amd64,os=linux,node-role.d=e,x.node.cluster.x-k8s.io/b=c x=new:NoSchedule",
		},
		"OpenShift's keys, and all of its node labels": {
			annotations: openShiftPrefix + "vCPU: '4', " + openShiftPrefix + "memoryMb: '1', " + openShiftPrefix + "GPU: '1'",
			template:    "spec: {metadata: {labels: {team: a}}}",
			want:        "cpu=4 memory=1048576 nvidia.com/gpu=1 pods=110 arch=amd64,os=linux,team=a",
		},
	} {
		o := defaultKeys.readScalable(parse(`{kind: MachineSet, spec: {replicas: 0, template: {` + test.template + `}},
			metadata: {annotations: {` + defaultKeys.max + `: "1", ` + test.annotations + `}}}`))
		node := advertisedNode(&o.settings, readInfraTemplate(parse(`{kind: T, status: {`+test.infra+`}}`)), "amd64")
		if got := summary(node); o.settings.err != nil || got != test.want {
			t.Errorf("%s:\n got %s (%v)\nwant %s", name, got, o.settings.err, test.want)
		}
	}
}

func TestATemplateFromNodesDropsWhatOnlySomeHave(t *testing.T) {
	newest, older := readyNode("a", "", "3"), readyNode("b", "", "4")
	newest.Labels, older.Labels = map[string]string{corev1.LabelTopologyZone: "a", "canary": "yes"}, map[string]string{corev1.LabelTopologyZone: "a"}
	older.Spec.Taints = []corev1.Taint{{Key: "pool", Effect: corev1.TaintEffectNoSchedule}}
	newest.Spec.Taints = append([]corev1.Taint{{Key: "repair", Effect: corev1.TaintEffectNoSchedule}}, older.Spec.Taints...)
	const want = "cpu=3 memory=17179869184 pods=110 topology.zone=a pool:NoSchedule"
	if got := summary(fromNodes([]*corev1.Node{newest, older})); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEveryFlavoursFailureIsSeen(t *testing.T) {
	for status, failed := range map[string]bool{
		"failureMessage: x": true, "failureReason: x": true, "errorMessage: x": true, "errorReason: x": true, "phase: Failed": true,
		"phase: Running": false, "deprecated: {v1beta1: {failureMessage: not terminal}}": false,
	} {
		if got := defaultKeys.readMachine(parse("{kind: Machine, status: {" + status + "}}")).failure; (got != "") != failed {
			t.Errorf("%s: the failure is %q", status, got)
		}
	}
}

func TestAGroupWhoseSizeIsAnothersIsLocked(t *testing.T) {
	const classed = "metadata: {labels: {topology.cluster.x-k8s.io/owned: '', topology.cluster.x-k8s.io/deployment-name: web}}"
	for _, test := range []struct{ group, cluster, want string }{
		{"", "", ""},
		{"metadata: {annotations: {cluster.x-k8s.io/paused: ''}}", "", "it is paused"},
		{"status: {conditions: [{type: Paused, status: 'True'}]}", "", "it is paused"},
		{"spec: {paused: true}", "", ""}, // That halts only rollouts.
		{"", "spec: {paused: true}", "its Cluster is paused"},
		{"metadata: {deletionTimestamp: '2027-01-01T00:00:00Z'}", "", "being deleted"},
		{"metadata: {annotations: {cluster.x-k8s.io/replicas-managed-by: ''}}", "", "another scaler"},
		{"metadata: {annotations: {cluster.x-k8s.io/replicas-managed-by: 'false'}}", "", ""},
		{"status: {authoritativeAPI: ClusterAPI}", "", "another copy"},
		{"status: {authoritativeAPI: MachineAPI}", "", ""},
		{classed, "spec: {topology: {workers: {machineDeployments: [{name: web, replicas: 0}]}}}", "topology sets"},
		{classed, "spec: {topology: {workers: {machineDeployments: [{name: web}, {name: db, replicas: 3}]}}}", ""},
	} {
		got := lockOf(defaultKeys.readScalable(parse("{kind: MachineDeployment, "+test.group+"}")), readCluster(parse("{kind: Cluster, "+test.cluster+"}")))
		if !strings.Contains(got, test.want) || (got == "") != (test.want == "") {
			t.Errorf("{%s} in {%s}: got %q, want %q", test.group, test.cluster, got, test.want)
		}
	}
}
