package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/headroom-operator/headroom/crds"
)

const (
	jobPods         = 3000
	templateBuffers = 100
	// inputProfileTime is the length of a CPU profile, from when the input arrives.
	inputProfileTime = 4 * time.Second
)

// indexedJob has the waiting pods of a Job arrive at once, and meanwhile times the refills of another buffer.
func indexedJob(ctx context.Context, w *world, r *report) error {
	for _, labels := range []string{"equal", "distinct"} {
		label := title(fmt.Sprintf("%d waiting pods, one to a host, with %s labels", jobPods, labels))
		w.measureEach(ctx, r, headrooms(), "with "+label.String(), w.ordinaryBuffers(), func(ctx context.Context, s *session) error {
			// Headroom buys for waiting pods only where a buffer could be. This one takes one machine.
			if _, err := w.reactions(ctx, emptyPool, 1, trialGap, w.newBuffer); err != nil {
				return err
			}
			if err := s.settle(ctx); err != nil {
				return err
			}
			before, err := readUsage(s.process)
			if err != nil {
				return err
			}
			saveProfiles := s.profile(ctx, "job-"+labels, inputProfileTime)
			for i := range jobPods {
				s.source.send(watch.Added, jobPod(i, labels == "distinct"))
			}
			times, err := w.reactions(ctx, takenPool, w.taken, trialGap, s.source.takeRoom(0))
			if err := errors.Join(err, s.settle(ctx)); err != nil {
				return err
			}
			after, usageErr := readUsage(s.process)
			bought, err := w.replicas(ctx, emptyPool)
			if err := errors.Join(err, usageErr, saveProfiles()); err != nil {
				return err
			}
			r.add(label, "CPU-seconds", s.name, (after.cpu - before.cpu).Seconds())
			r.add(label, "Peak resident MiB", s.name, after.peakMiB)
			r.add(label, "Another buffer's longest refill: ms", s.name, percentile(times, 100))
			r.add(label, "Machines bought for the pods", s.name, float64(bought-1))
			if bought <= 1 {
				return errors.New("nothing was bought for the waiting pods")
			}
			return nil
		})
	}
	return nil
}

// jobPod is a pod that the scheduler has refused.
func jobPod(i int, indexed bool) *corev1.Pod {
	const job = "train"
	now := metav1.Now()
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: probeSpace, Name: fmt.Sprint(job, "-", i), UID: uid("jobpod", i), CreationTimestamp: now,
			Labels:          map[string]string{"app": job, "batch.kubernetes.io/job-name": job},
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "batch/v1", Kind: "Job", Name: job, UID: uid("job", 0), Controller: new(true)}},
		},
		Spec: podSpec(emptyPool, "cpu=3,memory=1Gi"),
		Status: corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{
			{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, LastTransitionTime: now},
		}},
	}
	pod.Spec.SchedulerName, pod.Spec.Affinity = corev1.DefaultSchedulerName, apartFrom(selecting(job, corev1.LabelHostname))
	if indexed {
		pod.Labels["batch.kubernetes.io/job-completion-index"] = fmt.Sprint(i)
	}
	return pod
}

// largeTemplate has one tenant make many empty buffers of a PodTemplate with 1 MB of env.
func largeTemplate(ctx context.Context, w *world, r *report) error {
	const name = "large"
	tenant, pod := namespace(namespaces-1), podSpec(busyPool(0), "cpu=1")
	for i := range 100 {
		pod.Containers[0].Env = append(pod.Containers[0].Env, corev1.EnvVar{Name: fmt.Sprint("SETTING_", i), Value: strings.Repeat("x", 10_000)})
	}
	label := title(fmt.Sprintf("%d buffers of 0 replicas, of a PodTemplate with 1 MB of env", templateBuffers))
	w.measureEach(ctx, r, headrooms(), "with "+label.String(), w.ordinaryBuffers(), func(ctx context.Context, s *session) error {
		before, err := readUsage(s.process)
		if err != nil {
			return err
		}
		saveProfiles := s.profile(ctx, "template", inputProfileTime)
		if err := errors.Join(w.addTemplate(ctx, tenant, name, pod), each(ctx, templateBuffers, func(ctx context.Context, i int) error {
			return w.addBuffer(ctx, tenant, fmt.Sprint(name, "-", i), name, 0)
		}), s.settle(ctx), w.awaitBuffers(ctx, tenant, func(b *crds.CapacityBuffer) bool {
			return meta.IsStatusConditionTrue(b.Status.Conditions, crds.ConditionReadyForProvisioning)
		}, "is not served")); err != nil {
			return err
		}
		after, usageErr := readUsage(s.process)
		stored, err := w.storedBytes(ctx, tenant, name)
		if err := errors.Join(err, usageErr, saveProfiles()); err != nil {
			return err
		}
		r.add(label, "Resident MiB before", s.name, before.rssMiB)
		r.add(label, "Peak resident MiB", s.name, after.peakMiB)
		r.add(label, "Stored in managed PodTemplates and statuses: kB", s.name, float64(stored)/1000)
		return nil
	})
	return nil
}

// storedBytes adds up the namespace's statuses and its PodTemplates but the tenant's own, each encoded as it is in etcd.
func (w *world) storedBytes(ctx context.Context, namespace, own string) (total int, err error) {
	templates, err := w.kube.CoreV1().PodTemplates(namespace).List(ctx, metav1.ListOptions{FieldSelector: "metadata.name!=" + own})
	if err != nil {
		return 0, err
	}
	buffers, err := w.Buffers(namespace).List(ctx, everyObject)
	if err != nil {
		return 0, err
	}
	for _, buffer := range buffers.Items {
		status, err := json.Marshal(buffer.Status)
		if err != nil {
			return 0, err
		}
		total += len(status)
	}
	return total + templates.Size(), nil
}
