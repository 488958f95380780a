package suite

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// AwaitEvent waits for an event about an object of the workload cluster, and returns it.
func (f *Fixture) AwaitEvent(object metav1.Object, reason string) (event corev1.Event) {
	f.T.Helper()
	f.Eventually(func(ctx context.Context) error {
		events, err := f.Kube.CoreV1().Events(object.GetNamespace()).List(ctx, metav1.ListOptions{
			FieldSelector: "involvedObject.uid=" + string(object.GetUID()),
		})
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

// WantMentions checks that a message has each of some words in it.
func (f *Fixture) WantMentions(message string, words ...string) {
	f.T.Helper()
	for _, word := range words {
		if !strings.Contains(message, word) {
			f.T.Errorf("%q does not mention %q", message, word)
		}
	}
}
