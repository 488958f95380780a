package suite

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
)

// injectSidecars has a webhook add a container of one CPU to the namespace's pods. It fails while down is set.
func injectSidecars(f *Fixture) (down *atomic.Bool) {
	f.T.Helper()
	down = &atomic.Bool{}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil || down.Load() {
			http.Error(w, "down", http.StatusInternalServerError)
			return
		}
		review.Response = &admissionv1.AdmissionResponse{
			UID: review.Request.UID, Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch),
			Patch: []byte(`[{"op": "add", "path": "/spec/containers/-", "value": {"name": "proxy", "image": "proxy", "resources": {"requests": {"cpu": "1"}}}}]`),
		}
		_ = json.NewEncoder(w).Encode(review) // The API server reports a broken reply.
	}))
	f.T.Cleanup(server.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	f.Apply(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: %[1]s}, webhooks: [{
  name: proxy.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: %[2]q, caBundle: %[3]s},
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}},
  rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]}]}`, f.Namespace, server.URL, inlineJSON(f, authority)))
	f.Eventually(func(ctx context.Context) error {
		pod, err := dryRunPod(ctx, f, f.Shape("cpu=1"))
		if err == nil && len(pod.Spec.Containers) == 1 {
			return errors.New("the webhook is not in force yet")
		}
		return err
	})
	return down
}

func TestLocalDefaultingAgreesWithTheAPIServer(t *testing.T) {
	f := Shared(t)
	f.Apply(fmt.Sprintf(`
{apiVersion: v1, kind: LimitRange, metadata: {name: defaults},
  spec: {limits: [{type: Container, default: {cpu: "2", memory: 1Gi}, defaultRequest: {cpu: 250m}}]}}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: %[1]s}, value: 7, preemptionPolicy: Never}
