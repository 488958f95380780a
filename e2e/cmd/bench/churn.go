package main

import (
	"context"
	"errors"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/headroom-operator/headroom/e2e/lab"
	"github.com/headroom-operator/headroom/e2e/process"
)

const changesPerSecond = 200

// churn times refills while pods keep moving between nodes.
func churn(ctx context.Context, w *world, r *report) error {
	source, err := newPodSource(w)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := w.reset(ctx, w.buffers, 3, "cpu=500m,memory=1Gi"); err != nil {
		return err
	}
	var operator *lab.Operator
	running, _, err := w.serve(ctx, contender{start: func(ctx context.Context, w *world) (_ *process.Process, err error) {
		if operator, err = startHeadroom(ctx, w, "--kubeconfig="+source.kubeconfig, "--profiling"); err != nil {
			return nil, err
		}
		return operator.Process, nil
	}}, w.buffers)
	if running != nil {
		defer stop(running)
	}
	if err := errors.Join(err, pause(ctx, settleTime)); err != nil {
		return err
	}
	log.Printf("%s under churn", headroomName)
	before, err := readUsage(running)
	if err != nil {
		return err
	}
	moving, stopMoving := context.WithCancel(ctx)
	var background errgroup.Group
	background.Go(func() error { w.movePods(moving, source); return nil })
	if *profile != "" {
		background.Go(func() error { return saveProfile(ctx, operator, "profile", "?seconds=15") })
		background.Go(func() error { return saveProfile(ctx, operator, "heap", "") })
	}
	times, err := w.reactions(ctx, takenPool, w.takeable(), *window/time.Duration(w.takeable()), func(ctx context.Context, trial int) error {
		pod := w.taker(trial)
		pod.UID = uid("taker", trial)
		return source.send(ctx, watch.Added, pod)
	})
	after, usageErr := readUsage(running)
	stopMoving()
	if err := errors.Join(err, usageErr, background.Wait()); err != nil {
		return err
	}
	r.add(w.size, "200 pod changes a second: refill median, ms", headroomName, percentile(times, 50))
	r.add(w.size, "200 pod changes a second: refill p99, ms", headroomName, percentile(times, 99))
	r.add(w.size, "200 pod changes a second: millicores", headroomName, after.millicoresSince(before))
	r.add(w.size, "200 pod changes a second: peak resident MiB", headroomName, after.peakMiB)
	return nil
}

// movePods deletes a pod and adds its successor on another node of its pool, over and over.
func (w *world) movePods(ctx context.Context, source *podSource) {
	random, ticker := rand.New(rand.NewPCG(3, 4)), time.NewTicker(2*time.Second/changesPerSecond)
	defer ticker.Stop()
	began := time.Now()
	order := random.Perm(w.pods)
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
			next := w.workloadPod(i, from%busyPools+busyPools*random.IntN(w.busyNodes()/busyPools))
			old.UID, next.UID, next.Name = uid("pod", i), uid("moved", i), next.Name+"-moved"
			if source.send(ctx, watch.Deleted, old) != nil || source.send(ctx, watch.Added, next) != nil {
				return
			}
		}
	}
}

func saveProfile(ctx context.Context, operator *lab.Operator, kind, query string) error {
	content, err := lab.Get(ctx, operator.URL+"/debug/pprof/"+kind+query)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(*profile, kind+".pprof"), []byte(content), 0o644)
}
