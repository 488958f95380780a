package translate

import (
	"context"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-operator/headroom/observability"
	"github.com/headroom-operator/headroom/providers/informer"
)

// customKinds watches each custom kind, in each namespace, for as long as a buffer there refers to it.
type customKinds struct {
	mu      sync.Mutex
	watches map[input]*customWatch // The input stands for the watch itself.
	running sync.WaitGroup
}

type customWatch struct {
	resource schema.GroupVersionResource
	objects  *informer.Informer[metav1.ObjectMeta]
	stop     context.CancelFunc
	// scales holds the last *autoscalingv1.Scale by object name, good while its resource version is the object's.
	scales sync.Map
}

func (c *customKinds) get(in input) *customWatch {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.watches[in]
}

func (c *customKinds) start(ctx context.Context, in input, watch *customWatch, metrics *observability.Metrics) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.watches == nil {
		c.watches = map[input]*customWatch{}
	}
	c.watches[in] = watch
	c.running.Go(func() { watch.objects.Run(ctx, metrics) })
}

func (c *customKinds) stopWhere(unwanted func(input) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for in, watch := range c.watches {
		if unwanted(in) {
			watch.stop()
			delete(c.watches, in)
		}
	}
}

func (c *customKinds) stop(in input) { c.stopWhere(func(other input) bool { return other == in }) }

// stopUnused looks at one namespace only: in another, a pass may be between forgetting and reading.
func (c *customKinds) stopUnused(namespace string, x *inputs) {
	c.stopWhere(func(in input) bool { return in.namespace == namespace && !x.isRead(in) })
}

func (c *customKinds) stopAll() {
	c.stopWhere(func(input) bool { return true })
	c.running.Wait()
}
