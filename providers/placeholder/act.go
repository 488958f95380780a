package placeholder

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/observability"
	"github.com/headroom-operator/headroom/providers/fit"
)

const (
	// maxWrites bounds one buffer's creates, and its deletes, per plan, so that a huge one holds up no other.
	maxWrites  = 25
	workers    = 8
	apiTimeout = 15 * time.Second
	firstRetry = 250 * time.Millisecond
	lastRetry  = 30 * time.Second
)

// Act serves several buffers at once, so that one's refill does not queue behind the others' writes.
func (s *survey) Act(ctx context.Context, plan *fit.Plan) error {
	if s.pending || s.DryRun {
		return nil
	}
	var jobs []func() error
	for uid, h := range s.holders {
		if c := s.decide(uid, h, plan.Outcomes[uid]); len(c.create)+len(c.remove) > 0 {
			jobs = append(jobs, func() error { return s.apply(ctx, uid, h, c) })
		}
	}
	errs := make([]error, len(jobs))
	workqueue.ParallelizeUntil(ctx, workers, len(jobs), func(i int) { errs[i] = s.Metrics.Contain(ctx, "provider", jobs[i]) })
	return errors.Join(errs...)
}

func (s *survey) apply(ctx context.Context, uid types.UID, h *holder, c change) error {
	observability.Log(ctx).V(1).Info("Changing placeholders", "buffer", uid, "missing", len(c.create), "surplus", len(c.remove))
	defer s.Replan(context.Background(), unseenFor)
	for _, name := range c.create[:min(len(c.create), maxWrites)] {
		if !s.create(ctx, h, name) {
			break
		}
	}
	for _, pod := range c.remove[:min(len(c.remove), maxWrites)] {
		if err := s.remove(ctx, uid, pod); err != nil {
			return err
		}
	}
	return nil
}

// decide returns one buffer's change, and sets the timer for what no event will announce.
func (s *survey) decide(uid types.UID, h *holder, outcome *fit.Outcome) change {
	s.mu.Lock()
	defer s.mu.Unlock()
	m, now := s.memoOf(uid), s.Clock.Now()
	mayCreate := h.buffer != nil && s.problem == "" && !h.buffer.Frozen && !now.Before(m.retryAt)
	c := h.plan(m, int(s.wanted(h.buffer, outcome)), mayCreate, now)
	switch {
	case now.Before(m.retryAt):
		s.Replan(context.Background(), m.retryAt.Sub(now))
	case m.refusal != "" && mayCreate && len(c.create) == 0:
		m.refusal, m.backoff = "", 0 // The pod that was refused is no longer needed.
		s.replan()
	case len(m.created)+len(m.deleted) > 0:
		s.Replan(context.Background(), unseenFor)
	}
	return c
}

func (p *provider) remember(uid types.UID, change func(*memo)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(p.memoOf(uid))
}

// create reports whether the pod exists now. A failure is the buffer's alone, and so is its back-off.
func (s *survey) create(ctx context.Context, h *holder, name string) bool {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	pods, options := s.Kube.CoreV1().Pods(s.Namespace), metav1.CreateOptions{FieldManager: crds.FieldManager}
	_, err := pods.Create(ctx, h.blueprint.build(name, true, h.barred), options)
	// Pod Security and policy engines answer alike, and both name the field.
	if err != nil && h.blueprint.hasPorts() && strings.Contains(strings.ToLower(err.Error()), "hostport") {
		_, err = pods.Create(ctx, h.blueprint.build(name, false, h.barred), options)
	}
	if apierrors.IsAlreadyExists(err) {
		err = nil
	}
	var changed bool
	s.remember(h.buffer.UID, func(m *memo) {
		refusal := ""
		if err == nil {
			m.created[name], m.backoff = s.Clock.Now(), 0
		} else {
			refusal = fmt.Sprintf("cannot create placeholders in the namespace %s: %.400s", s.Namespace, strings.ReplaceAll(err.Error(), name, h.blueprint.stem))
			m.backoff = min(max(2*m.backoff, firstRetry), lastRetry)
			m.retryAt = s.Clock.Now().Add(m.backoff)
		}
		changed, m.refusal = m.refusal != refusal, refusal
	})
	if changed || err != nil {
		s.replan()
	}
	if changed && err != nil {
		observability.Log(ctx).Error(err, "Cannot create a placeholder", "pod", name)
	}
	return err == nil
}

func (s *survey) remove(ctx context.Context, buffer types.UID, pod *fit.Pod) error {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	// A conflict means that the name is a newer pod's.
	err := s.Kube.CoreV1().Pods(s.Namespace).Delete(ctx, pod.Name, *metav1.NewPreconditionDeleteOptions(string(pod.UID)))
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return fmt.Errorf("delete the placeholder %s: %w", pod.Name, err)
	}
	s.remember(buffer, func(m *memo) { m.deleted[pod.UID] = s.Clock.Now() })
	return nil
}
