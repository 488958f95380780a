package suite

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/gentype"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"

	"github.com/headroom-operator/headroom/crds"
)

// A BufferEdit changes a buffer before it is created or updated.
type BufferEdit func(*crds.CapacityBuffer)

// OfTemplate points a buffer at a PodTemplate.
func OfTemplate(name string) BufferEdit {
	return func(b *crds.CapacityBuffer) { b.Spec.PodTemplateRef = &crds.LocalObjectRef{Name: name} }
}

// OfWorkload points a buffer at a scalable object.
func OfWorkload(apiGroup, kind, name string) BufferEdit {
	return func(b *crds.CapacityBuffer) {
		b.Spec.ScalableRef = &crds.ScalableRef{APIGroup: apiGroup, Kind: kind, Name: name}
	}
}

// Replicas sets spec.replicas.
func Replicas(count int32) BufferEdit {
	return func(b *crds.CapacityBuffer) { b.Spec.Replicas = &count }
}

// Percentage sets spec.percentage.
func Percentage(percent int32) BufferEdit {
	return func(b *crds.CapacityBuffer) { b.Spec.Percentage = &percent }
}

// Strategy sets spec.provisioningStrategy.
func Strategy(strategy string) BufferEdit {
	return func(b *crds.CapacityBuffer) { b.Spec.ProvisioningStrategy = &strategy }
}

// Annotation sets an annotation.
func Annotation(key, value string) BufferEdit {
	return func(b *crds.CapacityBuffer) { metav1.SetMetaDataAnnotation(&b.ObjectMeta, key, value) }
}

// A Buffer is a handle on a CapacityBuffer.
type Buffer struct {
	// Created is the object as the server returned it on creation.
	Created *crds.CapacityBuffer
	f       *Fixture
}

// Buffers returns a client for the buffers of the test's namespace.
func (f *Fixture) Buffers() *gentype.ClientWithList[*crds.CapacityBuffer, *crds.CapacityBufferList] {
	return f.buffers.Buffers(f.Namespace)
}

// Buffer creates a CapacityBuffer.
func (f *Fixture) Buffer(name string, edits ...BufferEdit) *Buffer {
	f.T.Helper()
	created, err := f.Buffers().Create(f.T.Context(), edited(&crds.CapacityBuffer{ObjectMeta: metav1.ObjectMeta{Name: name}}, edits), metav1.CreateOptions{})
	f.Check(err)
	return &Buffer{Created: created, f: f}
}

// BufferOf creates a PodTemplate and a buffer of that many of it, both with the name.
func (f *Fixture) BufferOf(name string, replicas int32, shape corev1.PodTemplateSpec, edits ...BufferEdit) *Buffer {
	f.T.Helper()
	f.Template(name, shape)
	return f.Buffer(name, append([]BufferEdit{OfTemplate(name), Replicas(replicas)}, edits...)...)
}

func edited(buffer *crds.CapacityBuffer, edits []BufferEdit) *crds.CapacityBuffer {
	for _, edit := range edits {
		edit(buffer)
	}
	return buffer
}

// Get reads the buffer from the server.
func (b *Buffer) Get() *crds.CapacityBuffer {
	b.f.T.Helper()
	buffer, err := b.f.Buffers().Get(b.f.T.Context(), b.Created.Name, metav1.GetOptions{})
	b.f.Check(err)
	return buffer
}

// Update changes the buffer, retrying if a status write gets in between.
func (b *Buffer) Update(edits ...BufferEdit) {
	b.f.T.Helper()
	b.f.Check(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		_, err := b.f.Buffers().Update(b.f.T.Context(), edited(b.Get(), edits), metav1.UpdateOptions{})
		return err
	}))
}

// Delete deletes the buffer.
func (b *Buffer) Delete() {
	b.f.T.Helper()
	b.f.Check(b.f.Buffers().Delete(b.f.T.Context(), b.Created.Name, metav1.DeleteOptions{}))
}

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

// AwaitEvent waits for an event about the buffer, and returns it.
func (b *Buffer) AwaitEvent(reason string) corev1.Event {
	b.f.T.Helper()
	return b.f.AwaitEvent(b.Created, reason)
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
