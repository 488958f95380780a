package translate

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-operator/headroom/pipeline/internal/result"
)

// The kinds of input, besides workloads, which go by their own kind.
const (
	kindPodTemplate   = "PodTemplate"
	kindReplicaSetsOf = "ReplicaSets"
	kindLimitRange    = "LimitRange"
	kindQuota         = "ResourceQuota"
	kindPriorityClass = "PriorityClass"
	kindRuntimeClass  = "RuntimeClass"
	kindClaim         = "PersistentVolumeClaim"
	kindVolume        = "PersistentVolume"
	kindStorageClass  = "StorageClass"
	kindPods          = "Pod"
	kindPool          = "pool"
	kindNodeSizes     = "node sizes"
)

// input is something that a draft was made from. An empty name means any object
// of the kind in the namespace, and an empty namespace any at all.
type input struct{ kind, namespace, name string }

// inputs indexes buffers by what they were made from.
type inputs struct {
	mu      sync.Mutex
	readers map[input]map[result.Key]bool
	read    map[result.Key]*reading
}

type reading struct {
	inputs    []input
	selectors []labels.Selector
	stale     bool
}

func (x *inputs) add(key result.Key, in input, selectors ...labels.Selector) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.read == nil {
		x.read, x.readers = map[result.Key]*reading{}, map[input]map[result.Key]bool{}
	}
	if x.read[key] == nil {
		x.read[key] = &reading{}
	}
	if x.readers[in] == nil {
		x.readers[in] = map[result.Key]bool{}
	}
	r := x.read[key]
	r.inputs, r.selectors = append(r.inputs, in), append(r.selectors, selectors...)
	x.readers[in][key] = true
}

func (x *inputs) forget(key result.Key) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if r := x.read[key]; r != nil {
		for _, in := range r.inputs {
			if delete(x.readers[in], key); len(x.readers[in]) == 0 {
				delete(x.readers, in)
			}
		}
		delete(x.read, key)
	}
}

func (x *inputs) isStale(key result.Key) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	r := x.read[key]
	return r != nil && r.stale
}

func (x *inputs) isRead(in input) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return len(x.readers[in]) > 0
}

// spoil marks the readers of an input as stale, and returns their namespaces.
// With pod labels given, only readers with a selector that matches some are marked.
func (x *inputs) spoil(in input, pods ...labels.Set) []string {
	x.mu.Lock()
	defer x.mu.Unlock()
	var namespaces []string
	for key := range x.readers[in] {
		r := x.read[key]
		if r.stale || len(pods) > 0 && !slices.ContainsFunc(r.selectors, func(s labels.Selector) bool {
			return slices.ContainsFunc(pods, func(set labels.Set) bool { return s.Matches(set) })
		}) {
			continue
		}
		r.stale, namespaces = true, append(namespaces, key.Namespace)
	}
	return namespaces
}
