// Package translate is the third stage. It finds the buffers whose inputs have changed,
// gets each one's chunk from package workload and its size from package count, and has
// package quota share out the namespace's quota. That is why its key is the namespace.
package translate

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"

	"github.com/headroom-operator/headroom/pipeline/internal/count"
	"github.com/headroom-operator/headroom/pipeline/internal/inputs"
	"github.com/headroom-operator/headroom/pipeline/internal/queue"
	"github.com/headroom-operator/headroom/pipeline/internal/quota"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
	"github.com/headroom-operator/headroom/pipeline/internal/usage"
	"github.com/headroom-operator/headroom/pipeline/internal/workload"
	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/fit"
)

// Stage translates one namespace at a time.
type Stage struct {
	*workload.Reader
	Results *result.Stores
	Usage   *usage.Tracker
	Clock   clock.PassiveClock
	Queue   *queue.Queue[string]
	// Next is called after every pass, with whether any result changed.
	Next         func(ctx context.Context, changed bool)
	NamespaceCap corev1.ResourceList
	// PriorityClasses is --buffer-priority-classes.
	PriorityClasses []string

	// At, unless it is zero, stands in for the clock in counts. Only a preview sets it.
	At time.Time
	// Starting is nil unless a pass may leave buffers for the next one. It reports whether the first plan still waits for this stage.
	Starting func() bool

	states  result.Store[bufferState]
	watched []watchedKind
}

// bufferState is what the stage keeps about a buffer. Only the pass for its namespace touches it.
type bufferState struct {
	*result.Resolved
	read     *inputs.Set
	workload *workload.Tracker
	// surplus says that the namespace has maxBuffers older ones.
	surplus bool
	// lacks is how many bytes of maxPodBytes must be free before its pod is taken; 0 if it has been.
	lacks int
	// used is nil until the buffer has been counted once.
	used *count.Used

	// request was made at refreshed, for the spec in requestFor. refreshed is zero while it is provisional.
	request    request
	requestFor *result.Resolved
	refreshed  time.Time
	// devices is what one chunk's device claims use of a quota.
	devices map[corev1.ResourceName]int64
	// due is when to make the request again even if no input has changed; zero means never.
	due       time.Time
	backoff   wait.Backoff
	published *result.Translated
}

// Sync stores a result for each of the namespace's buffers that Headroom serves.
func (s *Stage) Sync(ctx context.Context, namespace string) error {
	buffers, changes := s.servedBuffers(namespace)
	s.refreshDue(ctx, namespace, buffers)
	requests := make([]quota.Request, len(buffers))
	for i, b := range buffers {
		if r := &b.request; r.chunk != nil {
			requests[i] = quota.Request{Pod: r.chunk.Pod, Each: r.charge(), Count: r.size.Chunks, Whole: b.Settings.AllOrNothing, Claims: r.chunk.Claims, Devices: b.devices}
		}
	}
	stale := slices.DeleteFunc(slices.Clone(s.watched), func(w watchedKind) bool { return w.stale() == nil })
	for i, grant := range quota.Share(s.Caches.QuotasIn(namespace), s.NamespaceCap, requests) {
		b := buffers[i]
		translated := b.translated(grant, s.priority)
		if translated.StaleInput = staleInput(b, stale); b.published == nil || !sameResult(b.published, translated) {
			b.published, changes[result.KeyOf(b.Buffer)] = translated, translated
		}
	}
	s.Results.Translated.SetAll(changes)
	s.StopUnusedWatches(namespace)
	s.Next(ctx, len(changes) > 0)
	return nil
}

