// Package informer is a typed skin on client-go's shared informers. It stores
// slimmed objects, and keeps the reason why a watch is failing so that it can be
// shown to users instead of only being logged.
package informer

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/headroom-operator/headroom/observability"
)

// Source lists and watches one resource. Typed and dynamic clients are both one.
type Source[L runtime.Object] interface {
	List(ctx context.Context, options metav1.ListOptions) (L, error)
	Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error)
}

// Informer caches one resource as values of T, which must have object metadata.
type Informer[T any] struct {
	name   string
	shared cache.SharedIndexInformer

	// survives keeps a panic over one object from ending the process. Run sets it.
	survives func(object any, work func()) bool

	mu       sync.Mutex
	err      error
	onState  func()
	handlers []cache.ResourceEventHandlerRegistration
}

// New returns an informer that stores slim(object) for each object of the
// source. name is the resource as RBAC names it.
func New[T any, O any, PO interface {
	*O
	runtime.Object
}, L runtime.Object](name string, source Source[L], slim func(PO) *T) *Informer[T] {
	i := &Informer[T]{name: name, onState: func() {}}
	i.shared = cache.NewSharedIndexInformerWithOptions(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list, err := source.List(ctx, options)
			if err != nil {
				i.report(ctx, err)
			}
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			watcher, err := source.Watch(ctx, options)
			i.report(ctx, err)
			return watcher, err
		},
	}, PO(new(O)), cache.SharedIndexInformerOptions{ObjectDescription: name, Indexers: cache.Indexers{unreadableIndex: indexUnreadable[T]}})
	// These fail only on an informer that has started.
	_ = i.shared.SetWatchErrorHandler(func(*cache.Reflector, error) {}) // report has logged it.
	_ = i.shared.SetTransform(func(object any) (any, error) {
		full, ok := object.(PO)
		if !ok {
			return object, nil // Slimmed already.
		}
		if !i.survives(full, func() { object = slim(full) }) {
			return i.standIn(full), nil // An error would fail the whole list.
		}
		return object, nil
	})
	return i
}

// report keeps the outcome of a request, unless it is one that the reflector gets round by itself.
func (i *Informer[T]) report(ctx context.Context, err error) {
	if ctx.Err() != nil || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsResourceExpired(err) ||
		apierrors.IsGone(err) || apierrors.IsTooManyRequests(err) || apierrors.HasStatusCause(err, metav1.CauseTypeResourceVersionTooLarge) {
		return
	}
	if apierrors.IsForbidden(err) {
		err = fmt.Errorf("no right to list and watch %s; grant it to Headroom's service account: %w", i.name, err)
	} else if err != nil {
		err = fmt.Errorf("watch %s: %w", i.name, err)
	}
	i.mu.Lock()
	changed := (err == nil) != (i.err == nil) || apierrors.ReasonForError(err) != apierrors.ReasonForError(i.err)
	if changed {
		i.err = err
	}
	i.mu.Unlock()
	if changed && err != nil {
		observability.Log(ctx).Error(err, "Cannot watch; retrying", "resource", i.name)
	}
	if changed {
		i.stateChanged()
	}
}

func (i *Informer[T]) stateChanged() {
	i.mu.Lock()
	onState := i.onState
	i.mu.Unlock()
	onState()
}

// Name returns the resource's name.
func (i *Informer[T]) Name() string { return i.name }

// Err returns why the cache is not being kept up, or nil.
func (i *Informer[T]) Err() error {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.err
}

// OnState has notify called when the cache has synced, when Err changes and,
// given an OnChange handler, when Unreadable does.
func (i *Informer[T]) OnState(notify func()) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.onState = notify
}

// OnChange has handler called for each change, after the cache shows it. before
// is nil for a new object and after for a deleted one. Call it before Run.
func (i *Informer[T]) OnChange(handler func(before, after *T)) {
	handle := func(before, after any) {
		if isUnreadable[T](before) != isUnreadable[T](after) {
			i.stateChanged()
		}
		if was, is := as[T](before), as[T](after); was != is {
			i.survives(cmp.Or(is, was), func() { handler(was, is) })
		}
	}
	// Adding a handler fails only on an informer that has stopped.
	registration, _ := i.shared.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { handle(nil, object) },
		UpdateFunc: handle,
		DeleteFunc: func(object any) {
			if tombstone, ok := object.(cache.DeletedFinalStateUnknown); ok {
				object = tombstone.Obj
			}
			handle(object, nil)
		},
	})
	i.handlers = append(i.handlers, registration)
}

// Run keeps the cache until ctx ends. Panics are counted in metrics.
func (i *Informer[T]) Run(ctx context.Context, metrics *observability.Metrics) {
	where := "watch " + i.name
	i.survives = func(object any, work func()) bool {
		err := metrics.Contain(ctx, where, func() error { work(); return nil })
		if err != nil {
			name, _ := cache.ObjectToName(object)
			observability.Log(ctx).Error(err, "Passed over a change", "resource", i.name, "object", name.String())
		}
		return err == nil
	}
	var wg sync.WaitGroup
	defer wg.Wait()
	wg.Go(func() {
		if i.WaitForSync(ctx) {
			i.stateChanged()
		}
	})
	i.shared.RunWithContext(ctx)
}

// Synced reports whether the cache has been filled and every handler has seen all of it.
func (i *Informer[T]) Synced() bool {
	for _, handler := range i.handlers {
		if !handler.HasSynced() {
			return false
		}
	}
	return i.shared.HasSynced()
}

// WaitForSync blocks until Synced is true or ctx ends, and reports which.
func (i *Informer[T]) WaitForSync(ctx context.Context) bool {
	checkers := []cache.DoneChecker{i.shared.HasSyncedChecker()}
	for _, handler := range i.handlers {
		checkers = append(checkers, handler.HasSyncedChecker())
	}
	return cache.WaitFor(ctx, "", checkers...)
}

// Seen reports whether the cache has caught up with a write that returned this resource version.
func (i *Informer[T]) Seen(resourceVersion string) bool {
	order, err := resourceversion.CompareResourceVersion(i.Version(), resourceVersion)
	return err != nil || order >= 0
}
