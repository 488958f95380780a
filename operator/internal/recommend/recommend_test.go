package recommend

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/operator/internal/manifest"
	"github.com/headroom-operator/headroom/providers"
)

var options = Options{Target: 0.95, Strategies: providers.DefaultStrategies(), Boot: 3 * time.Minute, ScaleDownDelay: 10 * time.Minute, Now: time.Unix(1757062800+3*3600, 0)}

// meta is that of an object from three hours ago. Its controller is KIND/NAME, or "".
func meta(name, controller, labelled string) metav1.ObjectMeta {
	set, _ := labels.ConvertSelectorToLabelsMap(labelled)
	m := metav1.ObjectMeta{Namespace: "shop", Name: name, UID: types.UID("uid-" + name), Labels: set, CreationTimestamp: metav1.NewTime(options.Now.Add(-3 * time.Hour))}
	if kind, owner, found := strings.Cut(controller, "/"); found {
		m.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: kind, Name: owner, UID: types.UID("uid-" + owner), Controller: new(true)}}
	}
	return m
}

func pod(name, controller, labelled, cpu string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: meta(name, controller, labelled), Spec: corev1.PodSpec{NodeName: "node", Containers: []corev1.Container{{
		Name: "app", Image: "app", Command: []string{"secret"}, Env: []corev1.EnvVar{{Name: "TOKEN", Value: "secret"}},
		Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{"cpu": resource.MustParse(cpu)}},
	}}}}
}

func summaries(a Advice) (lines []string) {
	for _, s := range a.Suggestions {
		lines = append(lines, fmt.Sprintf("%s: %s [%s] %d from %s", s.Name, s.For, s.Buffer.Annotations[crds.AnnotationForPods], s.Starts, s.Source))
	}
	return lines
}

func manifests(t *testing.T, a Advice, objects int, wanted ...string) string {
	t.Helper()
	text, err := a.Manifests()
	if err != nil {
		t.Fatal(err)
	}
	set, err := manifest.Read(manifest.Source{Paths: []string{"-"}, Stdin: strings.NewReader(text), Namespace: "other"})
	if err != nil || len(set.Objects) != objects || len(set.Skipped) > 0 {
		t.Fatalf("got %+v, %v from:\n%s", set, err, text)
	}
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
	return text
}

func TestADeploymentGetsItsFiguresAndAManifest(t *testing.T) {
	var s Snapshot
	for i := range 20 {
		s.Pods = append(s.Pods, pod(fmt.Sprint("web-", i), "ReplicaSet/web-abc", "pod-template-hash=abc", "500m"))
	}
	priced := options
	priced.Price = func(*corev1.Pod) (float64, string) { return 0.05, "workers" }
	manifests(t, Advise(&s, priced), 1, "a rollout looks like a burst", `---
# shop/web: Deployment web
# From only the pods and Jobs that exist: 20 starts in the last 3 hours.
#   TARGET   HITS   MEAN SIZE   IDLE CHUNK-HOURS/DAY   IDLE CPU   COST/H   COST/30 DAYS
#   90%      90%    18          432                    9          0.9000   648.00
#   95%      95%    19          456                    9.5        0.9500   684.00
#   99%      100%   20          480                    10         1.0000   720.00
# A chunk costs 0.0500 an hour in workers.
apiVersion: autoscaling.x-k8s.io/v1beta1
kind: CapacityBuffer
metadata:
  annotations:
    headroom.sh/target: 95%
  name: web
  namespace: shop
spec:
  limits:
    pods: "40"
  replicas: 4
  scalableRef:
    apiGroup: apps
    kind: Deployment
    name: web
`)
}