// servedBuffers returns the state of each served buffer, oldest first, and a nil result for each that is gone.
func (s *Stage) servedBuffers(namespace string) (served []*bufferState, gone map[result.Key]*result.Translated) {
	gone = map[result.Key]*result.Translated{}
	for _, b := range s.states.InNamespace(namespace) {
		key := result.KeyOf(b.Buffer)
		if now := s.Results.Resolved.Get(key); now == nil || now.Provider == "" || now.Buffer.UID != b.Buffer.UID {
			b.read.Clear()
			s.states.Set(key, nil)
			s.Usage.Forget(key)
			gone[key] = nil
		}
	}
	for _, resolved := range s.Results.Resolved.InNamespace(namespace) {
		if resolved.Provider == "" {
			continue
		}
		b := s.states.Get(result.KeyOf(resolved.Buffer))
		if b == nil {
			read := &inputs.Set{Index: s.Inputs, Namespace: namespace}
			b = &bufferState{read: read, workload: &workload.Tracker{Reader: s.Reader, Read: read}}
			s.states.Set(result.KeyOf(resolved.Buffer), b)
		}
		// If it was created again since the loop above, the pass that this has queued starts it afresh.
		if b.Resolved == nil || b.Resolved != resolved && b.Buffer.UID == resolved.Buffer.UID {
			b.Resolved, b.backoff = resolved, retryBackoff
			b.read.Stale.Store(true)
		}
		served = append(served, b)
	}
	slices.SortFunc(served, func(a, b *bufferState) int {
		return cmp.Or(a.Buffer.CreationTimestamp.Compare(b.Buffer.CreationTimestamp.Time), cmp.Compare(a.Buffer.Name, b.Buffer.Name))
	})
	markSurplus(served)
	return served, gone
}

// translated returns the buffer's result, given what quota has granted of its request.
func (b *bufferState) translated(grant quota.Grant, priority func(class string) int32) *result.Translated {
	r := &b.request
	t := &result.Translated{Resolved: b.requestFor, Provisional: b.refreshed.IsZero(), Problem: r.problem, Count: r.size.Why, Stored: r.stored}
	if r.chunk == nil {
		return t
	}
	t.Count.CutByQuota, t.Count.NoRequests, t.Stored = grant.CutBy, r.keepsNothing(), r.toStore(grant.Count)
	t.Granted = &providers.Buffer{Object: b.requestFor.Buffer, Template: r.chunk.Template, Volumes: r.chunk.Volumes, Demand: fit.Demand{
		UID: b.Buffer.UID, Created: b.Buffer.CreationTimestamp.Time, Provider: t.Provider, Mode: t.Traits.Mode,
		Shape: r.chunk.Shape, Count: grant.Count, Active: r.size.Active, Had: int64(ptr.Deref(b.Buffer.Status.ReadyReplicas, 0)),
		WholeNodes: r.nodeSize != nil && t.Traits.WholeNodes, Seats: r.size.Seats, NearQuota: grant.Tight,
		Expired: r.size.Expired, Priority: priority(r.chunk.Pod.Spec.PriorityClassName), AllOrNothing: t.Settings.AllOrNothing, MaxHourlyCost: t.Settings.MaxHourlyCost,
	}}
	// A slip in a limit on spending must not lift it.
	if name := t.Settings.UnreadLimit; name != "" {
		t.Granted.Frozen, t.Granted.WhyFrozen = true, "the annotation "+name+" cannot be read"
	}
	if grant.Charged || len(t.Settings.Limits) > 0 {
		t.Granted.Ceiling = r.nodeSize
	}
	return t
}

// priority returns that of a buffer whose pod has the class. A tenant can name any, so only the administrator's choice of them counts.
func (s *Stage) priority(class string) int32 {
	if found := s.Caches.PriorityClasses.Get("", class); found != nil && slices.Contains(s.PriorityClasses, class) {
		return found.Value
	}
	return 0
}

// sameResult leaves out the fields that follow from Resolved alone.
func sameResult(a, b *result.Translated) bool {
	return a.Resolved == b.Resolved && a.StaleInput == b.StaleInput && a.Provisional == b.Provisional &&
		a.Count == b.Count && ptr.Equal(a.Problem, b.Problem) && maps.Equal(a.Stored, b.Stored) &&
		equalBy(a.Granted, b.Granted, func(a, b *providers.Buffer) bool {
			return a.Shape == b.Shape && a.Count == b.Count && a.Active == b.Active && a.WholeNodes == b.WholeNodes && a.NearQuota == b.NearQuota &&
				a.Expired == b.Expired && a.Priority == b.Priority &&
				equalBy(a.Seats, b.Seats, func(a, b *fit.Seats) bool { return a.Total == b.Total && a.Least == b.Least }) &&
				equalBy(a.Ceiling, b.Ceiling, func(a, b *fit.Resources) bool { return a.Equal(*b) }) &&
				equalBy(a.Template, b.Template, func(a, b *corev1.PodTemplateSpec) bool { return equality.Semantic.DeepEqual(a, b) })
		})
}

func equalBy[T any](a, b *T, equal func(a, b *T) bool) bool {
	return a == b || a != nil && b != nil && equal(a, b)
}
