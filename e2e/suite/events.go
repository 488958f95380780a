package suite

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/e2e/lab"
)

// AwaitEvent waits for an event about the buffer, and returns it.
func (b *Buffer) AwaitEvent(reason string) corev1.Event {
	b.f.T.Helper()
	return b.f.awaitEvent(b.f.Cluster, b.Created, reason)
}

// AwaitEvent waits for an event about the group, which is on the management cluster, and returns it.
func (g *Group) AwaitEvent(reason string) corev1.Event {
	g.f.T.Helper()
	return g.f.awaitEvent(g.f.Management, g.Object(), reason)
}

func (f *Fixture) awaitEvent(cluster *lab.Cluster, object metav1.Object, reason string) (event corev1.Event) {
	f.T.Helper()
	about := metav1.ListOptions{FieldSelector: "involvedObject.uid=" + string(object.GetUID())}
	f.Eventually(func(ctx context.Context) error {
		events, err := cluster.Kube.CoreV1().Events(object.GetNamespace()).List(ctx, about)
		if err != nil {
			return err
		}
		var seen []string
		for _, event = range events.Items {
			if event.Reason == reason {
				return nil
			}
			seen = append(seen, event.Reason)
		}
		return fmt.Errorf("%s has events %v, want %s", object.GetName(), seen, reason)
	})
	return event
}