func TestPodsAreGroupedByWhatTheyShare(t *testing.T) {
	template := corev1.PodTemplateSpec{ObjectMeta: meta("", "", "team=data,job-name=nightly-1"), Spec: pod("", "", "", "1").Spec}
	s := Snapshot{
		Pods: []*corev1.Pod{
			pod("a-1", "Job/a", "app=ci,job-name=a,run=1", "1"), pod("b-1", "Job/b", "app=ci,job-name=b,run=2", "1"),
			pod("r1", "Runner/r1", "pool=Big_One,id=1", "2"), pod("r2", "Runner/r2", "pool=Big_One,id=2", "2"),
			pod("ci-0", "StatefulSet/ci", "", "1"), pod("nightly-2-x", "Job/nightly-2", "team=data,job-name=nightly-2", "1"),
			pod("alone", "", "app=alone,session=7", "1"), pod("alone-too", "", "app=alone,session=8", "3"),
			pod("bare", "", "", "1"), pod("light", "", "app=light", "0"),
			pod("agent", "DaemonSet/agent", "app=agent", "1"), pod("etcd", "Node/node", "app=etcd", "1"), pod("pause", "", crds.LabelBuffer+"=x", "1"),
		},
		Jobs: []*batchv1.Job{
			{ObjectMeta: meta("nightly-1", "CronJob/nightly", ""), Spec: batchv1.JobSpec{Parallelism: new(int32(3)), Template: template}},
			{ObjectMeta: meta("nightly-2", "CronJob/nightly", ""), Spec: batchv1.JobSpec{Template: template}},
		},
		Deployments: []*appsv1.Deployment{{ObjectMeta: meta("asleep", "", ""), Spec: appsv1.DeploymentSpec{Template: corev1.PodTemplateSpec{Spec: template.Spec}}}},
	}
	a := Advise(&s, options)
	if diff := cmp.Diff([]string{
		"alone: the pods with app=alone [app=alone] 2 from pods",
		"asleep: Deployment asleep [] 0 from pods",
		"big-one: the pods with pool=Big_One [pool=Big_One] 2 from pods",
		"ci: the pods with app=ci [app=ci] 2 from pods",
		"ci-2: StatefulSet ci [] 1 from pods",
		"nightly: CronJob nightly [team=data] 4 from pods",
	}, summaries(a)); diff != "" {
		t.Error(diff)
	}
	text := manifests(t, a, 10, "several shapes", "set headroom.sh/hourly-price",
		"need no room, so there is no buffer for the pods with app=light in shop.", "next pod, so there is no buffer for the pods like bare in shop.")
	if strings.Contains(text, "secret") || strings.Contains(text, "nodeName") || strings.Contains(text, "job-name") {
		t.Errorf("too much is copied:\n%s", text)
	}
}

func TestJobsWithoutLabelsGetABufferOnlyIfThereAreNoOthers(t *testing.T) {
	s := Snapshot{Pods: []*corev1.Pod{pod("a-1", "Job/a", "job-name=a", "1"), pod("b-1", "Job/b", "job-name=b", "1")}}
	manifests(t, Advise(&s, options), 2, "headroom.sh/for-pods: batch.kubernetes.io/job-name\n", "  name: job\n", "the pods of any Job")
	s.Pods = append(s.Pods, pod("c-1", "Job/c", "app=c", "1"))
	manifests(t, Advise(&s, options), 2, "headroom.sh/for-pods: app=c\n", "no buffer for the pods like a-1 in shop")
}

// storedBurst is 20 pods at once, three hours ago, with four idle chunks that cost 1 an hour.
const storedBurst = `{"version":1,"at":1757062800,"level":{"size":4,"idle":4,"cost":1},"data":"H4sIAAAAAAACA2NgGHggAsUMDEHOIjjEkdUDAG2v3Km0AAAA"}`