---
{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: %[1]s}, handler: kata,
  overhead: {podFixed: {cpu: 100m}}, scheduling: {nodeSelector: {sandbox: kata}}}`, f.Namespace))
	onlyLimits := corev1.ResourceRequirements{Limits: lab.Resources("cpu=1")}
	edits := map[string]func(*corev1.PodSpec){
		"nothing-set": func(s *corev1.PodSpec) { s.Containers[0].Resources = corev1.ResourceRequirements{} },
		"only-limits": func(s *corev1.PodSpec) { s.Containers[0].Resources = onlyLimits },
		"init": func(s *corev1.PodSpec) {
			s.InitContainers = []corev1.Container{{Name: "i", Image: "i", Resources: onlyLimits}}
		},
		"pod-level": func(s *corev1.PodSpec) {
			s.Resources = &corev1.ResourceRequirements{Limits: lab.Resources("cpu=3,memory=2Gi")}
		},
		"classes": func(s *corev1.PodSpec) { s.PriorityClassName, s.RuntimeClassName = f.Namespace, &f.Namespace },
		"host-network": func(s *corev1.PodSpec) {
			s.HostNetwork, s.Containers[0].Ports = true, []corev1.ContainerPort{{ContainerPort: 80}}
		},
	}
	scheduled := func(s *corev1.PodSpec) []any {
		facts := []any{s.Resources, s.Overhead, s.NodeSelector, s.PriorityClassName}
		if s.PriorityClassName != "" {
			facts = append(facts, s.Priority, s.PreemptionPolicy)
		}
		for _, c := range slices.Concat(s.InitContainers, s.Containers) {
			facts = append(facts, c.Resources, c.Ports)
		}
		return facts
	}
	for name, edit := range edits {
		shape := f.Shape("cpu=500m")
		edit(&shape.Spec)
		f.BufferOf(name, 1, shape).AwaitManaged(func(managed *corev1.PodTemplate) error {
			pod, err := dryRunPod(t.Context(), f, shape)
			if err != nil {
				return err
			}
			if diff := cmp.Diff(scheduled(&pod.Spec), scheduled(&managed.Template.Spec)); diff != "" {
				return fmt.Errorf("%s (-server +ours):\n%s", name, diff)
			}
			return nil
		})
	}

	f.Buffer("capped", OfTemplate("only-limits"), LimitedTo("cpu=3")).AwaitGranted(3)
	f.WantMentions(f.BufferOf("too-large", 1, f.Shape("cpu=3")).AwaitRefused(crds.ReasonPodRejected), "LimitRange", "defaults")
}

func TestTheAdmissionDryRunSeesWebhooksAndHoldsWhileOneIsDown(t *testing.T) {
	f := Exclusive(t)
	operator := f.StartOperator("--admission-dry-run", "--scale-down-delay=0s")
	group := f.Group(lab.GroupSpec{Max: 10, Machine: Machine(fourCPUs)})
	down := injectSidecars(f)
	buffer := f.BufferOf("web", 3, f.Shape("cpu=1"))
	f.WantMentions(buffer.AwaitRefused(crds.ReasonForbidden), "--admission-dry-run", "create pods")

	grantForTest(f, rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"pods"}, Verbs: []string{"create"}})
	buffer.AwaitAvailable()
	group.WantSizes(0, 2)
	asked := time.Now()
	buffer.Update(Replicas(4))
	buffer.AwaitChunks(4, 4)
	for _, r := range f.Requests(asked) {
		if r.Object.Namespace == f.Namespace && r.Object.Resource == "pods" {
			t.Errorf("a change of count alone led to %s %s", r.Verb, r.URI)
		}
	}

	// Each change of spec shows that the status is the running process's.
	wantHeld := func(replicas int32) {
		t.Helper()
		buffer.Update(Replicas(replicas))
		held := buffer.AwaitCondition(crds.ConditionReadyForProvisioning, metav1.ConditionUnknown, crds.ReasonTemporaryFailure)
		f.WantMentions(held.Message, "proxy.example.com")
		buffer.AwaitChunks(4, 4)
	}
	down.Store(true)
	setTemplateCPU(f, "web", "900m")
	buffer.AwaitCondition(crds.ConditionReadyForProvisioning, metav1.ConditionUnknown, "")
	wantHeld(1)
	f.Check(operator.Restart(t.Context()))
	wantHeld(3)
	down.Store(false)
	buffer.AwaitGranted(3)
	group.WantSizes(0, 2)

	// Quota refuses the dry run itself, and a StatefulSet's template lacks the volume that it mounts.
	tenant := f.Neighbour()
	tenant.Quota("full", "requests.cpu=0")
	tenant.BufferOf("web", 1, f.Shape("cpu=1")).AwaitUnavailable(crds.ReasonLimitedByQuotas)
	stateful := f.Buffer("db", statefulSetWithClaim(f, "none"), Replicas(0))
	stateful.AwaitGranted(0)
	if volumes := inlineJSON(f, stateful.AwaitManaged(nil).Template.Spec); strings.Contains(volumes, "kube-api-access") {
		t.Errorf("the managed template has the token volume: %s", volumes)
	}

	// Admission sees the fields that the cache leaves out, and a change to those alone.
	f.Apply(fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: bulky}, spec: {replicas: 0, selector: {matchLabels: {app: bulky}}, template: %s}}`,
		inlineJSON(f, f.Shape("cpu=1", ofApp("bulky"), bulky))))
	large := f.Buffer("bulky", OfWorkload("apps", "Deployment", "bulky"), Replicas(0))
	if managed := large.AwaitManaged(nil); managed.Size() > 4000 || len(managed.Template.Spec.Containers) != 2 {
		t.Errorf("the managed template has %d bytes and %d containers", managed.Size(), len(managed.Template.Spec.Containers))
	}
	f.KubectlHere("label", "namespace", f.Namespace, "pod-security.kubernetes.io/enforce=baseline")
	f.Eventually(func(ctx context.Context) error {
		if _, err := dryRunPod(ctx, f, f.Shape("cpu=1", func(shape *corev1.PodTemplateSpec) { shape.Spec.HostPID = true })); err == nil {
			return errors.New("the standard is not enforced yet")
		}
		return nil
	})
	f.KubectlHere("patch", "deployment", "bulky", "--patch", `{"spec": {"template": {"spec": {"hostPID": true}}}}`)
	f.WantMentions(large.AwaitRefused(crds.ReasonPodRejected), "hostPID")
}
