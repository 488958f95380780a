package main

import (
	"context"
	"errors"
	"log"
	"math"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/e2e/lab/sim"
)

const (
	manyBuffersCount = 1000
	// A contender with a huge buffer is watched for hugeTime, or until it has grown past hugeMiB.
	hugeTime = 20 * time.Second
	hugeMiB  = 4096
)

// manyBuffers times a start on buffers that have no status yet, and counts the writes then and afterwards.
func manyBuffers(ctx context.Context, w *world, r *report) error {
	s := w.size
	s.buffers = manyBuffersCount
	for _, c := range contenders() {
		log.Printf("%s with %d buffers", c.name, s.buffers)
		if err := w.reset(ctx, s.buffers, 1, "cpu=50m,memory=64Mi"); err != nil {
			return err
		}
		began := time.Now()
		running, took, err := w.serve(ctx, c, s.buffers)
		if err != nil {
			return err
		}
		_, writes, err := w.requests(began)
		if err := errors.Join(err, pause(ctx, 5*time.Second)); err != nil {
			return err
		}
		quiet := time.Now()
		if err := pause(ctx, *window/2); err != nil {
			return err
		}
		_, later, err := w.requests(quiet)
		if err != nil {
			return err
		}
		r.add(s, "Start to last status: seconds", c.name, took.Seconds())
		r.add(s, "Start to last status: writes", c.name, float64(writes))
		r.add(s, "Afterwards: writes a minute", c.name, float64(later)/(*window/2).Minutes())
		stop(running)
	}
	return nil
}

// hugeBuffer adds a buffer of the largest count, and then sees whether an ordinary one is still bought for.
func hugeBuffer(ctx context.Context, w *world, r *report) error {
	for _, c := range contenders() {
		log.Printf("%s with a huge buffer", c.name)
		if err := w.reset(ctx, w.buffers, 5, "cpu=1,memory=1Gi"); err != nil {
			return err
		}
		running, _, err := w.serve(ctx, c, w.buffers)
		if err != nil {
			return err
		}
		if err := pause(ctx, 5*time.Second); err != nil {
			return err
		}
		before, err := readUsage(running)
		if err := errors.Join(err, w.addBuffer(ctx, probeSpace, "huge", takenPool, math.MaxInt32), pause(ctx, 3*time.Second), w.newBuffer(ctx, 0)); err != nil {
			return err
		}
		after := before
		for err == nil && after.at.Sub(before.at) < hugeTime && after.rssMiB < hugeMiB {
			if err = pause(ctx, 200*time.Millisecond); err == nil {
				after, err = readUsage(running)
			}
		}
		stop(running)
		group, getErr := w.capi("MachineDeployment").Get(ctx, emptyPool, metav1.GetOptions{})
		if err := errors.Join(err, getErr); err != nil {
			return err
		}
		r.add(w.size, "A buffer of 2,147,483,647: MiB gained", c.name, after.rssMiB-before.rssMiB)
		r.add(w.size, "A buffer of 2,147,483,647: machines bought for another that needs 1", c.name, float64(sim.ReplicasOf(group)))
	}
	return nil
}
