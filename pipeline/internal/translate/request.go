package translate

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/pipeline/internal/count"
	"github.com/headroom-operator/headroom/pipeline/internal/inputs"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
	"github.com/headroom-operator/headroom/pipeline/internal/usage"
	"github.com/headroom-operator/headroom/pipeline/internal/workload"
	"github.com/headroom-operator/headroom/providers/fit"
)

// request is what a buffer asks for, before quota.
type request struct {
	// chunk is nil if the buffer has a problem and holds nothing.
	chunk   *workload.Chunk
	size    count.Size
	problem *result.Problem
	// asked is from the last request that had no problem.
	asked count.Asked
	// nodeSize is set if a chunk is a whole node.
	nodeSize *fit.Resources
	// stored holds the annotations for the managed PodTemplate.
	stored map[string]string
}

// charge returns what one chunk counts as against limits and quota.
func (r *request) charge() fit.Resources {
	requests := r.chunk.Shape.Requests
	if r.nodeSize == nil {
		return requests
	}
	list := r.nodeSize.Max(requests).List()
	list[corev1.ResourcePods] = requests.List()[corev1.ResourcePods]
	return fit.NewResources(list)
}

// keepsNothing reports whether a chunk takes no more than a pod's slot on its node.
func (r *request) keepsNothing() bool {
	for name, amount := range r.chunk.Shape.Requests.All() {
		if name != corev1.ResourcePods && amount > 0 {
			return false
		}
	}
	return r.nodeSize == nil && len(r.chunk.Pod.Spec.ResourceClaims) == 0
}

// toStore returns the annotations for the managed PodTemplate. What was asked for is among them only if
// status.replicas does not tell it, so that most changes of a count write no template.
func (r *request) toStore(granted int64) map[string]string {
	if granted == r.asked.Chunks {
		return r.stored
	}
	stored := maps.Clone(r.stored)
	stored[crds.AnnotationAsked] = r.asked.String()
	return stored
}

func (s *Stage) newRequest(ctx context.Context, b *bufferState, freeBytes int) request {
	if b.lacks = 0; b.surplus {
		return s.refused(b, tooManyBuffers())
	}
	r := request{problem: b.Refused, stored: map[string]string{}}
	tracked := s.Usage.Follow(b.Buffer)
	if r.problem == nil {
		r.chunk, r.problem = b.workload.Chunk(ctx, b.Buffer)
	}
	if r.problem == nil {
		r.problem = b.checkBytes(r.chunk, freeBytes)
	}
	var sized *count.Sized
	if r.problem == nil {
		sized, r.problem = b.follow(tracked, r.chunk)
	}
	if r.problem == nil {
		if b.Settings.WholeNodes {
			s.measureNodes(b, &r)
		}
		in := s.countInput(b, &r)
		in.Sized = sized
		r.size, r.problem = count.Of(in)
	}
	if r.problem != nil {
		return s.refused(b, r.problem)
	}
	r.asked = r.size.Asked()
	if b.used = new(r.size.Used); b.Settings.NeverRefill {
		r.stored[crds.AnnotationUsed] = b.used.String()
	}
	if r.chunk.SampledFrom != "" {
		r.stored[crds.AnnotationSampledFrom] = string(r.chunk.SampledFrom)
	}
	return r
}

// follow has the buffer's pods counted, and returns what its history asks for if it has a target.
func (b *bufferState) follow(tracked *usage.Buffer, chunk *workload.Chunk) (*count.Sized, *result.Problem) {
	selector := chunk.Selector
	for _, stated := range [...]labels.Selector{b.Settings.CountsPods, b.Settings.ForPods} {
		if stated != nil {
			selector = stated
		}
	}
	if tracked.Select(selector); selector == nil && b.Settings.Target > 0 {
		return nil, result.Problemf(crds.ReasonInvalidAnnotation, "annotation %s: there are no pods to count, since %s has no selector: say which are the buffer's with %s",
			crds.AnnotationTarget, chunk.Workload, crds.AnnotationForPods)
	}
	if b.Settings.Target > 0 {
		b.read.Add(inputs.History, b.Buffer.Name)
	}
	return tracked.Size(b.Buffer, b.Settings.Target), nil
}

func (s *Stage) measureNodes(b *bufferState, r *request) {
	b.read.AddAny(inputs.NodeSizes)
	s.Cluster.Read(func(view fit.View) { r.nodeSize = new(view.LargestNode(r.chunk.Shape)) })
	r.stored[crds.AnnotationUnit] = "nodes"
}

// countInput reads from the ledger and the caches what the buffer's settings need for its count.
func (s *Stage) countInput(b *bufferState, r *request) *count.Input {
	in := &count.Input{
		Buffer: b.Buffer, Settings: &b.Settings, Now: s.countedAt(),
		Requests: r.chunk.Shape.Requests, Charge: r.charge(), Workload: r.chunk.Workload, Replicas: r.chunk.Replicas,
	}
	if b.Settings.OfPool {
		b.read.AddAny(inputs.Pool)
		s.Cluster.Read(func(view fit.View) { in.Pool = view.Requested(r.chunk.Shape) })
	}
	if selector := b.Settings.CountsPods; selector != nil {
		b.read.AddPods(selector)
		s.Cluster.Read(func(view fit.View) { in.Pods = slices.Collect(view.Pods(b.Buffer.Namespace, selector)) })
	}
	if b.used != nil {
		in.Used = *b.used
	} else if managed := s.Caches.ManagedTemplate(b.Buffer); managed != nil {
		in.Used = count.ParseUsed(managed.Annotations[crds.AnnotationUsed])
	}
	return in
}

func (s *Stage) refused(b *bufferState, problem *result.Problem) request {
	held := s.hold(b, problem)
	held.problem = problem
	return held
}

// hold returns a request for the room that a buffer with a problem keeps. That is what it last asked
// for, and not what quota granted of it. After a restart, its status and its managed PodTemplate tell.
func (s *Stage) hold(b *bufferState, problem *result.Problem) request {
	if !problem.Holds() || b.published != nil && b.published.Granted == nil {
		return request{}
	}
	in := &count.Input{Buffer: b.Buffer, Settings: &b.Settings, Now: s.countedAt()}
	if b.published != nil {
		r := b.request
		r.chunk = b.workload.WithCurrentVolumes(*r.chunk)
		in.Charge = r.charge()
		r.size = count.Held(in, r.asked)
		r.size.Seats = b.request.size.Seats
		return r
	}
	managed := s.Caches.ManagedTemplate(b.Buffer)
	if managed == nil || b.Buffer.Status.Replicas == nil {
		return request{}
	}
	r := request{chunk: b.workload.StoredChunk(&managed.Template), stored: map[string]string{}}
	if managed.Annotations[crds.AnnotationUnit] != "" {
		s.measureNodes(b, &r)
	}
	in.Charge = r.charge()
	r.asked = count.Recall(in, managed.Annotations[crds.AnnotationAsked])
	r.size = count.Held(in, r.asked)
	for _, key := range []string{crds.AnnotationUsed, crds.AnnotationSampledFrom} {
		if value, ok := managed.Annotations[key]; ok {
			r.stored[key] = value
		}
	}
	return r
}
