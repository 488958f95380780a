package lab

import (
	"context"
	"fmt"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"

	"github.com/headroom-operator/headroom/e2e/lab/sim"
)

// A sizeRecord watches one node group and keeps each value of its replicas, so
// that a test can see an overshoot that was corrected before it looked. Only a
// broken watch, as when the API server restarts, can hide a value.
type sizeRecord struct {
	stop context.CancelFunc

	mu         sync.Mutex
	sizes      []int
	generation int64
}

func (l *Lab) recordSizes(ctx context.Context, resource schema.GroupVersionResource, group cache.ObjectName) (*sizeRecord, error) {
	informer := dynamicinformer.NewFilteredDynamicInformer(l.Management.Dynamic, resource, group.Namespace, 0, nil,
		func(options *metav1.ListOptions) { options.FieldSelector = "metadata.name=" + group.Name }).Informer()
	record := &sizeRecord{}
	if _, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    record.observe,
		UpdateFunc: func(_, object any) { record.observe(object) },
	}); err != nil {
		return nil, err
	}

	watching, stop := context.WithCancel(l.lifetime)
	record.stop = stop
	l.goroutines.Go(func() { informer.RunWithContext(watching) })
	if err := Await(ctx, func(context.Context) error {
		if !informer.HasSynced() {
			return fmt.Errorf("cannot watch %s", resource)
		}
		return nil
	}); err != nil {
		stop()
		return nil, err
	}
	return record, nil
}

func (r *sizeRecord) observe(event any) {
	object := event.(*unstructured.Unstructured)
	replicas := sim.ReplicasOf(object)

	r.mu.Lock()
	defer r.mu.Unlock()
	r.generation = object.GetGeneration()
	if len(r.sizes) == 0 || r.sizes[len(r.sizes)-1] != replicas {
		r.sizes = append(r.sizes, replicas)
	}
}

// through returns the record once it has caught up with a generation.
func (r *sizeRecord) through(ctx context.Context, generation int64) (sizes []int, err error) {
	err = Await(ctx, func(context.Context) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.generation < generation {
			return fmt.Errorf("the watch has seen generation %d of %d", r.generation, generation)
		}
		sizes = slices.Clone(r.sizes)
		return nil
	})
	return sizes, err
}
