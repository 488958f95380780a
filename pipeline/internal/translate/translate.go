// Package translate is the third stage. It turns each buffer's references into a
// pod shape and a count. Its key is the namespace, because buffers share its
// quota; but only the buffers whose inputs changed are worked out again.
package translate

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/observability"
	"github.com/headroom-operator/headroom/pipeline/internal/caches"
	"github.com/headroom-operator/headroom/pipeline/internal/queue"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/fit"
)

const (
	firstRetry = 100 * time.Millisecond
	lastRetry  = 15 * time.Second
	// apiTimeout bounds how long one buffer's API calls hold up its namespace.
	apiTimeout = 12 * time.Second
)

// Stage translates one namespace at a time.
type Stage struct {
	Caches  *caches.Caches
	Cluster *fit.Cluster
	Board   *result.Board
	Kube    kubernetes.Interface
	Dynamic dynamic.Interface
	Clock   clock.PassiveClock
	Metrics *observability.Metrics
	Queue   *queue.Queue[string]
	// Next is called after every pass, with whether any result changed.
	Next func(ctx context.Context, changed bool)

	AdmissionDryRun bool
	NamespaceCap    corev1.ResourceList

	inputs inputs
	custom customKinds
	// memos holds a map[types.UID]*memo per namespace, which only that namespace's pass touches.
	memos sync.Map
}

// memo is what is kept about a buffer between passes.
type memo struct {
	key      result.Key
	resolved *result.Resolved
	draft    *draft
	// due is when to draft again though nothing has changed; zero for never.
	due     time.Time
	backoff time.Duration

	published *result.Translated
	drafted   *draft // What published was made from.

	sample sample
	dryRun dryRun
	used   *used
}

// Sync leaves a result on the board for each of the namespace's buffers that is ours.
func (s *Stage) Sync(ctx context.Context, namespace string) error {
	memos, changes := s.reconcileMemos(namespace)
	for _, m := range memos {
		if s.inputs.isStale(m.key) || m.draft == nil || !m.due.IsZero() && !s.Clock.Now().Before(m.due) {
			s.redraft(ctx, m)
		}
		if !m.due.IsZero() {
			s.Queue.Wake(namespace, m.due.Sub(s.Clock.Now()))
		}
	}
	budgets := s.budgets(namespace)
	for _, m := range memos {
		if translated := m.grant(budgets); translated != m.published {
			m.published, changes[m.key] = translated, translated
		}
	}
	s.Board.Translated.SetAll(changes)
	s.custom.stopUnused(namespace, &s.inputs)
	s.Next(ctx, len(changes) > 0)
	return nil
}

// reconcileMemos returns a memo for each buffer of ours, oldest first, and a nil result for each that is gone.
func (s *Stage) reconcileMemos(namespace string) ([]*memo, map[result.Key]*result.Translated) {
	stored, _ := s.memos.LoadAndDelete(namespace)
	before, _ := stored.(map[types.UID]*memo)
	after := make(map[types.UID]*memo, len(before))
	var memos []*memo
	for _, resolved := range s.Board.Resolved.InNamespace(namespace) {
		if resolved.Provider == "" {
			continue
		}
		m := before[resolved.Buffer.UID]
		if m == nil {
			m = &memo{key: result.KeyOf(resolved.Buffer)}
		}
		if m.resolved != resolved {
			m.resolved, m.due, m.backoff = resolved, s.Clock.Now(), 0
		}
		after[resolved.Buffer.UID], memos = m, append(memos, m)
	}
	gone := map[result.Key]*result.Translated{}
	for uid, m := range before {
		if after[uid] == nil {
			s.inputs.forget(m.key)
			gone[m.key] = nil
		}
	}
	if len(after) > 0 {
		s.memos.Store(namespace, after)
	}
	slices.SortFunc(memos, func(a, b *memo) int {
		return cmp.Or(a.resolved.Buffer.CreationTimestamp.Compare(b.resolved.Buffer.CreationTimestamp.Time), cmp.Compare(a.key.Name, b.key.Name))
	})
	return memos, gone
}

// redraft works one buffer out afresh. A failure is that buffer's alone, and so is its back-off.
func (s *Stage) redraft(ctx context.Context, m *memo) {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	s.inputs.forget(m.key)
	j := &job{Stage: s, memo: m, buffer: m.resolved.Buffer, settings: &m.resolved.Settings, now: s.Clock.Now()}
	var d *draft
	problem := m.resolved.Refused
	if err := s.Metrics.Contain(ctx, "translate", func() error {
		if problem == nil {
			d, problem = j.newDraft(ctx)
		}
		if problem != nil && problem.Holds() {
			d = j.hold()
		}
		return nil
	}); err != nil {
		d, problem = m.draft, j.retry(crds.ReasonTemporaryFailure, "%v", err)
	}
	m.draft = new(ptr.Deref(d, draft{}))
	if j.failed {
		observability.Log(ctx).V(1).Info("Cannot translate yet", "buffer", m.key.Name, "cause", problem)
		m.backoff = min(max(2*m.backoff, firstRetry), lastRetry)
		j.changesAt(s.Clock.Now().Add(m.backoff))
	} else {
		m.backoff = 0
	}
	m.draft.problem, m.due = problem, j.again
}

// grant charges the buffer to the budgets. It returns the last result if nothing has changed.
func (m *memo) grant(budgets []*budget) *result.Translated {
	d := m.draft
	t := &result.Translated{Resolved: m.resolved, Problem: d.problem, Count: d.story, Stored: d.stored}
	if d.chunk != nil {
		demand := fit.Demand{
			UID: m.resolved.Buffer.UID, Created: m.resolved.Buffer.CreationTimestamp.Time,
			Provider: m.resolved.Provider, Mode: m.resolved.Traits.Mode, Shape: d.chunk.shape,
			Active: d.active, Had: int64(ptr.Deref(m.resolved.Buffer.Status.ReadyReplicas, 0)),
			WholeNodes: d.nodeSize != nil && m.resolved.Traits.WholeNodes, Seats: d.seats,
		}
		var charged bool
		demand.Count, t.Count.CutByQuota, charged = spend(budgets, d)
		if charged || len(m.resolved.Settings.Limits) > 0 {
			demand.Ceiling = d.nodeSize
		}
		t.Wish = &providers.Buffer{Demand: demand, Object: m.resolved.Buffer, Template: d.chunk.template, Volumes: d.chunk.volumes}
	}
	if last := m.published; last != nil && last.Resolved == t.Resolved && last.Count == t.Count && m.drafted.same(d) &&
		(t.Wish == nil || last.Wish.Count == t.Wish.Count && (last.Wish.Ceiling == nil) == (t.Wish.Ceiling == nil)) {
		return last
	}
	m.drafted = d
	return t
}

// Stop ends the watches of custom kinds.
func (s *Stage) Stop() { s.custom.stopAll() }
