package watch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/headroom-operator/headroom/providers/clusterapi/internal/objects"
	"github.com/headroom-operator/headroom/providers/informer"
)

// caches are the informers for one answer of discovery: one per kind and namespace.
type caches struct {
	watcher   *Watcher
	served    objects.Served
	scalables []*informer.Informer[objects.Scalable]
	machines  []*informer.Informer[objects.Machine]
	clusters  []*informer.Informer[objects.Cluster]

	all     []watched
	started time.Time
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu sync.Mutex
	// sorted holds the Machines as of those versions of their caches. Most plans are caused by a pod, and reuse it.
	sorted   []*objects.Machine
	sortedAt []string
	// prompted says that an owner of a kind that is not served has already prompted discovery.
	prompted bool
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

func (w *Watcher) startCaches(ctx context.Context, found objects.Served) *caches {
	c := &caches{watcher: w, served: found, started: w.env.Clock.Now()}
	ctx, c.cancel = context.WithCancel(ctx)
	for _, kind := range []string{objects.KindDeployment, objects.KindSet, objects.KindPool} {
		c.scalables = append(c.scalables, watchKind(ctx, c, kind, w.client.ReadScalable, nil)...)
	}
	c.machines = watchKind(ctx, c, objects.KindMachine, w.client.ReadMachine, func(a, b *objects.Machine) bool {
		return a.UID == b.UID && a.MachineFacts == b.MachineFacts
	})
	c.clusters = watchKind(ctx, c, objects.KindCluster, objects.ReadCluster, nil)
	return c
}

// Gather is how long a change to a group or a Machine waits for a plan. One scale write causes many such changes.
const Gather = 25 * time.Millisecond

// watchKind starts a kind's informers. An update asks for a plan unless same, which may be nil, says that it changes nothing.
func watchKind[T any](ctx context.Context, c *caches, kind string, read objects.Reader[T], same func(a, b *T) bool) (informers []*informer.Informer[T]) {
	if !c.served.Has(kind) {
		return nil
	}
	w := c.watcher
	for _, namespace := range w.namespaces {
		i := objects.NewInformer(w.client, c.served[kind], namespace, read)
		i.OnChange(func(before, after *T) {
			if same == nil || before == nil || after == nil || !same(before, after) {
				w.env.Replan(context.Background(), Gather)
			}
		})
		i.OnState(func() {
			if apierrors.IsNotFound(i.Err()) {
				w.Rediscover()
			}
			w.replan()
		})
		c.all, informers = append(c.all, watched{kind, i}), append(informers, i)
		c.running.Go(func() { i.Run(ctx, w.env.Metrics) })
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

// health says whether the caches are full, and why they cannot be trusted if they cannot.
func (c *caches) health(now time.Time) (synced bool, err error) {
	synced = true
	for _, w := range c.all {
		failure := cmp.Or(w.informer.Err(), w.informer.Unreadable())
		// Few people use pools, and a role written for Cluster Autoscaler may leave them out.
		if w.kind == objects.KindPool && apierrors.IsForbidden(failure) && !w.informer.Synced() {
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
		err = cmp.Or(err, failure)
	}
	return synced, err
}

func (c *caches) read() Contents {
	now := c.watcher.env.Clock.Now()
	synced, problem := c.health(now)
	if !synced {
		if problem == nil {
			c.watcher.env.Replan(context.Background(), c.started.Add(syncTimeout).Sub(now))
		}
		return Contents{Problem: problem}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	scalables, versions := allOf(c.scalables), make([]string, len(c.machines))
	for i, machines := range c.machines {
		versions[i] = machines.Version()
	}
	// An owner of a kind that discovery did not find means that its CRD has been installed since.
	unknownOwner := !c.served.Has(objects.KindDeployment) && slices.ContainsFunc(scalables, func(o *objects.Scalable) bool { return o.Deployment != "" })
	if !slices.Equal(versions, c.sortedAt) || slices.Contains(versions, "") {
		c.sorted, c.sortedAt = allOf(c.machines), versions
		slices.SortFunc(c.sorted, objects.NewestFirst)
		unknownOwner = unknownOwner || !c.served.Has(objects.KindPool) && slices.ContainsFunc(c.sorted, func(m *objects.Machine) bool { return m.OwnerKind == objects.KindPool })
	}
	if unknownOwner && !c.prompted {
		c.prompted = true
		c.watcher.Rediscover()
	}
	return Contents{Served: c.served, Problem: problem, Scalables: scalables, Machines: c.sorted, Clusters: allOf(c.clusters)}
}

func allOf[T any](informers []*informer.Informer[T]) (all []*T) {
	for _, i := range informers {
		all = append(all, i.All()...)
	}
	return all
}
