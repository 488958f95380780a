package suite

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
)

func TestHealthAndMetricsAreServed(t *testing.T) {
	f := Shared(t)
	f.Node(Machine(fourCPUs))
	f.BufferOf("web", 2, f.Shape("cpu=1")).AwaitAvailable()

	f.WantMentions(fetch(f, f.Operator.URL+"/healthz"), "ok")
	f.WantMentions(fetch(f, f.Operator.URL+"/readyz"), "ok")
	f.WantMentions(fetch(f, f.Operator.URL+"/metrics"), "# TYPE headroom_", f.Namespace)
}

func TestARestartDoesNotBuyMachinesThatAreOnTheWay(t *testing.T) {
	f := Exclusive(t)
	operator := f.StartOperator()
	group := f.Group(lab.GroupSpec{Max: 10, Machine: HeldMachine(fourCPUs)})
	buffer := f.BufferOf("web", 6, f.Shape("cpu=1"))
	group.AwaitSize(2)

	f.Check(operator.Restart(t.Context()))
	// Status for a new generation can only come from the new process.
	buffer.Update(Replicas(7))
	buffer.AwaitUnavailable(crds.ReasonWaitingForNodes)
	group.Boot(2)
	buffer.AwaitAvailable()
	group.WantSizes(0, 2)
}

func TestOnlyTheLeaderActs(t *testing.T) {
	f := Exclusive(t)
	leases := f.Kube.CoordinationV1().Leases(lab.OperatorNamespace)
	f.Check(leases.DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	holder := func() string {
		list, err := leases.List(t.Context(), metav1.ListOptions{})
		f.Check(err)
		if len(list.Items) != 1 {
			t.Fatalf("there are %d leases, want one", len(list.Items))
		}
		return ptr.Deref(list.Items[0].Spec.HolderIdentity, "")
	}
	elected := lab.OperatorOptions{Args: []string{"--leader-elect=true"}}

	leader := f.StartOperatorWith(elected)
	group := f.Group(lab.GroupSpec{Max: 10, Machine: Machine(fourCPUs)})
	buffer := f.BufferOf("web", 4, f.Shape("cpu=1"))
	buffer.AwaitAvailable()
	first := holder()
	// A standby has to be ready too, or a rolling update would never finish.
	standby := f.StartOperatorWith(elected)

	// A killed leader's lease stands for many seconds, far longer than a
	// standby that ignored it would take to buy.
	leader.Kill()
	buffer.Update(Replicas(8))
	group.AwaitSize(2)
	if holder() == first {
		t.Error("the standby bought a machine while the lease was another's")
	}
	buffer.AwaitAvailable()
	group.WantSizes(0, 1, 2)

	f.Check(standby.Stop())
	if holder() != "" {
		t.Error("the leader kept its lease when it shut down")
	}
}
