package suite

import (
	"context"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/e2e/lab"
)

// outwaitAutoscaler has Cluster Autoscaler remove an idle node that is no business of Headroom's.
func outwaitAutoscaler(f *Fixture) {
	f.T.Helper()
	f.Apart().Group(lab.GroupSpec{Replicas: 1, Max: 1, Machine: Machine(fourCPUs)}).AwaitSize(0)
}

func TestBesideClusterAutoscalerSpareNodesStayAndReleasedOnesGo(t *testing.T) {
	NeedsAutoscaler(t)
	f := Exclusive(t)
	f.StartOperator()
	group := f.Group(lab.GroupSpec{Replicas: 1, Max: 10, Machine: Machine(fourCPUs)})
	// Cluster Autoscaler would drain so lightly used a node into any spare one.
	f.Deployment("app", 1, f.Shape("cpu=1"))
	var pod *corev1.Pod
	f.Eventually(func(ctx context.Context) error {
		pods, err := f.Kube.CoreV1().Pods(f.Namespace).List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Running"})
		if err != nil || len(pods.Items) != 1 {
			return fmt.Errorf("the deployment's pod is not running (%w)", err)
		}
		pod = &pods.Items[0]
		return nil
	})
	f.StartAutoscaler("--scale-down-unneeded-time=4s")

	buffer := f.BufferOf("web", 2, f.Shape("cpu=4"))
	buffer.AwaitAvailable()
	group.AwaitProtected(3)
	for range 2 {
		outwaitAutoscaler(f)
	}
	group.WantSizes(1, 3)
	f.WantUndisturbed(pod)

	// Either of the two may be the one to remove a released node.
	buffer.Update(Replicas(1))
	group.AwaitAtRest(2, 1)
	outwaitAutoscaler(f)
	buffer.AwaitAvailable()
	f.WantUndisturbed(pod)

	buffer.Delete()
	group.AwaitAtRest(1, 0)
	group.AwaitProtected(0)
	outwaitAutoscaler(f)
	group.WantSizes(1, 3, 2, 1)
}
