package main

import (
	"context"
	"errors"
	"log"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// withFloor measures the least that any controller could do: it sees the watch event of a new buffer, or of a
// pod that takes the room, and sends one patch. The source is nil unless the pods are synthetic.
func (w *world) withFloor(ctx context.Context, measure func(context.Context, *podSource) error) (err error) {
	if !isChosen("floor") {
		return nil
	}
	log.Print("The floor")
	if err := w.reset(ctx, stock{count: 1}); err != nil {
		return err
	}
	var source *podSource
	kube := w.kube
	if w.syntheticPods {
		if source, err = newPodSource(w); err != nil {
			return err
		}
		defer source.close()
		if kube, err = kubernetes.NewForConfig(&rest.Config{Host: source.URL}); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	pods, err := w.kube.CoreV1().Pods(probeSpace).List(ctx, everyObject)
	if err != nil {
		return err
	}
	podEvents, err := kube.CoreV1().Pods("").Watch(ctx, metav1.ListOptions{ResourceVersion: pods.ResourceVersion})
	if err != nil {
		return err
	}
	bufferEvents, err := w.Buffers(probeSpace).Watch(ctx, metav1.ListOptions{FieldSelector: "metadata.name!=" + takenPool})
	if err != nil {
		return err
	}
	var controllers errgroup.Group
	for pool, events := range map[string]watch.Interface{takenPool: podEvents, emptyPool: bufferEvents} {
		controllers.Go(func() error { return w.raiseForEach(ctx, pool, events) })
	}
	err = measure(ctx, source)
	cancel()
	return errors.Join(err, controllers.Wait())
}

// raiseForEach adds a replica for each object that is added, other than the pods of the busy pools.
func (w *world) raiseForEach(ctx context.Context, pool string, events watch.Interface) error {
	defer events.Stop()
	replicas := w.poolSizes()[pool]
	for event := range events.ResultChan() {
		if pod, isPod := event.Object.(*corev1.Pod); event.Type != watch.Added || isPod && pod.Namespace != probeSpace {
			continue
		}
		replicas++
		if err := w.patchGroup(ctx, pool, fields{"spec": fields{"replicas": replicas}}); err != nil && ctx.Err() == nil {
			return err
		}
	}
	return nil
}
