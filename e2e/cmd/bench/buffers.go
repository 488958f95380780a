package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/headroom-operator/headroom/crds"
)

// wholeNode is a request of which a node takes one.
const wholeNode = "cpu=7,memory=1Gi"

var (
	deleteNow   = *metav1.NewDeleteOptions(0)
	everyObject = metav1.ListOptions{}
)

func (w *world) addTemplate(ctx context.Context, namespace, name string, spec corev1.PodSpec) error {
	_, err := w.kube.CoreV1().PodTemplates(namespace).Create(ctx, &corev1.PodTemplate{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Template:   corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": name}}, Spec: spec},
	}, metav1.CreateOptions{})
	return err
}

func bufferOf(name, template string, replicas int32) *crds.CapacityBuffer {
	return &crds.CapacityBuffer{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       crds.CapacityBufferSpec{PodTemplateRef: &crds.LocalObjectRef{Name: template}, Replicas: &replicas},
	}
}

func (w *world) addBuffer(ctx context.Context, namespace, name, template string, replicas int32) error {
	_, err := w.Buffers(namespace).Create(ctx, bufferOf(name, template, replicas), metav1.CreateOptions{})
	return err
}

// bufferSpace counts the teams' namespaces, and then that of the probes.
func bufferSpace(i int) string {
	if i == namespaces {
		return probeSpace
	}
	return namespace(i)
}

// reset leaves the world with buffers that have room and no status. One is
// the taken pool's; the others each have a shape of their own.
func (w *world) reset(ctx context.Context, buffers stock) error {
	if err := each(ctx, namespaces+1, func(ctx context.Context, i int) error {
		space := bufferSpace(i)
		return errors.Join(
			w.Buffers(space).DeleteCollection(ctx, deleteNow, everyObject),
			w.kube.CoreV1().PodTemplates(space).DeleteCollection(ctx, deleteNow, everyObject))
	}); err != nil {
		return err
	}
	if err := errors.Join(
		w.kube.CoreV1().Pods(probeSpace).DeleteCollection(ctx, deleteNow, everyObject),
		w.resetGroups(ctx),
		w.addTemplate(ctx, probeSpace, emptyPool, podSpec(emptyPool, wholeNode)),
		w.addTemplate(ctx, probeSpace, takenPool, podSpec(takenPool, wholeNode)),
		w.addBuffer(ctx, probeSpace, takenPool, takenPool, int32(w.taken)),
	); err != nil {
		return err
	}
	return each(ctx, buffers.count-1, func(ctx context.Context, i int) error {
		name := serviceName(i)
		spec, buffer := podSpec(busyPool(i), buffers.requests), bufferOf(name, name, buffers.replicas)
		for _, f := range w.variant.features {
			if f.edit != nil {
				f.edit(i, &spec, buffer)
			}
		}
		if err := w.addTemplate(ctx, namespace(i), name, spec); err != nil {
			return err
		}
		_, err := w.Buffers(namespace(i)).Create(ctx, buffer, metav1.CreateOptions{})
		return err
	})
}

// watchStatuses returns a function that waits until count more buffers have been
// given a status, and says when the last one was.
func (w *world) watchStatuses(ctx context.Context) (func(count int) (time.Time, error), error) {
	list, err := w.Buffers("").List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	// A busy API server ends a watch that falls behind.
	watcher, err := watchtools.NewRetryWatcherWithContext(ctx, list.ResourceVersion, &cache.ListWatch{WatchFuncWithContext: w.Buffers("").Watch})
	if err != nil {
		cancel()
		return nil, err
	}
	return func(count int) (time.Time, error) {
		defer cancel()
		done := map[string]bool{}
		for event := range watcher.ResultChan() {
			buffer, ok := event.Object.(*crds.CapacityBuffer)
			if ok && event.Type == watch.Modified && meta.IsStatusConditionTrue(buffer.Status.Conditions, crds.ConditionReadyForProvisioning) {
				if done[string(buffer.UID)] = true; len(done) == count {
					return time.Now(), nil
				}
			}
		}
		return time.Time{}, fmt.Errorf("only %d of %d buffers got a status", len(done), count)
	}, nil
}
