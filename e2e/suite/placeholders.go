package suite

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
)

// Placeholders returns the buffer's placeholder pods, by name.
func (b *Buffer) Placeholders() []corev1.Pod {
	b.f.T.Helper()
	list, err := b.f.Kube.CoreV1().Pods(lab.OperatorNamespace).List(b.f.T.Context(),
		metav1.ListOptions{LabelSelector: crds.LabelBuffer + "=" + string(b.Created.UID)})
	b.f.Check(err)
	return list.Items
}

// AwaitPlaceholders waits until the buffer has exactly that many bound and unbound placeholders, and returns them.
func (b *Buffer) AwaitPlaceholders(bound, unbound int) (pods []corev1.Pod) {
	b.f.T.Helper()
	b.f.Eventually(func(context.Context) error {
		pods = b.Placeholders()
		gotBound := len(slices.DeleteFunc(slices.Clone(pods), func(pod corev1.Pod) bool { return pod.Spec.NodeName == "" }))
		if gotBound != bound || len(pods)-gotBound != unbound {
			return fmt.Errorf("buffer %s has %d bound and %d unbound placeholders, want %d and %d", b.Created.Name, gotBound, len(pods)-gotBound, bound, unbound)
		}
		return nil
	})
	return pods
}
