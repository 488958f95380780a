package suite

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/headroom-operator/headroom/e2e/lab"
)

// These tests spell out upstream's names instead of using package crds, so that
// a change to our types cannot change what they expect.

var servedVersions = []string{"v1alpha1", "v1beta1"}

func rawBuffers(f *Fixture, version string) dynamic.ResourceInterface {
	return f.Dynamic.Resource(schema.GroupVersionResource{Group: "autoscaling.x-k8s.io", Version: version, Resource: "capacitybuffers"}).Namespace(f.Namespace)
}

func rawBuffer(f *Fixture, version, content string) *unstructured.Unstructured {
	f.T.Helper()
	objects, err := lab.ParseManifests(fmt.Appendf(nil,
		"{apiVersion: autoscaling.x-k8s.io/%s, kind: CapacityBuffer, metadata: {generateName: raw-}, %s}", version, content))
	f.Check(err)
	return objects[0]
}

func TestEveryUpstreamFieldSurvivesBothVersions(t *testing.T) {
	f := Shared(t)
	const content = `
spec: {provisioningStrategy: example.com/x, replicas: 0, percentage: 20, limits: {cpu: 8, memory: 4Gi},
  scalableRef: {apiGroup: apps, kind: Deployment, name: web}},
status: {replicas: 3, podTemplateRef: {name: web}, podTemplateGeneration: 2, provisioningStrategy: example.com/x,
  conditions: [{type: Provisioning, status: "True", reason: Done, message: done, observedGeneration: 1, lastTransitionTime: "2026-01-02T03:04:05Z"}]}`

	for _, writtenAs := range servedVersions {
		want := rawBuffer(f, writtenAs, content)
		created, err := rawBuffers(f, writtenAs).Create(t.Context(), want, metav1.CreateOptions{FieldValidation: "Strict"})
		f.Check(err)
		created.Object["status"] = want.Object["status"]
		_, err = rawBuffers(f, writtenAs).UpdateStatus(t.Context(), created, metav1.UpdateOptions{FieldValidation: "Strict"})
		f.Check(err)

		for _, readAs := range servedVersions {
			got, err := rawBuffers(f, readAs).Get(t.Context(), created.GetName(), metav1.GetOptions{})
			f.Check(err)
			unstructured.RemoveNestedField(got.Object, "status", "selector") // our addition, for /scale
			for _, part := range []string{"spec", "status"} {
				if diff := cmp.Diff(want.Object[part], got.Object[part]); diff != "" {
					t.Errorf("%s written as %s and read as %s (-want +got):\n%s", part, writtenAs, readAs, diff)
				}
			}
		}
	}
}

func TestTheCRDDefaultsAndValidatesAsUpstreamDoes(t *testing.T) {
	f := Shared(t)
	const defaultStrategy = "buffer.x-k8s.io/active-capacity"
	cases := []struct {
		name, spec string
		// wantStrategy is empty for a spec that must be refused.
		wantStrategy string
	}{
		{"a template with replicas", `podTemplateRef: {name: a}, replicas: 1`, defaultStrategy},
		{"a template with limits", `podTemplateRef: {name: a}, limits: {cpu: "1"}`, defaultStrategy},
		{"a workload with no size", `scalableRef: {kind: Job, name: a}`, defaultStrategy},
		{"an empty spec", ``, defaultStrategy},
		{"any strategy", `provisioningStrategy: "Not even a URL!"`, "Not even a URL!"},
		{"a template with no size", `podTemplateRef: {name: a}`, ""},
		{"a template with only a percentage", `podTemplateRef: {name: a}, percentage: 10`, ""},
		{"both references", `podTemplateRef: {name: a}, scalableRef: {kind: Job, name: a}, replicas: 1`, ""},
		{"negative replicas", `podTemplateRef: {name: a}, replicas: -1`, ""},
		{"a negative percentage", `scalableRef: {kind: Job, name: a}, percentage: -1`, ""},
		{"a limit that is no quantity", `podTemplateRef: {name: a}, limits: {cpu: lots}`, ""},
		{"an empty name", `podTemplateRef: {name: ""}, replicas: 1`, ""},
	}
	for _, version := range servedVersions {
		for _, c := range cases {
			created, err := rawBuffers(f, version).Create(t.Context(), rawBuffer(f, version, "spec: {"+c.spec+"}"),
				metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
			switch {
			case c.wantStrategy == "":
				if !apierrors.IsInvalid(err) {
					t.Errorf("%s, %s: got error %v, want it refused as invalid", version, c.name, err)
				}
			case err != nil:
				t.Errorf("%s, %s: %v", version, c.name, err)
			default:
				if got, _, _ := unstructured.NestedString(created.Object, "spec", "provisioningStrategy"); got != c.wantStrategy {
					t.Errorf("%s, %s: strategy is %q, want %q", version, c.name, got, c.wantStrategy)
				}
			}
		}
	}
}
