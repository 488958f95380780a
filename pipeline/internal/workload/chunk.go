package workload

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/pipeline/internal/admit"
	"github.com/headroom-operator/headroom/pipeline/internal/inputs"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
	"github.com/headroom-operator/headroom/pipeline/internal/trim"
	"github.com/headroom-operator/headroom/providers/fit"
)

// Chunk is one pod's worth of room.
type Chunk struct {
	Pod      *corev1.Pod
	Template *corev1.PodTemplateSpec
	Volumes  fit.Volumes
	Shape    *fit.Shape
	// Bytes is about what a decoded copy of Pod takes.
	Bytes int
	// Claims are those that each pod makes for itself.
	Claims []admit.OwnClaim
	// Workload names what the pod belongs to, and Replicas is its size; a PodTemplate has neither.
	Workload string
	Replicas *int32
	// Selector finds the workload's pods. It is nil if nothing does.
	Selector labels.Selector
	// SampledFrom is the workload's UID, if the chunk was copied from one of its live pods.
	SampledFrom types.UID

	// unmodelled is what is not modelled of the workload.
	unmodelled []string
}

// Chunk returns the chunk that the buffer refers to.
func (t *Tracker) Chunk(ctx context.Context, buffer *crds.CapacityBuffer) (*Chunk, *result.Problem) {
	w, problem := t.workload(ctx, buffer)
	if problem != nil {
		return nil, problem
	}
	pod, problem := t.admitted(ctx, w)
	if problem != nil {
		return nil, problem
	}
	if problem := tooLarge(trim.Check(pod, nil)); problem != nil {
		return nil, problem
	}
	t.Read.Add(inputs.LimitRange, "")
	if err := admit.CheckClaims(pod, t.Caches.LimitRangesIn(t.Read.Namespace)); err != nil {
		return nil, result.Problemf(crds.ReasonPodRejected, "the API server would refuse this pod's claim: %v", err)
	}
	chunk := t.newChunk(pod, w.unmodelled)
	for i := range chunk.Claims {
		chunk.Claims[i].Existing = w.claimsLeft[chunk.Claims[i].Volume]
	}
	if w.selector != nil && !w.selector.Empty() {
		chunk.Selector = w.selector
	}
	if chunk.Workload, chunk.Replicas = w.name, w.replicas; w.sampled {
		chunk.SampledFrom = w.uid
	}
	return chunk, nil
}

// StoredChunk returns the chunk of a managed PodTemplate, which has been through admission already.
func (t *Tracker) StoredChunk(template *corev1.PodTemplateSpec) *Chunk {
	return t.newChunk(admit.NewPod(t.Read.Namespace, template), nil)
}

func (t *Tracker) newChunk(pod *corev1.Pod, unmodelled []string) *Chunk {
	admit.PinToNode(&pod.Spec)
	return t.WithCurrentVolumes(Chunk{
		Pod: pod, Bytes: trim.DecodedBytes(pod), Claims: admit.OwnClaims(t.Caches, pod), unmodelled: unmodelled,
		Template: &corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels, Annotations: pod.Annotations}, Spec: pod.Spec},
	})
}

// WithCurrentVolumes returns the chunk with the limits that its volumes have now, and makes those inputs of the buffer.
func (t *Tracker) WithCurrentVolumes(chunk Chunk) *Chunk {
	pod := chunk.Pod
	for _, volume := range pod.Spec.Volumes {
		if claim := volume.PersistentVolumeClaim; claim != nil {
			t.Read.Add(inputs.Claim, claim.ClaimName)
			t.Read.AddAny(inputs.Volume)
		}
		if volume.PersistentVolumeClaim != nil || volume.Ephemeral != nil {
			t.Read.AddAny(inputs.StorageClass)
			t.Read.AddAny(inputs.CSI)
		}
	}
	chunk.Volumes = t.CSI.ForChunk(admit.ChunkVolumes(t.Caches, pod))
	chunk.Volumes.Unmodelled = append(chunk.Volumes.Unmodelled, chunk.unmodelled...)
	chunk.Shape = fit.NewShape(pod).With(chunk.Volumes)
	return &chunk
}

// tooLarge turns an error of package trim, if there is one, into a refusal.
func tooLarge(err error) *result.Problem {
	if err != nil {
		return result.Problemf(crds.ReasonPodTooLarge, "%v: make it smaller, or refer to a simpler PodTemplate with the same requests", err)
	}
	return nil
}

// admitted returns the workload's next pod as the scheduler will get it.
func (t *Tracker) admitted(ctx context.Context, w *workload) (*corev1.Pod, *result.Problem) {
	if w.sampled {
		return admit.NewPod(t.Read.Namespace, w.template), nil
	}
	t.Read.Add(inputs.LimitRange, "")
	t.Read.AddAny(inputs.PriorityClass)
	t.Read.AddAny(inputs.RuntimeClass)
	template, err := trim.Checked(w.template, t.Caches.LimitRangesIn(t.Read.Namespace))
	if err != nil {
		return nil, tooLarge(err)
	}
	pod, err := admit.Locally(t.Caches, t.Read.Namespace, template)
	if t.AdmissionDryRun {
		var problem *result.Problem
		if pod, problem = t.askServer(ctx, w, template.ResourceVersion, pod); problem != nil {
			return nil, problem
		}
	} else if err != nil {
		return nil, result.Problemf(crds.ReasonPodRejected, "the API server would refuse this pod: %v", err)
	}
	if w.selector == nil {
		return pod, nil
	}
	return pod, t.addInjected(ctx, w, pod)
}

// addInjected adds the containers that the workload's live pods have and its template has not.
func (t *Tracker) addInjected(ctx context.Context, w *workload, pod *corev1.Pod) *result.Problem {
	if problem := t.sampleInjected(ctx, w); problem != nil {
		return problem
	}
	missing := func(injected []corev1.Container) []corev1.Container {
		return slices.DeleteFunc(slices.Clone(injected), func(c corev1.Container) bool { return hasContainer(&pod.Spec, c.Name) })
	}
	// Sidecars are injected ahead of init containers, which then run beside them.
	pod.Spec.InitContainers = append(missing(t.sample.injectedInit), pod.Spec.InitContainers...)
	pod.Spec.Containers = append(pod.Spec.Containers, missing(t.sample.injected)...)
	return nil
}

func hasContainer(spec *corev1.PodSpec, name string) bool {
	return slices.ContainsFunc(admit.Containers(spec), func(c *corev1.Container) bool { return c.Name == name })
}
