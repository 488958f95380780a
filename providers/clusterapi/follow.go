package clusterapi

import (
	"context"
	"errors"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/observability"
	"github.com/headroom-operator/headroom/providers/informer"
)

const (
	// syncTimeout is how long statuses wait for the caches before they say that Cluster API is unavailable.
	syncTimeout = 15 * time.Second
	// Discovery is tried again, while some buffer needs it and it fails, with a delay between these.
	firstRediscovery = 250 * time.Millisecond
	lastRediscovery  = 10 * time.Second
)

// api is the state of our connection to Cluster API.
type api struct {
	// connection is nil until discovery has answered once.
	connection atomic.Pointer[connection]
	// wanted says that some buffer is served by this provider.
	wanted atomic.Bool
	again  chan struct{}
}

// connection is either caches or the reason why there are none.
type connection struct {
	caches *caches
	err    error
}

func (a *api) rediscover() {
	select {
	case a.again <- struct{}{}:
	default:
	}
}

// follow keeps the caches at the versions that the server has, until ctx ends.
func (p *provider) follow(ctx context.Context) {
	var wg sync.WaitGroup
	defer wg.Wait()
	wg.Go(func() { p.watchDefinitions(ctx) })

	var current *caches
	defer func() { current.stop() }()
	for delay, confirm := firstRediscovery, false; ; delay = min(2*delay, lastRediscovery) {
		var err error
		current, err = p.connect(ctx, current)
		var retry <-chan time.Time
		// Discovery lags behind the change that prompted it, so one more look follows each prompt.
		// With no buffer left there may still be machines to give back, so silence is never taken for an answer.
		if failing := err != nil || current.notServed(); failing && (p.api.wanted.Load() || errors.Is(err, errUnanswered)) {
			retry = p.Clock.After(delay)
		} else if confirm {
			retry = p.Clock.After(time.Second)
		}
		select {
		case <-ctx.Done():
			return
		case <-retry:
			confirm = false
		case <-p.api.again:
			delay, confirm = firstRediscovery, true
		}
	}
}

// connect discovers, and replaces the caches if the answer has changed.
func (p *provider) connect(ctx context.Context, current *caches) (*caches, error) {
	found, err := p.discover(ctx)
	if current != nil && (err == nil && maps.Equal(found, current.served) || err != nil && !current.notServed()) {
		return current, err
	}
	current.stop()
	next, last := &connection{err: err}, p.api.connection.Load()
	switch {
	case err == nil:
		observability.Log(ctx).Info("Discovered Cluster API", "kinds", found.String())
		next.caches = p.startCaches(ctx, found)
	case last != nil && last.err != nil && last.err.Error() == err.Error():
		return nil, err
	default:
		observability.Log(ctx).Info("Cluster API is not available", "cause", err.Error())
	}
	p.api.connection.Store(next)
	p.replan()
	return next.caches, err
}

// watchDefinitions prompts discovery when a CRD of the group changes. It gives up
// without the right to do so; a failing watch or an unknown owner prompts it too.
func (p *provider) watchDefinitions(ctx context.Context) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	client := p.config.Dynamic.Resource(crds.Definitions)
	if _, err := client.List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=machines." + p.config.Group}); apierrors.IsForbidden(err) {
		return
	}
	// One watch per name, because a cluster's other CRDs can run to a hundred megabytes.
	var wg sync.WaitGroup
	for _, kind := range allKinds {
		definitions := informer.New(crds.Definitions.GroupResource().String(), informer.Named(client, strings.ToLower(kind)+"s."+p.config.Group),
			func(u *unstructured.Unstructured) *metav1.ObjectMeta { return new(identityOf(u)) })
		definitions.OnChange(func(_, _ *metav1.ObjectMeta) { p.api.rediscover() })
		wg.Go(func() { definitions.Run(ctx, p.Metrics) })
	}
	wg.Wait()
}
