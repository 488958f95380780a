package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/headroom-operator/headroom/e2e/lab/sim"
)

const (
	// trialGap is the mean time between trials. It is random, so that a loop's phase favours nobody.
	trialGap = 200 * time.Millisecond
	// patience is how long answers are waited for after the last trial. A trial without one has taken never.
	patience               = 30 * time.Second
	never    time.Duration = math.MaxInt64
)

// A cause is a change that calls for one more machine.
type cause func(ctx context.Context, trial int) error

// reactions times n causes, each from just before it is sent until a watch shows the pool's replicas raised for it.
// The causes do not wait for answers, so a slow contender gets the same load as a quick one, and a stall is not missed.
func (w *world) reactions(ctx context.Context, pool string, n int, gap time.Duration, send cause) ([]time.Duration, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	answers, err := w.watchRaises(ctx, pool, n)
	if err != nil {
		return nil, err
	}
	began := make([]time.Time, n)
	random, next := rand.New(rand.NewPCG(1, 2)), time.Now()
	for trial := range n {
		next = next.Add(gap/3 + time.Duration(random.Int64N(int64(4*gap/3))))
		if err := pause(ctx, time.Until(next)); err != nil {
			return nil, err
		}
		began[trial] = time.Now()
		if err := send(ctx, trial); err != nil {
			return nil, err
		}
	}
	times, deadline := slices.Repeat([]time.Duration{never}, n), time.After(patience)
	for trial := range n {
		select {
		case <-deadline:
			return times, nil
		case at, open := <-answers:
			if !open {
				return nil, errors.Join(fmt.Errorf("the watch of the pool %s has ended", pool), ctx.Err())
			}
			if times[trial] = at.Sub(began[trial]); times[trial] < 0 {
				return nil, fmt.Errorf("trial %d: the pool %s was scaled before there was a cause", trial, pool)
			}
		}
	}
	return times, nil
}

// singleReactions keeps the trials from overlapping. One that polls is slow to answer, so it gets
// a few, each after the last answer and a pause. The pauses are spread evenly over its period.
func (w *world) singleReactions(ctx context.Context, c contender, pool string, send cause) (times []time.Duration, err error) {
	if !c.polls {
		return w.reactions(ctx, pool, w.taken, trialGap, send)
	}
	const trials = 7
	for trial := 0; trial < trials && !slices.Contains(times, never); trial++ {
		if err := pause(ctx, scanInterval*time.Duration(trial)/trials); err != nil {
			return nil, err
		}
		one, err := w.reactions(ctx, pool, 1, trialGap/2, func(ctx context.Context, _ int) error { return send(ctx, trial) })
		if err != nil {
			return nil, err
		}
		times = append(times, one...)
	}
	return times, nil
}

// watchRaises delivers the times at which the pool gains its next n replicas.
func (w *world) watchRaises(ctx context.Context, pool string, n int) (<-chan time.Time, error) {
	watcher, err := w.capi("MachineDeployment").Watch(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + pool})
	if err != nil {
		return nil, err
	}
	next := func() (int, bool) {
		if group, ok := (<-watcher.ResultChan()).Object.(*unstructured.Unstructured); ok {
			return sim.ReplicasOf(group), true
		}
		return 0, false
	}
	first, ok := next()
	raises := make(chan time.Time, n)
	go func() {
		defer close(raises)
		defer watcher.Stop()
		for seen := 0; ok && seen < n; {
			var size int
			for size, ok = next(); seen < min(size-first, n); seen++ {
				raises <- time.Now()
			}
		}
	}()
	return raises, nil
}

// percentile is in milliseconds, and infinite for a trial that got no answer.
func percentile(times []time.Duration, p float64) float64 {
	at := slices.Sorted(slices.Values(times))[int(math.Ceil(p/100*float64(len(times))))-1]
	if at == never {
		return math.Inf(1)
	}
	return at.Seconds() * 1000
}

func (w *world) newBuffer(ctx context.Context, trial int) error {
	return w.addBuffer(ctx, probeSpace, fmt.Sprintf("probe-%d", trial), emptyPool, 1)
}

// taker is a pod that takes one chunk of the taken pool. It is bound already, so no scheduler is timed.
func (w *world) taker(trial int) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: probeSpace, Name: fmt.Sprintf("taker-%d", trial)}, Spec: podSpec(takenPool, wholeNode)}
	pod.Spec.NodeName = nodeName(w.busyNodes() + trial)
	return pod
}

func (w *world) takeRoom(ctx context.Context, trial int) error {
	_, err := w.kube.CoreV1().Pods(probeSpace).Create(ctx, w.taker(trial), metav1.CreateOptions{})
	return err
}

func reactAndRest(ctx context.Context, w *world, r *report) error {
	react := func(ctx context.Context, c contender) error {
		for _, probe := range []struct {
			row, pool string
			cause     cause
		}{{newBufferRow, emptyPool, w.newBuffer}, {takenRow, takenPool, w.takeRoom}} {
			times, err := w.singleReactions(ctx, c, probe.pool, probe.cause)
			if err != nil {
				return err
			}
			r.add(w.size, probe.row, c.name, percentile(times, 50))
		}
		return nil
	}
	r.fail(w.withFloor(ctx, func(ctx context.Context, _ *podSource) error { return react(ctx, contender{name: floorName}) }))
	w.measureEach(ctx, r, contenders(), "at rest and reacting", w.ordinaryBuffers(), func(ctx context.Context, s *session) error {
		if err := s.rest(ctx, r); err != nil {
			return err
		}
		saveProfiles := s.profile(ctx, r.scene, 2*time.Duration(w.taken)*trialGap)
		return errors.Join(react(ctx, s.contender), saveProfiles())
	})
	return nil
}

func (s *session) rest(ctx context.Context, r *report) error {
	if err := s.settle(ctx); err != nil {
		return err
	}
	before, err := readUsage(s.process)
	if err := errors.Join(err, pause(ctx, *atRest)); err != nil {
		return err
	}
	after, err := readUsage(s.process)
	if err != nil {
		return err
	}
	requests, _, err := s.requests(before.at)
	if err != nil {
		return err
	}
	r.add(s.size, "At rest: millicores", s.name, after.millicoresSince(before))
	r.add(s.size, "At rest: resident MiB", s.name, after.rssMiB)
	r.add(s.size, "At rest: requests a minute, besides lease and watches", s.name, float64(requests)/atRest.Minutes())
	return nil
}
