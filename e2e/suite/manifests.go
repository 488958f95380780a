package suite

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/e2e/lab"
)

// Apply applies YAML manifests, in the test's namespace unless they name one.
func (f *Fixture) Apply(manifests string) {
	f.T.Helper()
	objects, err := lab.ParseManifests([]byte(manifests))
	f.Check(err)
	for _, object := range objects {
		if object.GetNamespace() == "" {
			object.SetNamespace(f.Namespace)
		}
	}
	f.Check(f.Lab.Apply(f.T.Context(), objects...))
	for _, object := range objects {
		if object.GetNamespace() == "" { // The others go with the namespace.
			f.T.Cleanup(func() { f.Check(f.Delete(context.Background(), object)) })
		}
	}
}

// KubectlHere runs kubectl in the test's namespace, and returns what it prints.
func (f *Fixture) KubectlHere(args ...string) string {
	f.T.Helper()
	output, err := f.Kubectl(f.T.Context(), append([]string{"--namespace", f.Namespace}, args...)...)
	f.Check(err)
	return output
}

// Quota creates a ResourceQuota such as "requests.cpu=4", and waits until the server enforces it.
func (f *Fixture) Quota(name, hard string, scopes ...corev1.ResourceQuotaScope) {
	f.T.Helper()
	quotas := f.Kube.CoreV1().ResourceQuotas(f.Namespace)
	_, err := quotas.Create(f.T.Context(), &corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.ResourceQuotaSpec{Hard: lab.Resources(hard), Scopes: scopes},
	}, metav1.CreateOptions{})
	f.Check(err)
	f.Eventually(func(ctx context.Context) error {
		quota, err := quotas.Get(ctx, name, metav1.GetOptions{})
		if err == nil && len(quota.Status.Used) < len(quota.Spec.Hard) {
			return fmt.Errorf("quota %s has no usage yet", name)
		}
		return err
	})
}

// inlineJSON writes a value so that it can stand in a YAML manifest.
func inlineJSON(f *Fixture, value any) string {
	f.T.Helper()
	encoded, err := json.Marshal(value)
	f.Check(err)
	return string(encoded)
}