func TestABufferThatExistsKeepsItsSettings(t *testing.T) {
	buffer := &crds.CapacityBuffer{ObjectMeta: meta("runners", "", "team=ci"), Spec: crds.CapacityBufferSpec{PodTemplateRef: &crds.LocalObjectRef{Name: "own"}, Replicas: new(int32(30))}}
	buffer.Annotations = map[string]string{"headroom.sh/Counts_Pods": "app=ci", "headroom.sh/Target": "80%", corev1.LastAppliedConfigAnnotation: "{}"}
	managed := &corev1.PodTemplate{ObjectMeta: meta("managed", "CapacityBuffer/runners", ""), Template: corev1.PodTemplateSpec{Spec: pod("", "", "", "2").Spec}}
	managed.Annotations = map[string]string{crds.AnnotationHistory: storedBurst}
	s := Snapshot{Pods: []*corev1.Pod{pod("a", "", "app=ci", "2")}, Buffers: []*crds.CapacityBuffer{buffer}, Templates: []*corev1.PodTemplate{managed}}
	manifests(t, Advise(&s, options), 1, "From its stored history: 20 starts in the last 3 hours.",
		"#   95%      95%    19          456                    38         4.7500   3420.00\n", "of 30 stays as the floor, and 19 would have done", `
metadata:
  annotations:
    headroom.sh/Counts_Pods: app=ci
    headroom.sh/target: 95%
  labels:
    team: ci
  name: runners
  namespace: shop
spec:
  limits:
    pods: "40"
  podTemplateRef:
    name: own
  replicas: 30
`)
	priced := options
	priced.Price = func(*corev1.Pod) (float64, string) { return 0.05, "workers" }
	manifests(t, Advise(&s, priced), 1, "A chunk costs 0.0500 an hour in workers.")
	priced.Now = priced.Now.Add(24 * time.Hour)
	manifests(t, Advise(&s, priced), 1, "A chunk has cost 0.2500 an hour.")
	managed.Annotations[crds.AnnotationHistory] = "{"
	manifests(t, Advise(&s, options), 1, "Its stored history is not used", "exist: 1 start in")
}

func TestACronJobThatHasNotRunGetsRoomForItsPods(t *testing.T) {
	cron := &batchv1.CronJob{ObjectMeta: meta("nightly", "", "")}
	cron.Spec.JobTemplate.Spec = batchv1.JobSpec{Parallelism: new(int32(20)), Template: corev1.PodTemplateSpec{ObjectMeta: meta("", "", "app=etl"), Spec: pod("", "", "", "1").Spec}}
	manifests(t, Advise(&Snapshot{CronJobs: []*batchv1.CronJob{cron}}, options), 2, "CronJob nightly", "for-pods: app=etl\n", `pods: "20"`)
}

func TestTheSelectorMatchesTheNextRun(t *testing.T) {
	for want, pods := range map[string][]*corev1.Pod{
		"app=etl":  {pod("a", "Workflow/a", "app=etl,workflows.argoproj.io/completed=true", "1"), pod("b", "Workflow/b", "app=etl,workflows.argoproj.io/completed=true", "1")},
		"team=etl": {pod("a", "Workflow/a", "team=etl,workflows.argoproj.io/completed=true", "1"), pod("b", "Workflow/b", "team=etl,workflows.argoproj.io/completed=true", "1")},
		"app=ci":   {pod("a", "", "app=ci,pipeline=812", "1"), pod("b", "", "app=ci,pipeline=812", "1")},
		"app=ci,size=big": {
			pod("a", "", "app=ci,pipeline=812,size=big", "8"), pod("b", "", "app=ci,pipeline=812,size=big", "8"), pod("c", "", "app=ci,pipeline=812,size=small", "1"),
		},
	} {
		if got := Advise(&Snapshot{Pods: pods}, options).Suggestions[0].Buffer.Annotations[crds.AnnotationForPods]; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestATemplateMountsOnlyTheClaimsThatAllPodsShare(t *testing.T) {
	notebook := func(user string) *corev1.Pod {
		p := pod("jupyter-"+user, "", "component=singleuser-server", "1")
		for _, claim := range []string{"claim-" + user, "datasets"} {
			p.Spec.Volumes = append(p.Spec.Volumes, corev1.Volume{Name: claim, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}}})
		}
		return p
	}
	for shared, pods := range [][]*corev1.Pod{{notebook("alice")}, {notebook("alice"), notebook("bob")}} {
		if text := manifests(t, Advise(&Snapshot{Pods: pods}, options), 2); strings.Contains(text, "claim-") || strings.Count(text, "claimName: datasets") != shared {
			t.Errorf("%d pods gave:\n%s", len(pods), text)
		}
	}
}

