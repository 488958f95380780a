package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/e2e/lab/sim"
	"github.com/headroom-operator/headroom/e2e/process"
)

const (
	// settleTime lets a contender finish its start before it is measured at rest.
	settleTime = 20 * time.Second
	// trialGap is the mean time between trials. It is random, so that a loop's phase favours nobody.
	trialGap = 750 * time.Millisecond
)

// reactions times n causes, each from just before it is sent until a watch shows the pool's replicas raised.
func (w *world) reactions(ctx context.Context, pool string, n int, gap time.Duration, cause func(context.Context, int) error) ([]time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	watcher, err := w.capi("MachineDeployment").Watch(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + pool})
	if err != nil {
		return nil, err
	}
	defer watcher.Stop()
	var times []time.Duration
	random, size := rand.New(rand.NewPCG(1, 2)), w.poolSizes()[pool]
	for trial := range n {
		if err := pause(ctx, gap/3+time.Duration(random.Int64N(int64(4*gap/3)))); err != nil {
			return nil, err
		}
		began := time.Now()
		if err := cause(ctx, trial); err != nil {
			return nil, err
		}
		for before := size; size <= before; {
			event, open := <-watcher.ResultChan()
			group, ok := event.Object.(*unstructured.Unstructured)
			if !open || !ok {
				return nil, fmt.Errorf("trial %d: the pool %s was not scaled", trial, pool)
			}
			size = max(size, sim.ReplicasOf(group))
		}
		times = append(times, time.Since(began))
	}
	return times, nil
}

func percentile(times []time.Duration, p float64) float64 {
	sorted := slices.Sorted(slices.Values(times))
	return sorted[int(math.Ceil(p/100*float64(len(sorted))))-1].Seconds() * 1000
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

// floor is the least that any controller could do: one create, its watch event, one patch.
func (w *world) floor(ctx context.Context) ([]time.Duration, error) {
	if err := w.reset(ctx, 1, 0, ""); err != nil {
		return nil, err
	}
	watcher, err := w.Buffers(probeSpace).Watch(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	defer watcher.Stop()
	<-watcher.ResultChan() // The taken pool's buffer.
	return w.reactions(ctx, emptyPool, w.takeable(), trialGap, func(ctx context.Context, trial int) error {
		created := make(chan error, 1)
		go func() { created <- w.newBuffer(ctx, trial) }()
		<-watcher.ResultChan()
		_, err := w.capi("MachineDeployment").Patch(ctx, emptyPool, types.MergePatchType,
			fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, trial+1), metav1.PatchOptions{})
		return errors.Join(err, <-created)
	})
}

func reactAndRest(ctx context.Context, w *world, r *report) error {
	floor, err := w.floor(ctx)
	if err != nil {
		return err
	}
	r.add(w.size, newBufferRow, floorName, percentile(floor, 50))
	for _, c := range contenders() {
		log.Printf("%s at rest and reacting", c.name)
		if err := w.reset(ctx, w.buffers, 5, "cpu=1,memory=1Gi"); err != nil {
			return err
		}
		running, _, err := w.serve(ctx, c, w.buffers)
		if err != nil {
			return err
		}
		if err := w.rest(ctx, c, running, r); err != nil {
			return err
		}
		for _, probe := range []struct {
			row, pool string
			cause     func(context.Context, int) error
		}{{newBufferRow, emptyPool, w.newBuffer}, {takenRow, takenPool, w.takeRoom}} {
			times, err := w.reactions(ctx, probe.pool, w.takeable(), trialGap, probe.cause)
			if err != nil {
				return err
			}
			r.add(w.size, probe.row, c.name, percentile(times, 50))
		}
		stop(running)
	}
	return nil
}

func (w *world) rest(ctx context.Context, c contender, running *process.Process, r *report) error {
	if err := pause(ctx, settleTime); err != nil {
		return err
	}
	before, after, err := observe(ctx, running)
	if err != nil {
		return err
	}
	requests, _, err := w.requests(before.at)
	r.add(w.size, "At rest: millicores", c.name, after.millicoresSince(before))
	r.add(w.size, "At rest: resident MiB", c.name, after.rssMiB)
	r.add(w.size, "At rest: requests a minute, besides lease and watches", c.name, float64(requests)/window.Minutes())
	return err
}
