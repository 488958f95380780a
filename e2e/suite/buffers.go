package suite

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/gentype"
	"k8s.io/client-go/util/retry"

	"github.com/headroom-operator/headroom/crds"
)

// A Buffer is a handle on a CapacityBuffer.
type Buffer struct {
	// Created is the object as the server returned it on creation.
	Created *crds.CapacityBuffer
	f       *Fixture
}

// Buffers returns a client for the buffers of the test's namespace.
func (f *Fixture) Buffers() *gentype.ClientWithList[*crds.CapacityBuffer, *crds.CapacityBufferList] {
	return f.Lab.Buffers(f.Namespace)
}

// Buffer creates a CapacityBuffer.
func (f *Fixture) Buffer(name string, edits ...BufferEdit) *Buffer {
	f.T.Helper()
	created, err := f.Buffers().Create(f.T.Context(), edited(&crds.CapacityBuffer{ObjectMeta: metav1.ObjectMeta{Name: name}}, edits), metav1.CreateOptions{})
	f.Check(err)
	return &Buffer{Created: created, f: f}
}

// Existing returns a handle on a buffer that was created some other way.
func (f *Fixture) Existing(name string) *Buffer {
	f.T.Helper()
	created, err := f.Buffers().Get(f.T.Context(), name, metav1.GetOptions{})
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
