package informer

import "k8s.io/client-go/tools/cache"

// What these return is shared with the cache, and must not be changed.

// Get returns an object, or nil. The namespace is empty for a cluster-scoped one.
func (i *Informer[T]) Get(namespace, name string) *T {
	object, _, _ := i.shared.GetStore().GetByKey(cache.NewObjectName(namespace, name).String())
	return as[T](object)
}

// All returns every object, in no order.
func (i *Informer[T]) All() []*T { return allAs[T](i.shared.GetStore().List()) }

// Version changes whenever the cache's content does. It is empty if that cannot be told.
func (i *Informer[T]) Version() string { return i.shared.GetStore().LastStoreSyncResourceVersion() }

// Index adds an index and returns its look-up. Objects whose key is empty are left out.
func (i *Informer[T]) Index(name string, key func(*T) string) func(string) []*T {
	// Adding an index fails only for a name that is taken, which a test of the look-up shows.
	_ = i.shared.AddIndexers(cache.Indexers{name: func(object any) ([]string, error) {
		if typed := as[T](object); typed != nil && key(typed) != "" {
			return []string{key(typed)}, nil
		}
		return nil, nil
	}})
	return func(value string) []*T {
		objects, _ := i.shared.GetIndexer().ByIndex(name, value)
		return allAs[T](objects)
	}
}

// Pretend puts an object into the cache that the server does not have, without
// telling the handlers. It is for asking "what if".
func (i *Informer[T]) Pretend(object *T) error { return i.shared.GetStore().Add(object) }

func allAs[T any](objects []any) []*T {
	all := make([]*T, 0, len(objects))
	for _, object := range objects {
		if typed := as[T](object); typed != nil {
			all = append(all, typed)
		}
	}
	return all
}
