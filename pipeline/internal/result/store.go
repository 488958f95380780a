package result

import (
	"maps"
	"slices"
	"sync"
)

// Store holds one kind of result by buffer. The zero value is empty and ready for concurrent use.
type Store[T any] struct {
	mu      sync.RWMutex
	items   map[string]map[string]*T // By namespace, then name.
	version uint64
}

// Get returns a buffer's result, or nil.
func (s *Store[T]) Get(key Key) *T {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.items[key.Namespace][key.Name]
}

// Set stores a result; nil removes it.
func (s *Store[T]) Set(key Key, value *T) { s.SetAll(map[Key]*T{key: value}) }

// SetAll is Set for several buffers in one step, so that a reader never sees
// one buffer's gain without another's loss.
func (s *Store[T]) SetAll(values map[Key]*T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.items == nil {
		s.items = map[string]map[string]*T{}
	}
	for key, value := range values {
		switch names := s.items[key.Namespace]; {
		case names[key.Name] == value:
			continue
		case value == nil:
			if delete(names, key.Name); len(names) == 0 {
				delete(s.items, key.Namespace)
			}
		case names == nil:
			s.items[key.Namespace] = map[string]*T{key.Name: value}
		default:
			names[key.Name] = value
		}
		s.version++
	}
}

// Version rises whenever a result is stored or removed.
func (s *Store[T]) Version() uint64 {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.version
}

// InNamespace returns a namespace's results, in no order.
func (s *Store[T]) InNamespace(namespace string) []*T {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Values(s.items[namespace]))
}

// All returns every result, in no order.
func (s *Store[T]) All() []*T {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var all []*T
	for _, names := range s.items {
		all = slices.AppendSeq(all, maps.Values(names))
	}
	return all
}
