package lab

import (
	"context"
	"fmt"
	"time"
)

const (
	awaitTimeout = 90 * time.Second
	// Checks start close together and spread out, since a whole suite polls at once.
	firstAwaitInterval = 10 * time.Millisecond
	maxAwaitInterval   = 250 * time.Millisecond
)

// Await calls check until it returns nil. It gives up at the context's deadline,
// or after 90 seconds if there is none, with the last thing that check said.
func Await(ctx context.Context, check func(context.Context) error) error {
	if _, hasDeadline := ctx.Deadline(); !hasDeadline {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, awaitTimeout)
		defer cancel()
	}
	var last error
	for interval := firstAwaitInterval; ; interval = min(2*interval, maxAwaitInterval) {
		err := check(ctx)
		if err == nil {
			return nil
		}
		// A check that the deadline cut short says less than the one before it.
		if last == nil || ctx.Err() == nil {
			last = err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w (stopped waiting: %w)", last, ctx.Err())
		case <-time.After(interval):
		}
	}
}
