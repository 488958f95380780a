package suite

import (
	"strings"
	"testing"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
	"github.com/headroom-operator/headroom/e2e/repo"
)

// confineToDocumentedRole leaves the operator no right on the management cluster but the manual's Role.
func confineToDocumentedRole(f *Fixture) {
	f.T.Helper()
	manual, err := repo.Read("docs/cluster-api.md")
	f.Check(err)
	_, example, _ := strings.Cut(manual, "```yaml\napiVersion: rbac")
	example, _, _ = strings.Cut(example, "```")
	role, err := lab.ParseManifests([]byte("apiVersion: rbac" + strings.ReplaceAll(example, "namespace: prod", "namespace: "+lab.MachineNamespace)))
	f.Check(err)
	f.Check(f.Management.Apply(f.T.Context(), role...))

	bindings := f.Management.Kube.RbacV1().ClusterRoleBindings()
	all, err := bindings.List(f.T.Context(), metav1.ListOptions{})
	f.Check(err)
	for _, binding := range all.Items {
		if strings.HasPrefix(binding.Name, "headroom") {
			f.Check(bindings.Delete(f.T.Context(), binding.Name, metav1.DeleteOptions{}))
		}
	}
	f.Check(f.Management.AwaitRight(f.T.Context(), authorizationv1.ResourceAttributes{Group: "cluster.x-k8s.io", Resource: "machines", Verb: "list"}, false))
}

func TestASeparateManagementClusterWithAnotherClustersGroups(t *testing.T) {
	options := lab.Full()
	options.SeparateManagement, options.Controllers = true, false
	f, began := OwnLab(t, options), time.Now()
	f.Check(f.AddCluster(t.Context(), lab.MachineNamespace, "other", f.Management))
	foreign := f.Group(lab.GroupSpec{ClusterName: "other", Max: 10, Machine: Machine(fourCPUs), Annotations: firstChoice()})
	ours := f.Group(lab.GroupSpec{Max: 10, Machine: Machine(fourCPUs)})
	flags := []string{"--cloud-config", f.Management.OperatorKubeconfig, "--clusterapi-cloud-config-authoritative", "--scale-down-delay=0s"}

	// Without the flag, only a Machine that is one of our Nodes tells the clusters apart.
	f.StartOperator(flags...)
	buffer := f.BufferOf("web", 8, f.Shape("cpu=1"))
	f.WantMentions(buffer.AwaitUnavailable(crds.ReasonProviderUnavailable).Message, "lab-machines/other", "--node-group-auto-discovery")
	f.Check(ours.Scale(t.Context(), 1))
	buffer.AwaitAvailable()
	ours.WantSizes(0, 1, 2)
	f.Check(f.Operator.Stop())
	buffer.Delete()
	f.Check(ours.Scale(t.Context(), 0))

	confineToDocumentedRole(f)
	f.StartOperator(append(flags, "--node-group-auto-discovery=clusterapi:namespace="+lab.MachineNamespace+",clusterName="+lab.ClusterName)...)
	ours.AwaitAtRest(0, 0)
	buyAndGiveBack(f.Apart(), lab.GroupSpec{AdvertisedIn: lab.InTemplateStatus})
	f.Buffer("again", OfTemplate("web"), Replicas(4)).AwaitAvailable()

	foreign.WantSizes(0)
	requests, err := f.Management.OperatorRequests(began)
	f.Check(err)
	for _, request := range requests {
		if request.IsWrite() && request.Object.Name == foreign.Spec.Name {
			t.Errorf("the operator wrote to another cluster's group: %s", request.URI)
		}
	}
}
