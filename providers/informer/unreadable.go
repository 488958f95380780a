package informer

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"
)

const unreadableIndex = "unreadable"

// unreadable stands in the cache for an object that slim has panicked on. Look-ups
// and handlers get the version that the cache had then; without one it is absent.
type unreadable[T any] struct {
	metav1.ObjectMeta
	last *T
}

func (i *Informer[T]) standIn(object runtime.Object) *unreadable[T] {
	m, _ := meta.Accessor(object) // The informer has taken its key already.
	return &unreadable[T]{
		ObjectMeta: metav1.ObjectMeta{Namespace: m.GetNamespace(), Name: m.GetName(), ResourceVersion: m.GetResourceVersion()},
		last:       i.Get(m.GetNamespace(), m.GetName()),
	}
}

func isUnreadable[T any](object any) bool {
	_, is := object.(*unreadable[T])
	return is
}

func indexUnreadable[T any](object any) ([]string, error) {
	if u, ok := object.(*unreadable[T]); ok {
		return []string{cache.MetaObjectToName(u).String()}, nil
	}
	return nil, nil
}

// Unreadable names an object that the cache lacks, or has an old version of, because of a panic.
func (i *Informer[T]) Unreadable() error {
	if names := i.shared.GetIndexer().ListIndexFuncValues(unreadableIndex); len(names) > 0 {
		return fmt.Errorf("%s %s cannot be read, after a panic that Headroom's log shows", i.name, slices.Min(names))
	}
	return nil
}

// as returns nil for an object that is absent.
func as[T any](object any) *T {
	if u, ok := object.(*unreadable[T]); ok {
		return u.last
	}
	typed, _ := object.(*T)
	return typed
}
