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

	"github.com/headroom-operator/headroom/crds"
)

// wholeNode is a request of which a node takes one.
const wholeNode = "cpu=7,memory=1Gi"

func (w *world) addTemplate(ctx context.Context, namespace, name, pool, requests string) error {
	_, err := w.kube.CoreV1().PodTemplates(namespace).Create(ctx, &corev1.PodTemplate{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Template:   corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": name}}, Spec: podSpec(pool, requests)},
	}, metav1.CreateOptions{})
	return err
}

func (w *world) addBuffer(ctx context.Context, namespace, name, template string, replicas int32) error {
	_, err := w.buffers.Buffers(namespace).Create(ctx, &crds.CapacityBuffer{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       crds.CapacityBufferSpec{PodTemplateRef: &crds.LocalObjectRef{Name: template}, Replicas: &replicas},
	}, metav1.CreateOptions{})
	return err
}

// reset leaves the world with count buffers that have room and no status. One is
// the taken pool's; the others each have a shape of their own.
func (w *world) reset(ctx context.Context, count int, replicas int32, requests string) error {
	if err := each(ctx, namespaces+1, func(ctx context.Context, i int) error {
		space := namespace(i)
		if i == namespaces {
			space = probeSpace
		}
		return errors.Join(
			w.buffers.Buffers(space).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}),
			w.kube.CoreV1().PodTemplates(space).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}))
	}); err != nil {
		return err
	}
	if err := errors.Join(
		w.kube.CoreV1().Pods(probeSpace).DeleteCollection(ctx, *metav1.NewDeleteOptions(0), metav1.ListOptions{}),
		w.resetGroups(ctx),
		w.addTemplate(ctx, probeSpace, emptyPool, emptyPool, wholeNode),
		w.addTemplate(ctx, probeSpace, takenPool, takenPool, wholeNode),
		w.addBuffer(ctx, probeSpace, takenPool, takenPool, int32(w.takeable())),
	); err != nil {
		return err
	}
	return each(ctx, count-1, func(ctx context.Context, i int) error {
		name := fmt.Sprintf("spare-%d", i)
		return errors.Join(w.addTemplate(ctx, namespace(i), name, busyPool(i), requests), w.addBuffer(ctx, namespace(i), name, name, replicas))
	})
}

// watchStatuses returns a function that waits until count more buffers have been
// given a status, and says when the last one was.
func (w *world) watchStatuses(ctx context.Context) (func(count int) (time.Time, error), error) {
	list, err := w.buffers.Buffers("").List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	watcher, err := w.buffers.Buffers("").Watch(ctx, metav1.ListOptions{ResourceVersion: list.ResourceVersion})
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
