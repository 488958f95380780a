package suite

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-operator/headroom/e2e/lab"
)

// Shape returns a pod that runs only in the test's pool, with one container
// whose requests are such as "cpu=1,memory=1Gi".
func (f *Fixture) Shape(requests string, edits ...func(*corev1.PodTemplateSpec)) corev1.PodTemplateSpec {
	resources := corev1.ResourceRequirements{Requests: lab.Resources(requests)}
	// The API server wants an extended resource's limit to equal its request.
	if gpus, ok := resources.Requests[lab.GPU]; ok {
		resources.Limits = corev1.ResourceList{lab.GPU: gpus}
	}
	shape := corev1.PodTemplateSpec{Spec: corev1.PodSpec{
		NodeSelector: map[string]string{PoolKey: f.Pool},
		Tolerations:  []corev1.Toleration{{Key: PoolKey, Value: f.Pool, Effect: corev1.TaintEffectNoSchedule}},
		Containers:   []corev1.Container{{Name: "app", Image: "app", Resources: resources}},
	}}
	for _, edit := range edits {
		edit(&shape)
	}
	return shape
}

// Template creates a PodTemplate.
func (f *Fixture) Template(name string, shape corev1.PodTemplateSpec) *corev1.PodTemplate {
	f.T.Helper()
	template := &corev1.PodTemplate{ObjectMeta: metav1.ObjectMeta{Name: name}, Template: shape}
	template, err := f.Kube.CoreV1().PodTemplates(f.Namespace).Create(f.T.Context(), template, metav1.CreateOptions{})
	f.Check(err)
	return template
}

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
