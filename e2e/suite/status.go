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
)

// Await waits until check accepts the buffer, and returns that version of it.
func (b *Buffer) Await(check func(*crds.CapacityBuffer) error) (buffer *crds.CapacityBuffer) {
	b.f.T.Helper()
	b.f.Eventually(func(ctx context.Context) (err error) {
		if buffer, err = b.f.Buffers().Get(ctx, b.Created.Name, metav1.GetOptions{}); err != nil {
			return err
		}
		if err := check(buffer); err != nil {
			return fmt.Errorf("buffer %s: %w", buffer.Name, err)
		}
		return nil
	})
	return buffer
}

// AwaitCondition waits for a condition about the current spec, and returns it.
// An empty reason matches any.
func (b *Buffer) AwaitCondition(kind string, status metav1.ConditionStatus, reason string) metav1.Condition {
	b.f.T.Helper()
	buffer := b.Await(func(buffer *crds.CapacityBuffer) error { return HasCondition(buffer, kind, status, reason) })
	return *meta.FindStatusCondition(buffer.Status.Conditions, kind)
}

// AwaitAvailable waits until Available is True.
func (b *Buffer) AwaitAvailable() metav1.Condition {
	b.f.T.Helper()
	return b.AwaitCondition(crds.ConditionAvailable, metav1.ConditionTrue, "")
}

// AwaitUnavailable waits until Available is False for a reason.
func (b *Buffer) AwaitUnavailable(reason string) metav1.Condition {
	b.f.T.Helper()
	return b.AwaitCondition(crds.ConditionAvailable, metav1.ConditionFalse, reason)
}

// AwaitChunks waits until status.readyReplicas and status.replicas are as given.
func (b *Buffer) AwaitChunks(ready, granted int32) *crds.CapacityBuffer {
	b.f.T.Helper()
	return b.Await(func(buffer *crds.CapacityBuffer) error {
		gotReady, gotGranted := ptr.Deref(buffer.Status.ReadyReplicas, -1), ptr.Deref(buffer.Status.Replicas, -1)
		if gotReady != ready || gotGranted != granted {
			return fmt.Errorf("%d of %d chunks are ready (-1 is unset), want %d of %d", gotReady, gotGranted, ready, granted)
		}
		return nil
	})
}

// HasCondition returns an error unless the buffer has the condition, observed
// at its current generation. An empty reason matches any.
func HasCondition(buffer *crds.CapacityBuffer, kind string, status metav1.ConditionStatus, reason string) error {
	switch got := meta.FindStatusCondition(buffer.Status.Conditions, kind); {
	case got == nil:
		return fmt.Errorf("no %s condition, want %s %s", kind, status, reason)
	case got.ObservedGeneration != buffer.Generation:
		return fmt.Errorf("%s is about generation %d, not %d", kind, got.ObservedGeneration, buffer.Generation)
	case got.Status != status || reason != "" && got.Reason != reason:
		return fmt.Errorf("%s is %s %s (%s), want %s %s", kind, got.Status, got.Reason, got.Message, status, reason)
	}
	return nil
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

func hasNoStatus(b *crds.CapacityBuffer) error {
	if s := b.Status; len(s.Conditions) > 0 || s.Replicas != nil || s.ReadyReplicas != nil || s.PodTemplateRef != nil || s.ProvisioningStrategy != nil {
		return fmt.Errorf("it still has the status %+v", s)
	}
	return nil
}

func awaitNothingOwnedBy(b *Buffer) {
	b.f.T.Helper()
	b.AwaitPlaceholders(0, 0)
	b.f.Eventually(func(ctx context.Context) error {
		templates, err := b.f.Kube.CoreV1().PodTemplates(b.f.Namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, template := range templates.Items {
			if metav1.IsControlledBy(&template, b.Created) {
				return fmt.Errorf("the managed PodTemplate %s is still there", template.Name)
			}
		}
		return nil
	})
}

// requestingCPU checks the first container of a managed PodTemplate.
func requestingCPU(want string) func(*corev1.PodTemplate) error {
	return func(template *corev1.PodTemplate) error {
		if got := template.Template.Spec.Containers[0].Resources.Requests.Cpu().String(); got != want {
			return fmt.Errorf("the managed template requests %s CPU, want %s", got, want)
		}
		return nil
	}
}
