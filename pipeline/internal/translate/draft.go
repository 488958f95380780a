package translate

import (
	"context"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/pipeline/internal/admit"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
	"github.com/headroom-operator/headroom/providers/fit"
)

// draft is a buffer's shape and count before quota.
type draft struct {
	chunk   *chunk
	problem *result.Problem
	count   int64
	story   result.Count
	active  bool
	seats   *fit.Seats
	// nodeSize is what a chunk is charged as, if it is a whole node.
	nodeSize *fit.Resources
	stored   map[string]string
}

// chunk is one pod's worth of room.
type chunk struct {
	pod      *corev1.Pod
	template *corev1.PodTemplateSpec
	volumes  fit.Volumes
	shape    *fit.Shape
}

// same compares what the count and the story do not show.
func (d *draft) same(o *draft) bool {
	if d == o {
		return true
	}
	return ptr.Equal(d.problem, o.problem) && d.active == o.active && maps.Equal(d.stored, o.stored) &&
		both(d.seats, o.seats, func(a, b *fit.Seats) bool { return a.Total == b.Total }) &&
		both(d.nodeSize, o.nodeSize, func(a, b *fit.Resources) bool { return a.Equal(*b) }) &&
		both(d.chunk, o.chunk, func(a, b *chunk) bool {
			return a.shape == b.shape && equality.Semantic.DeepEqual(a.template, b.template)
		})
}

func both[T any](a, b *T, equal func(a, b *T) bool) bool {
	if a == nil || b == nil {
		return a == b
	}
	return equal(a, b)
}

func (j *job) newDraft(ctx context.Context) (*draft, *result.Problem) {
	w, problem := j.workload(ctx)
	if problem != nil {
		return nil, problem
	}
	pod, problem := j.admitted(ctx, w)
	if problem != nil {
		return nil, problem
	}
	d := &draft{chunk: j.newChunk(pod, w.doubts), stored: map[string]string{}}
	if w.sampled {
		d.stored[crds.AnnotationSampledFrom] = string(w.uid)
	}
	if j.settings.WholeNodes {
		j.measureNodes(d)
	}
	if problem := j.count(d, w); problem != nil {
		return nil, problem
	}
	return d, nil
}

func (j *job) newChunk(pod *corev1.Pod, doubts []string) *chunk {
	admit.PinToNode(&pod.Spec)
	for _, volume := range pod.Spec.Volumes {
		if claim := volume.PersistentVolumeClaim; claim != nil {
			j.reads(kindClaim, claim.ClaimName)
			j.readsAny(kindVolume)
		}
		if volume.PersistentVolumeClaim != nil || volume.Ephemeral != nil {
			j.readsAny(kindStorageClass)
		}
	}
	volumes := admit.ChunkVolumes(j.Caches, pod)
	volumes.Unmodelled = append(volumes.Unmodelled, doubts...)
	return &chunk{
		pod: pod, volumes: volumes, shape: fit.NewShape(pod).With(volumes),
		template: &corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels, Annotations: pod.Annotations}, Spec: pod.Spec},
	}
}

func (j *job) measureNodes(d *draft) {
	j.readsAny(kindNodeSizes)
	j.Cluster.Read(func(view fit.View) { d.nodeSize = new(view.LargestNode(d.chunk.shape)) })
	d.stored[crds.AnnotationUnit] = "nodes"
}

// hold returns a draft for what the buffer has: from the last pass or, after a
// restart, from its status and its managed PodTemplate. It is nil if it has nothing.
func (j *job) hold() *draft {
	var d draft
	if last := j.published; last != nil {
		if last.Wish == nil {
			return nil
		}
		d = *j.drafted
		d.count = last.Wish.Count
	} else {
		managed := j.Caches.ManagedTemplate(j.buffer)
		if managed == nil || j.buffer.Status.Replicas == nil {
			return nil
		}
		pod := admit.NewPod(j.key.Namespace, &managed.Template)
		d = draft{chunk: j.newChunk(pod, nil), count: int64(*j.buffer.Status.Replicas), stored: map[string]string{}}
		if managed.Annotations[crds.AnnotationUnit] != "" {
			j.measureNodes(&d)
		}
		for _, key := range []string{crds.AnnotationUsed, crds.AnnotationSampledFrom} {
			if value, ok := managed.Annotations[key]; ok {
				d.stored[key] = value
			}
		}
	}
	size := term{d.count, "what it had"}
	if expired := j.expiry(); expired != nil {
		size = *expired // No failure may keep it past its end.
	}
	d.count, d.story, d.active = size.count, result.Count{Asked: size.count, Source: size.source}, size.count > 0
	return &d
}
