package suite

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
)

// LimitedTo replaces spec.limits with a list such as "cpu=4,memory=1Gi". Its values need not be valid.
func LimitedTo(list string) BufferEdit {
	return func(b *crds.CapacityBuffer) {
		b.Spec.Limits = map[corev1.ResourceName]crds.Quantity{}
		for entry := range strings.SplitSeq(list, ",") {
			name, value, _ := strings.Cut(entry, "=")
			b.Spec.Limits[corev1.ResourceName(name)] = crds.Quantity(value)
		}
	}
}

// AwaitGranted waits until the current spec has come to that many chunks, ready or not.
func (b *Buffer) AwaitGranted(count int32) *crds.CapacityBuffer {
	b.f.T.Helper()
	return b.Await(func(buffer *crds.CapacityBuffer) error {
		if got := ptr.Deref(buffer.Status.Replicas, -1); got != count {
			return fmt.Errorf("%d chunks are granted (-1 is unset), want %d: %v", got, count, buffer.Status.Conditions)
		}
		return HasCondition(buffer, crds.ConditionReadyForProvisioning, metav1.ConditionTrue, "")
	})
}

// AwaitRefused waits until ReadyForProvisioning is False for a reason, and returns its message.
func (b *Buffer) AwaitRefused(reason string) string {
	b.f.T.Helper()
	return b.AwaitCondition(crds.ConditionReadyForProvisioning, metav1.ConditionFalse, reason).Message
}

// AwaitSaying waits until a condition's message has all the words in it.
func (b *Buffer) AwaitSaying(kind string, words ...string) *crds.CapacityBuffer {
	b.f.T.Helper()
	return b.Await(func(buffer *crds.CapacityBuffer) error {
		message := ptr.Deref(meta.FindStatusCondition(buffer.Status.Conditions, kind), metav1.Condition{}).Message
		for _, word := range words {
			if !strings.Contains(message, word) {
				return fmt.Errorf("%s says %q, want %q in it", kind, message, word)
			}
		}
		return nil
	})
}

// AwaitManaged waits until status names a PodTemplate at its current generation
// that check accepts, and returns it. check may be nil.
func (b *Buffer) AwaitManaged(check func(*corev1.PodTemplate) error) (template *corev1.PodTemplate) {
	b.f.T.Helper()
	b.f.Eventually(func(ctx context.Context) (err error) {
		status := b.Get().Status
		if status.PodTemplateRef == nil {
			return fmt.Errorf("buffer %s names no template: %v", b.Created.Name, status.Conditions)
		}
		if template, err = b.f.Kube.CoreV1().PodTemplates(b.f.Namespace).Get(ctx, status.PodTemplateRef.Name, metav1.GetOptions{}); err != nil {
			return err
		}
		if got := ptr.Deref(status.PodTemplateGeneration, 0); got != template.Generation {
			return fmt.Errorf("status has template generation %d, want %d", got, template.Generation)
		}
		if check == nil {
			return nil
		}
		return check(template)
	})
	return template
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

// KubectlHere runs kubectl in the test's namespace, and returns what it prints.
func (f *Fixture) KubectlHere(args ...string) string {
	f.T.Helper()
	output, err := f.Kubectl(f.T.Context(), append([]string{"--namespace", f.Namespace}, args...)...)
	f.Check(err)
	return output
}
