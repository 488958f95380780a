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

func (w *world) addTemplate(ctx context.Context, namespace, name string, spec corev1.PodSpec) error {
	_, err := w.kube.CoreV1().PodTemplates(namespace).Create(ctx, &corev1.PodTemplate{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Template:   corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": name}}, Spec: spec},
	}, metav1.CreateOptions{})
	return err
}

// spareSpec is a pod of the ith service. With rules, it is by turns spread over zones or kept one to a host.
func (w *world) spareSpec(i int, requests string) corev1.PodSpec {
	spec, own := podSpec(busyPool(i), requests), metav1.SetAsLabelSelector(map[string]string{"app": serviceName(i)})
	switch {
	case !w.withRules:
	case i%2 == 0:
		spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{
			{TopologyKey: corev1.LabelTopologyZone, MaxSkew: 1, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: own},
		}
	default:
		spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelHostname, LabelSelector: own}},
		}}
	}
	return spec
}

func (w *world) addBuffer(ctx context.Context, namespace, name, template string, replicas int32) error {
	_, err := w.Buffers(namespace).Create(ctx, &crds.CapacityBuffer{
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
			w.Buffers(space).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}),
			w.kube.CoreV1().PodTemplates(space).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}))
	}); err != nil {
		return err
	}
	if err := errors.Join(
		w.kube.CoreV1().Pods(probeSpace).DeleteCollection(ctx, *metav1.NewDeleteOptions(0), metav1.ListOptions{}),
		w.resetGroups(ctx),
		w.addTemplate(ctx, probeSpace, emptyPool, podSpec(emptyPool, wholeNode)),
		w.addTemplate(ctx, probeSpace, takenPool, podSpec(takenPool, wholeNode)),
		w.addBuffer(ctx, probeSpace, takenPool, takenPool, int32(w.takeable())),
	); err != nil {
		return err
	}
	return each(ctx, count-1, func(ctx context.Context, i int) error {
		name := serviceName(i)
		return errors.Join(w.addTemplate(ctx, namespace(i), name, w.spareSpec(i, requests)), w.addBuffer(ctx, namespace(i), name, name, replicas))
	})
}

// watchStatuses returns a function that waits until count more buffers have been
// given a status, and says when the last one was.
func (w *world) watchStatuses(ctx context.Context) (func(count int) (time.Time, error), error) {
	list, err := w.Buffers("").List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	watcher, err := w.Buffers("").Watch(ctx, metav1.ListOptions{ResourceVersion: list.ResourceVersion})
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
