package clusterapi

import (
	"context"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"

	"github.com/headroom-operator/headroom/observability"
	"github.com/headroom-operator/headroom/providers"
)

// Several workers and a time limit keep one key's slow requests from holding up the others.
const (
	choreWorkers = 8
	choreTimeout = 30 * time.Second
)

// chores is a rate-limited queue. A key has one worker at a time, and its work is
// decided when its turn comes, from the latest plan.
type chores[K comparable] struct {
	name string
	env  providers.Env
	keys workqueue.TypedRateLimitingInterface[K]
	work func(context.Context, K) error
}

func newChores[K comparable](name string, env providers.Env, work func(context.Context, K) error) *chores[K] {
	c := &chores[K]{name: name, env: env, work: work, keys: workqueue.NewTypedRateLimitingQueueWithConfig(
		workqueue.NewTypedItemExponentialFailureRateLimiter[K](50*time.Millisecond, 30*time.Second),
		workqueue.TypedRateLimitingQueueConfig[K]{Clock: env.Clock})}
	env.Metrics.ObserveQueue(name, c.keys.Len)
	return c
}

// add does not cut short the back-off of a key that is failing.
func (c *chores[K]) add(key K, after time.Duration) {
	if c.keys.NumRequeues(key) == 0 {
		c.keys.AddAfter(key, after)
	}
}

func (c *chores[K]) run(ctx context.Context) {
	defer context.AfterFunc(ctx, c.keys.ShutDown)()
	var workers sync.WaitGroup
	for range choreWorkers {
		workers.Go(func() { c.drain(ctx) })
	}
	workers.Wait()
}

func (c *chores[K]) drain(ctx context.Context) {
	for {
		key, closed := c.keys.Get()
		if closed || ctx.Err() != nil {
			return
		}
		failing := c.keys.NumRequeues(key) > 0
		if err := c.do(ctx, key); err != nil {
			c.env.Metrics.Retried(ctx, c.name)
			c.keys.AddRateLimited(key)
		} else if c.keys.Forget(key); failing {
			c.keys.Add(key) // In case add passed it over meanwhile.
		}
		c.keys.Done(key)
	}
}

func (c *chores[K]) do(ctx context.Context, key K) error {
	limited, cancel := context.WithTimeout(ctx, choreTimeout)
	defer cancel()
	err := c.env.Metrics.Contain(limited, c.name, func() error { return c.work(limited, key) })
	if err != nil && !apierrors.IsConflict(err) && ctx.Err() == nil {
		observability.Log(ctx).Error(err, "Failed; will try again", "queue", c.name, "key", fmt.Sprint(key))
	}
	return err
}
