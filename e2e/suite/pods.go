package suite

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Deployment creates a Deployment whose pods have the label app=name.
func (f *Fixture) Deployment(name string, replicas int32, shape corev1.PodTemplateSpec) *appsv1.Deployment {
	f.T.Helper()
	selector := labels.Set{"app": name}
	shape.Labels = labels.Merge(shape.Labels, selector)
	deployment, err := f.Kube.AppsV1().Deployments(f.Namespace).Create(f.T.Context(), &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       appsv1.DeploymentSpec{Replicas: &replicas, Selector: metav1.SetAsLabelSelector(selector), Template: shape},
	}, metav1.CreateOptions{})
	f.Check(err)
	return deployment
}

// DaemonSet creates a DaemonSet whose pods have the label app=name.
func (f *Fixture) DaemonSet(name string, shape corev1.PodTemplateSpec) {
	f.T.Helper()
	ofApp(name)(&shape)
	f.Apply(fmt.Sprintf("{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: %[1]s}, spec: {selector: {matchLabels: {app: %[1]s}}, template: %[2]s}}", name, inlineJSON(f, shape)))
}

// Pods creates bare pods, and does not wait for the scheduler.
func (f *Fixture) Pods(count int, shape corev1.PodTemplateSpec) []*corev1.Pod {
	f.T.Helper()
	pod := &corev1.Pod{ObjectMeta: shape.ObjectMeta, Spec: shape.Spec}
	pod.GenerateName = "pod-"
	pods := make([]*corev1.Pod, count)
	for i := range pods {
		var err error
		pods[i], err = f.Kube.CoreV1().Pods(f.Namespace).Create(f.T.Context(), pod, metav1.CreateOptions{})
		f.Check(err)
	}
	return pods
}

// AwaitRunning waits until the pods run, and refreshes them, so that
// Spec.NodeName says where.
func (f *Fixture) AwaitRunning(pods ...*corev1.Pod) {
	f.T.Helper()
	f.awaitPods(pods, "running", func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning })
}

// AwaitUnschedulable waits until the scheduler has found no node for the pods.
func (f *Fixture) AwaitUnschedulable(pods ...*corev1.Pod) {
	f.T.Helper()
	f.awaitPods(pods, "unschedulable", func(pod *corev1.Pod) bool {
		for _, condition := range pod.Status.Conditions {
			if condition.Type == corev1.PodScheduled {
				return condition.Reason == corev1.PodReasonUnschedulable
			}
		}
		return false
	})
}

func (f *Fixture) awaitPods(pods []*corev1.Pod, state string, reached func(*corev1.Pod) bool) {
	f.T.Helper()
	for _, pod := range pods {
		f.Eventually(func(ctx context.Context) error {
			current, err := f.Kube.CoreV1().Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
			if err != nil {
				return err
			}
			if *pod = *current; !reached(pod) {
				return fmt.Errorf("pod %s is not %s: phase %s, conditions %v", pod.Name, state, pod.Status.Phase, pod.Status.Conditions)
			}
			return nil
		})
	}
}

// PodOn binds a pod to a node, past the scheduler and any taint.
func (f *Fixture) PodOn(node, requests string) *corev1.Pod {
	f.T.Helper()
	pod := f.Pods(1, f.Shape(requests, func(shape *corev1.PodTemplateSpec) { shape.Spec.NodeName = node }))[0]
	f.AwaitRunning(pod)
	return pod
}

// WantUndisturbed checks that pods have not been evicted.
func (f *Fixture) WantUndisturbed(pods ...*corev1.Pod) {
	f.T.Helper()
	for _, pod := range pods {
		live, err := f.Kube.CoreV1().Pods(pod.Namespace).Get(f.T.Context(), pod.Name, metav1.GetOptions{})
		if err != nil || live.DeletionTimestamp != nil {
			f.T.Fatalf("pod %s was evicted (%v)", pod.Name, err)
		}
	}
}

// finishPods makes running pods succeed.
func finishPods(f *Fixture, pods ...*corev1.Pod) {
	f.T.Helper()
	f.AwaitRunning(pods...)
	for _, pod := range pods {
		pod.Status.Phase = corev1.PodSucceeded
		_, err := f.Kube.CoreV1().Pods(f.Namespace).UpdateStatus(f.T.Context(), pod, metav1.UpdateOptions{})
		f.Check(err)
	}
}

func dryRunPod(ctx context.Context, f *Fixture, shape corev1.PodTemplateSpec) (*corev1.Pod, error) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "probe"}, Spec: shape.Spec}
	return f.Kube.CoreV1().Pods(f.Namespace).Create(ctx, pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
}

// AwaitPods waits until exactly that many of the namespace's pods match a field selector, and returns them.
func (f *Fixture) AwaitPods(count int, fields string) (pods []corev1.Pod) {
	f.T.Helper()
	f.Eventually(func(ctx context.Context) error {
		list, err := f.Kube.CoreV1().Pods(f.Namespace).List(ctx, metav1.ListOptions{FieldSelector: fields})
		if err != nil {
			return err
		}
		if pods = list.Items; len(pods) != count {
			return fmt.Errorf("%d pods match %q, want %d", len(pods), fields, count)
		}
		return nil
	})
	return pods
}
