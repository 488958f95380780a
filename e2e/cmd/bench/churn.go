package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	changesPerSecond = 200
	// calmTrials are made before the churn begins, after one that is not counted.
	calmTrials    = 15
	churnReplicas = 3
)

type churnLabel struct {
	size
	variant string
}

func (l churnLabel) String() string { return fmt.Sprintf("%s, %s", l.size, l.variant) }

// churn times refills in each variant, first one at a time and then while pods keep moving between nodes.
func churn(contenders func() []contender, names ...string) measure {
	return func(ctx context.Context, w *world, r *report) error {
		if len(*chosenVariants) > 0 {
			names = *chosenVariants
		}
		// The floor does not depend on the buffers, so it is measured once for all variants.
		var calm, busy []time.Duration
		r.fail(w.withFloor(ctx, func(ctx context.Context, source *podSource) (err error) {
			if calm, err = w.reactions(ctx, takenPool, calmTrials, trialGap, source.takeRoom(1)); err == nil {
				busy, err = w.refillsUnderChurn(ctx, source, *window/4)
			}
			return err
		}))
		for _, v := range variants {
			if !slices.Contains(names, v.name) || ctx.Err() != nil {
				continue
			}
			w.variant = v
			label := churnLabel{w.size, v.name}
			if busy != nil {
				r.add(label, oneEventRow, floorName, percentile(calm, 50))
				addRefills(r, label, floorName, busy)
			}
			able := slices.DeleteFunc(contenders(), func(c contender) bool { return !v.suits(c) })
			w.measureEach(ctx, r, able, "under churn, "+label.variant, stock{w.buffers, churnReplicas, "cpu=500m,memory=1Gi"},
				func(ctx context.Context, s *session) error { return s.churn(ctx, r, label) })
		}
		return nil
	}
}

func (s *session) churn(ctx context.Context, r *report, label churnLabel) error {
	if err := s.settle(ctx); err != nil {
		return err
	}
	first, err := s.reactions(ctx, takenPool, 1, trialGap, s.source.takeRoom(0))
	switch {
	case err != nil:
		return err
	case !s.source.listed.Load():
		return errors.New("it did not ask for a streamed list, so it has not seen the pods")
	case first[0] == never:
		// Later answers could not be told from the one that it still owes.
		r.add(label, oneEventRow, s.name, percentile(first, 50))
		return nil
	}
	if err := s.awaitRoom(ctx); err != nil {
		return err
	}
	// For one that polls these would overlap, and be no single events.
	if !s.polls {
		calm, err := s.reactions(ctx, takenPool, calmTrials, trialGap, s.source.takeRoom(1))
		if err != nil {
			return err
		}
		if r.add(label, oneEventRow, s.name, percentile(calm, 50)); slices.Contains(calm, never) {
			return errors.New("a refill without churn got no answer")
		}
	}
	before, err := readUsage(s.process)
	if err != nil {
		return err
	}
	saveProfiles := s.profile(ctx, r.scene+"-"+label.variant, *window)
	times, err := s.refillsUnderChurn(ctx, s.source, *window)
	after, usageErr := readUsage(s.process)
	if err := errors.Join(err, usageErr, saveProfiles()); err != nil {
		return err
	}
	addRefills(r, label, s.name, times)
	r.add(label, "200 pod changes a second: millicores", s.name, after.millicoresSince(before))
	r.add(label, "200 pod changes a second: peak resident MiB", s.name, after.peakMiB)
	return s.variant.check(ctx, s)
}

func addRefills(r *report, label churnLabel, name string, times []time.Duration) {
	r.add(label, "200 pod changes a second: refill median, ms", name, percentile(times, 50))
	r.add(label, "200 pod changes a second: refill p99, ms", name, percentile(times, 99))
}

// refillsUnderChurn spreads as many trials as -window has room for over the given time.
func (w *world) refillsUnderChurn(ctx context.Context, source *podSource, length time.Duration) ([]time.Duration, error) {
	moving, stopMoving := context.WithCancel(ctx)
	var background errgroup.Group
	background.Go(func() error { w.movePods(moving, source); return nil })
	for _, f := range w.variant.features {
		if f.stir != nil {
			background.Go(func() error { return f.stir(ctx, w, moving.Done()) })
		}
	}
	trials := min(int(*window/trialGap), w.taken-calmTrials-1)
	times, err := w.reactions(ctx, takenPool, trials, length/time.Duration(trials), source.takeRoom(calmTrials+1))
	stopMoving()
	return times, errors.Join(err, background.Wait())
}

// movePods deletes a pod and adds its successor on another node of its pool, over and over.
func (w *world) movePods(ctx context.Context, source *podSource) {
	random, ticker := rand.New(rand.NewPCG(3, 4)), time.NewTicker(2*time.Second/changesPerSecond)
	defer ticker.Stop()
	order := slices.DeleteFunc(random.Perm(w.pods), func(i int) bool { return i%w.busyNodes() >= w.fullNodes() })
	began, bind := time.Now(), func() {}
	defer func() { bind() }()
	for moved := 0; moved < len(order); {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		// A ticker drops ticks under load, and the rate must hold all the same.
		for ; moved < min(len(order), int(time.Since(began).Seconds()*changesPerSecond/2)); moved++ {
			i := order[moved]
			from := i % w.busyNodes()
			old := w.workloadPod(i, from)
			next := w.workloadPod(i, from%busyPools+busyPools*random.IntN(w.fullNodes()/busyPools))
			old.UID, next.UID, next.Name, next.CreationTimestamp = uid("pod", i), uid("moved", i), next.Name+"-moved", metav1.Now()
			source.send(watch.Deleted, old)
			if !w.variant.pending {
				source.send(watch.Added, next)
				continue
			}
			unbound := next.DeepCopy()
			unbound.Spec.NodeName, unbound.Status = "", corev1.PodStatus{Phase: corev1.PodPending}
			bind()
			source.send(watch.Added, unbound)
			bind = func() { source.send(watch.Modified, next) }
		}
	}
}
