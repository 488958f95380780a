package main

import (
	"context"
	"errors"
	"math"
	"time"
)

const (
	manyBuffersCount = 1000
	// A contender with a huge buffer is watched for half of -rest after the next buffer, or until it has grown past hugeMiB.
	hugeMiB = 4096
)

// manyBuffers times a start on buffers that have no status yet, and counts the writes then and afterwards.
func manyBuffers(ctx context.Context, w *world, r *report) error {
	cluster := w.size
	cluster.buffers = manyBuffersCount
	w.measureEach(ctx, r, contenders(), "with many buffers", stock{manyBuffersCount, 1, "cpu=50m,memory=64Mi"}, func(ctx context.Context, s *session) error {
		_, writes, err := w.requests(s.began)
		if err := errors.Join(err, s.settle(ctx)); err != nil {
			return err
		}
		quiet := time.Now()
		if err := pause(ctx, *atRest/2); err != nil {
			return err
		}
		_, later, err := w.requests(quiet)
		if err != nil {
			return err
		}
		r.add(cluster, "Start to last status: seconds", s.name, s.served.Sub(s.began).Seconds())
		r.add(cluster, "Start to last status: writes", s.name, float64(writes))
		r.add(cluster, "Afterwards: writes a minute", s.name, float64(later)/(*atRest/2).Minutes())
		return nil
	})
	return nil
}

// hugeBuffer adds a buffer of the largest count, and then sees whether an ordinary one is still bought for.
func hugeBuffer(ctx context.Context, w *world, r *report) error {
	w.measureEach(ctx, r, contenders(), "with a huge buffer", w.ordinaryBuffers(), func(ctx context.Context, s *session) error {
		if err := s.settle(ctx); err != nil {
			return err
		}
		before, err := readUsage(s.process)
		if err := errors.Join(err, w.addBuffer(ctx, probeSpace, "huge", takenPool, math.MaxInt32), pause(ctx, 3*time.Second), w.newBuffer(ctx, 0)); err != nil {
			return err
		}
		after := before
		for began := time.Now(); err == nil && time.Since(began) < *atRest/2 && after.rssMiB < hugeMiB; {
			if err = pause(ctx, 200*time.Millisecond); err == nil {
				after, err = readUsage(s.process)
			}
		}
		bought, getErr := w.replicas(ctx, emptyPool)
		if err := errors.Join(err, getErr); err != nil {
			return err
		}
		r.add(w.size, "A buffer of 2,147,483,647: MiB gained", s.name, after.rssMiB-before.rssMiB)
		r.add(w.size, "A buffer of 2,147,483,647: machines bought for another that needs 1", s.name, float64(bought))
		return nil
	})
	return nil
}
