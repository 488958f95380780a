// Package sim is the only part of the lab that is not the real thing: a cloud
// that boots machines, and the kubelets on them. A machine is a SimMachine
// object, which becomes a Node; Cluster API's own controllers create and delete
// them as they would for any infrastructure provider. For API groups that only
// look like Cluster API, a small stand-in takes the place of those controllers.
package sim

import (
	"context"
	"log/slog"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

const workers = 4

// A loop is one controller: informers that feed a queue, and a sync function.
type loop struct {
	log       *slog.Logger
	queue     workqueue.TypedRateLimitingInterface[cache.ObjectName]
	informers []cache.SharedIndexInformer
}

func newLoop(log *slog.Logger, name string) *loop {
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[cache.ObjectName](10*time.Millisecond, time.Second)
	return &loop{log: log.With("controller", name), queue: workqueue.NewTypedRateLimitingQueue(backoff)}
}

// watch calls changed for every add, update and delete, once the loop runs.
func (l *loop) watch(informer cache.SharedIndexInformer, changed func(metav1.Object)) {
	handle := func(event any) {
		if tombstone, ok := event.(cache.DeletedFinalStateUnknown); ok {
			event = tombstone.Obj
		}
		if object, ok := event.(metav1.Object); ok {
			changed(object)
		}
	}
	// This fails only for an informer that has stopped.
	_, _ = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    handle,
		UpdateFunc: func(_, event any) { handle(event) },
		DeleteFunc: handle,
	})
	l.informers = append(l.informers, informer)
}

func (l *loop) enqueue(object metav1.Object) { l.queue.Add(cache.MetaObjectToName(object)) }

// enqueueLabelled returns a handler that queues the object named by a label.
func (l *loop) enqueueLabelled(label string) func(metav1.Object) {
	return func(object metav1.Object) {
		if name := object.GetLabels()[label]; name != "" {
			l.queue.Add(cache.NewObjectName(object.GetNamespace(), name))
		}
	}
}

// run blocks until the context ends and every goroutine has returned.
func (l *loop) run(ctx context.Context, reconcile func(context.Context, cache.ObjectName) error) {
	var running sync.WaitGroup
	defer running.Wait()
	defer l.queue.ShutDown()

	for _, informer := range l.informers {
		running.Go(func() { informer.RunWithContext(ctx) })
	}
	for _, informer := range l.informers {
		if !cache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
			return
		}
	}
	for range workers {
		running.Go(func() { l.work(ctx, reconcile) })
	}
	<-ctx.Done()
}

func (l *loop) work(ctx context.Context, reconcile func(context.Context, cache.ObjectName) error) {
	for {
		key, shutDown := l.queue.Get()
		if shutDown {
			return
		}
		if err := reconcile(ctx, key); err != nil && ctx.Err() == nil {
			l.log.Info("Retrying", "key", key, "error", err)
			l.queue.AddRateLimited(key)
		} else {
			l.queue.Forget(key)
		}
		l.queue.Done(key)
	}
}

func newInformer(client dynamic.Interface, resource schema.GroupVersionResource) cache.SharedIndexInformer {
	return dynamicinformer.NewFilteredDynamicInformer(client, resource, metav1.NamespaceAll, 0, cache.Indexers{}, nil).Informer()
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func ignoreAlreadyExists(err error) error {
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}
