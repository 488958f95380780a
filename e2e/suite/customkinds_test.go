package suite

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-operator/headroom/crds"
)

// fleets is a custom workload kind in an API group of the test's own. It has no controller.
type fleets struct {
	f     *Fixture
	group string
}

func newFleets(f *Fixture) fleets { return fleets{f, f.Namespace + ".example.com"} }

func (k fleets) install(withScale bool) {
	k.f.T.Helper()
	subresources := "{}"
	if withScale {
		subresources = "{scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas, labelSelectorPath: .spec.selector}}"
	}
	k.f.Apply(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: fleets.%[1]s},
  spec: {group: %[1]s, scope: Namespaced, names: {kind: Fleet, plural: fleets}, versions: [{name: v1, served: true, storage: true,
    subresources: %[2]s, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, k.group, subresources))
}

func (k fleets) grant() {
	k.f.T.Helper()
	grantForTest(k.f, rbacv1.PolicyRule{APIGroups: []string{k.group}, Resources: []string{"fleets", "fleets/scale"}, Verbs: []string{"get", "list", "watch"}})
}

// apply creates or changes the Fleet "game", and returns an edit that makes a pod its own.
func (k fleets) apply(replicas int, selector string) func(*corev1.PodTemplateSpec) {
	k.f.T.Helper()
	k.f.Apply(fmt.Sprintf("{apiVersion: %s/v1, kind: Fleet, metadata: {name: game}, spec: {replicas: %d, selector: %q}}", k.group, replicas, selector))
	version := schema.GroupVersion{Group: k.group, Version: "v1"}
	fleet, err := k.f.Dynamic.Resource(version.WithResource("fleets")).Namespace(k.f.Namespace).Get(k.f.T.Context(), "game", metav1.GetOptions{})
	k.f.Check(err)
	return func(shape *corev1.PodTemplateSpec) {
		shape.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(fleet, version.WithKind("Fleet"))}
	}
}

// namedPod creates a pod. Of two made in one second, the later name counts as newer.
func namedPod(f *Fixture, name string, shape corev1.PodTemplateSpec) *corev1.Pod {
	f.T.Helper()
	pod := &corev1.Pod{ObjectMeta: shape.ObjectMeta, Spec: shape.Spec}
	pod.Name = name
	pod, err := f.Kube.CoreV1().Pods(f.Namespace).Create(f.T.Context(), pod, metav1.CreateOptions{})
	f.Check(err)
	return pod
}

func TestEachFaultOfACustomKindNamesItsFixAndClearsWithoutARestart(t *testing.T) {
	f := Shared(t)
	kind := newFleets(f)
	buffer := f.Buffer("game", OfWorkload(kind.group, "Fleet", "game"), Percentage(50))
	// An edit only spares the test the back-off; the first step does without.
	nudge := func() { buffer.Update(Annotation("example.com/step", buffer.Get().ResourceVersion)) }
	f.WantMentions(buffer.AwaitRefused(crds.ReasonKindNotFound), "Fleet", kind.group, "install it")

	kind.install(false)
	f.WantMentions(buffer.AwaitRefused(crds.ReasonKindNotScalable), "/scale", "podTemplateRef")
	kind.install(true)
	nudge()
	f.WantMentions(buffer.AwaitRefused(crds.ReasonForbidden), "list and watch fleets."+kind.group, "/scale", "service account")
	kind.grant()
	nudge()
	buffer.AwaitRefused(crds.ReasonScalableRefNotFound)
	owned := kind.apply(4, "app=game")
	f.WantMentions(buffer.AwaitRefused(crds.ReasonNoLivePod), "scale it to 1")
	namedPod(f, "game-0", f.Shape("cpu=1", ofApp("game"), owned))
	buffer.AwaitGranted(2)
	kind.apply(11, "app=game")
	buffer.AwaitGranted(6)
}

func TestACustomKindTakesItsShapeFromItsNewestLivePodLessItsIdentity(t *testing.T) {
	f := Shared(t)
	f.Node(Machine("cpu=32"))
	kind := newFleets(f)
	kind.install(true)
	kind.grant()
	// An empty selector must not mean every pod in the namespace.
	owned := kind.apply(2, "")
	member := func(name, requests string) *corev1.Pod {
		shape := f.Shape(requests, ofApp("game"), owned)
		shape.Spec.Hostname, shape.Labels["statefulset.kubernetes.io/pod-name"], shape.Labels["pod-template-hash"] = name, name, name+"x"
		shape.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "SECRET", Value: name}}
		return namedPod(f, name, shape)
	}
	first := member("a", "cpu=1")
	f.AwaitRunning(first)
	first.Spec.EphemeralContainers = []corev1.EphemeralContainer{{EphemeralContainerCommon: corev1.EphemeralContainerCommon{Name: "debug", Image: "debug"}}}
	_, err := f.Kube.CoreV1().Pods(f.Namespace).UpdateEphemeralContainers(t.Context(), first.Name, first, metav1.UpdateOptions{})
	f.Check(err)
	finishPods(f, member("b-ended", "cpu=5"))
	f.AwaitRunning(namedPod(f, "c-stranger", f.Shape("cpu=7")))

	buffer := f.Buffer("game", OfWorkload(kind.group, "Fleet", "game"), Replicas(32))
	buffer.AwaitChunks(24, 32)
	before := buffer.AwaitManaged(requestingCPU("1"))
	if spec := before.Template.Spec; spec.Hostname != "" || spec.NodeName != "" || len(spec.Volumes)+len(spec.Containers[0].Env) > 0 || len(before.Template.Labels) != 1 {
		t.Errorf("the template has the pod's identity: %+v", before.Template)
	}

	member("d", "cpu=1")
	buffer.AwaitChunks(23, 32)
	member("e", "cpu=2")
	if after := buffer.AwaitManaged(requestingCPU("2")); after.Generation != before.Generation+1 {
		t.Errorf("the template went from generation %d to %d, though its shape changed once", before.Generation, after.Generation)
	}
}
