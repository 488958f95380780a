package clusterapi

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/headroom-operator/headroom/providers/informer"
)

// caches are the informers for one answer of discovery: one per kind and namespace.
type caches struct {
	served    served
	scalables []*informer.Informer[scalable]
	machines  []*informer.Informer[machine]
	clusters  []*informer.Informer[cluster]

	// sorted is the roster, as of those versions of the machines' caches. The provider's lock guards both.
	sorted   []*machine
	sortedAt []string

	all     []watched
	started time.Time
	cancel  context.CancelFunc
	running sync.WaitGroup
}

type watched struct {
	kind     string
	informer interface {
		Name() string
		Synced() bool
		Err() error
		Unreadable() error
	}
}

func (p *provider) startCaches(ctx context.Context, found served) *caches {
	c := &caches{served: found, started: p.Clock.Now()}
	ctx, c.cancel = context.WithCancel(ctx)
	for _, kind := range []string{kindDeployment, kindSet, kindPool} {
		c.scalables = append(c.scalables, watchKind(ctx, p, c, kind, p.keys.readScalable, nil)...)
	}
	c.machines = watchKind(ctx, p, c, kindMachine, p.keys.readMachine, (*machine).same)
	c.clusters = watchKind(ctx, p, c, kindCluster, readCluster, nil)
	return c
}

func watchKind[T any](ctx context.Context, p *provider, c *caches, kind string, read func(*unstructured.Unstructured) *T, same func(a, b *T) bool) []*informer.Informer[T] {
	resource, ok := c.served[kind]
	if !ok {
		return nil
	}
	var informers []*informer.Informer[T]
	for _, namespace := range scopes(p.config.Scopes).namespaces() {
		i := informer.New(resource.GroupResource().String(), p.config.Dynamic.Resource(resource).Namespace(namespace), read)
		i.OnChange(func(before, after *T) {
			if same == nil || before == nil || after == nil || !same(before, after) {
				p.replan()
			}
		})
		i.OnState(func() {
			if apierrors.IsNotFound(i.Err()) {
				p.api.rediscover()
			}
			p.replan()
		})
		c.all, informers = append(c.all, watched{kind, i}), append(informers, i)
		c.running.Go(func() { i.Run(ctx, p.Metrics) })
	}
	return informers
}

func (c *caches) stop() {
	if c != nil {
		c.cancel()
		c.running.Wait()
	}
}

// notServed reports whether the server has dropped a version that is being watched.
func (c *caches) notServed() bool {
	return c != nil && slices.ContainsFunc(c.all, func(w watched) bool { return apierrors.IsNotFound(w.informer.Err()) })
}

// health says whether the caches are complete, and why they cannot be trusted if they cannot.
func (c *caches) health(now time.Time) (synced bool, err error) {
	synced = true
	for _, w := range c.all {
		failure := cmp.Or(w.informer.Err(), w.informer.Unreadable())
		// Few people use pools, and a role written for Cluster Autoscaler may leave them out.
		if w.kind == kindPool && apierrors.IsForbidden(failure) && !w.informer.Synced() {
			continue
		}
		if !w.informer.Synced() {
			synced = false
			if failure == nil && now.Sub(c.started) >= syncTimeout {
				failure = fmt.Errorf("%s are still being read", w.informer.Name())
			}
		}
		if apierrors.IsForbidden(failure) {
			failure = fmt.Errorf("%w (with a Role, name its namespace in --node-group-auto-discovery)", failure)
		}
		if err == nil {
			err = failure
		}
	}
	return synced, err
}

func allOf[T any](informers []*informer.Informer[T]) []*T {
	var all []*T
	for _, i := range informers {
		all = append(all, i.All()...)
	}
	return all
}
