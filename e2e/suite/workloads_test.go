package suite

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
)

func TestTheCountFollowsEveryBuiltInKind(t *testing.T) {
	f := Shared(t)
	const byLabels = "replicas: %d, selector: {matchLabels: {app: w}}"
	cases := []struct {
		apiVersion, kind, spec string
		groups                 []string
	}{
		{"apps/v1", "Deployment", byLabels, []string{"apps", "", "apps/v1"}},
		{"apps/v1", "ReplicaSet", byLabels, []string{"apps"}},
		{"apps/v1", "StatefulSet", byLabels, []string{"apps"}},
		{"v1", "ReplicationController", "replicas: %d", []string{"", "core"}},
		{"batch/v1", "Job", "parallelism: %d", []string{"batch"}},
	}
	for _, c := range cases {
		f := f.Neighbour()
		shape := f.Shape("cpu=250m", ofApp("w"))
		// No pod is admitted, so the count can only come from the desired size.
		shape.Spec.ServiceAccountName = "missing"
		if c.kind == "Job" {
			shape.Spec.RestartPolicy = corev1.RestartPolicyNever
		}
		resize := func(size int) {
			f.Apply(fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: w}, spec: {"+c.spec+", template: %s}}", c.apiVersion, c.kind, size, inlineJSON(f, shape)))
		}
		var buffers []*Buffer
		for i, group := range c.groups {
			buffers = append(buffers, f.Buffer(fmt.Sprint("b", i), OfWorkload(group, c.kind, "w"), Percentage(200)))
		}
		f.WantMentions(buffers[0].AwaitRefused(crds.ReasonScalableRefNotFound), c.kind, `"w"`)
		for _, size := range []int{2, 0} {
			resize(size)
			for _, buffer := range buffers {
				buffer.AwaitGranted(int32(2 * size))
				buffer.AwaitManaged(requestingCPU("250m"))
			}
		}
	}
}

func TestContainersInjectedIntoLivePodsCount(t *testing.T) {
	f := Shared(t)
	f.Node(Machine("cpu=8"))
	injectSidecars(f)
	f.Deployment("web", 1, f.Shape("cpu=1"))
	buffer := f.Buffer("web", OfWorkload("apps", "Deployment", "web"), Replicas(8))

	// Each pod comes to two CPUs, and one is running.
	buffer.AwaitChunks(3, 8)
	f.KubectlHere("scale", "deployment/web", "--replicas=0")
	buffer.AwaitChunks(4, 8)
}

func TestDuringARolloutTheNewTemplateIsTheShape(t *testing.T) {
	f := Shared(t)
	f.Node(Machine(fourCPUs))
	f.Node(Machine(fourCPUs))
	patch := func(body string) {
		_, err := f.Kube.AppsV1().Deployments(f.Namespace).Patch(t.Context(), "web", types.StrategicMergePatchType, []byte(body), metav1.PatchOptions{})
		f.Check(err)
	}
	f.Deployment("web", 2, f.Shape("cpu=1", onePer(corev1.LabelHostname, "pod-template-hash")))
	buffer := f.Buffer("web", OfWorkload("apps", "Deployment", "web"), Replicas(3))
	f.AwaitPods(2, "spec.nodeName!=")
	buffer.AwaitChunks(0, 3)

	// The old pods do not repel the new revision, which has no ReplicaSet yet.
	patch(`{"spec": {"paused": true, "minReadySeconds": 500, "template": {"spec": {"containers": [{"name": "app", "resources": {"requests": {"cpu": "1500m"}}}]}}}}`)
	buffer.AwaitManaged(requestingCPU("1500m"))
	buffer.AwaitChunks(2, 3)

	// minReadySeconds stops the rollout at one new pod, which does repel the next.
	patch(`{"spec": {"paused": false}}`)
	f.AwaitPods(3, "spec.nodeName!=")
	buffer.AwaitChunks(1, 3)
}

func TestRemovingBothReferencesLetsGoOfTheRoom(t *testing.T) {
	f := Shared(t)
	group := f.Group(lab.GroupSpec{Max: 10, Machine: Machine(fourCPUs)})
	f.WantMentions(f.Buffer("bare").AwaitRefused(crds.ReasonInvalidSpec), "podTemplateRef", "scalableRef")
	buffer := f.BufferOf("web", 4, f.Shape("cpu=1"))
	buffer.AwaitAvailable()

	buffer.Update(func(b *crds.CapacityBuffer) { b.Spec.PodTemplateRef = nil })
	buffer.AwaitUnavailable(crds.ReasonNotReadyForProvisioning)
	if status := buffer.Get().Status; status.Replicas != nil || status.PodTemplateRef != nil {
		t.Errorf("the old count or template is still in status: %+v", status)
	}
	group.AwaitSize(0)
}