func TestNoBufferIsChangedOrDoubledUnasked(t *testing.T) {
	buffer := &crds.CapacityBuffer{ObjectMeta: meta("runners", "", ""), Spec: crds.CapacityBufferSpec{
		ScalableRef: &crds.ScalableRef{APIGroup: "example.com", Kind: "RunnerDeployment", Name: "runners"}, Limits: map[corev1.ResourceName]crds.Quantity{"cpu": "9", "pods": "100"},
	}}
	buffer.Annotations = map[string]string{crds.AnnotationTarget: "99%", "note": "it\u00e2\u0080\u0099s\x7f", "flag": "yes"}
	managed := &corev1.PodTemplate{ObjectMeta: meta("managed", "CapacityBuffer/runners", ""), Template: corev1.PodTemplateSpec{Spec: pod("", "", "", "2").Spec}}
	managed.Annotations = map[string]string{crds.AnnotationHistory: strings.Replace(storedBurst, "{", `{"selector":"app=ci",`, 1)}
	s := Snapshot{Pods: []*corev1.Pod{pod("a", "Runner/a", "app=ci", "2")}, Buffers: []*crds.CapacityBuffer{buffer}, Templates: []*corev1.PodTemplate{managed}}
	keeping := options
	keeping.KeepTargets = true
	manifests(t, Advise(&s, keeping), 1, "headroom.sh/target: 99%", "limit on cpu stays as the ceiling. That allows 4 chunks, and the target needs 20.", `\x80\x99s\x7F"`, `flag: "yes"`)
	manifests(t, Advise(&s, options), 1, "headroom.sh/target: 95%", "This changes its target, which is 99%.")

	buffer.Spec.ProvisioningStrategy = new("example.com/other")
	if a := Advise(&s, options); len(a.Suggestions) > 0 || !strings.Contains(a.Notes[0], "does not serve its provisioningStrategy") {
		t.Errorf("got %+v", a)
	}
}

func TestUsersTextStaysInItsComment(t *testing.T) {
	s := Snapshot{Pods: []*corev1.Pod{pod("a", "Flow/x\n---\r{apiVersion: v1, kind: Secret}\u2028\u0085b: c", "app=a", "1")}}
	manifests(t, Advise(&s, options), 2, `# shop/a: Flow x\n---\r{apiVersion: v1, kind: Secret}\u2028\u0085b: c`+"\n")
}

func TestABlockerIsNoWorkload(t *testing.T) {
	advice := Advise(&Snapshot{Pods: []*corev1.Pod{pod("blocker", "", crds.LabelBlocks+"=x", "0")}}, options)
	if notes := strings.Join(advice.Notes, " "); strings.Contains(notes, "blocker") {
		t.Errorf("the notes are %q", notes)
	}
}

func TestALimitThatTheOperatorRefusesIsNoCeiling(t *testing.T) {
	for _, limit := range []crds.Quantity{"1e-999999999", "1e999999999", "-1"} {
		if _, binds := chunksWithin(limit, corev1.ResourcePods, nil); binds {
			t.Errorf("%s was taken for a ceiling", limit)
		}
	}
}

func TestNamesAreValidAndUnique(t *testing.T) {
	taken, long := names{"web": true}, strings.Repeat("a", 55)
	for _, c := range [][2]string{{"web", "web-2"}, {"Web_", "web-3"}, {"", "pods"}, {long + ".b", long}, {long + ".c", long + "-2"}} {
		if got := taken.take(c[0]); got != c[1] {
			t.Errorf("%q: got %q, want %q", c[0], got, c[1])
		}
	}
}
