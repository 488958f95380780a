package doctor

import (
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/operator/internal/installation"
	"github.com/headroom-operator/headroom/pipeline"
	"github.com/headroom-operator/headroom/providers"
)

func (e *Exam) uses(provider string) bool { return slices.Contains(e.Strategies.InUse(), provider) }

// needed returns the rights without which the operator, with its settings, fails.
func (e *Exam) needed() (rights []installation.Right) {
	need := func(verbs, group, resources, namespace string) {
		rights = append(rights, installation.Right{Verbs: verbs, Group: group, Resources: resources, Namespace: namespace})
	}
	const read = "list watch"
	need(read, crds.Group, crds.Resource, "")
	need("update", crds.Group, crds.Resource+"/status", "")
	need(read+" create update delete", "", "podtemplates", "")
	need(read, "", "nodes pods limitranges namespaces persistentvolumeclaims persistentvolumes replicationcontrollers resourcequotas", "")
	need(read, "apps", "daemonsets deployments replicasets statefulsets", "")
	need(read, "batch", "jobs", "")
	need(read, "node.k8s.io", "runtimeclasses", "")
	need(read, "scheduling.k8s.io", "priorityclasses", "")
	need(read, "storage.k8s.io", "storageclasses", "")
	need("create patch", "", "events", "")
	if e.Operator == nil || e.Operator.Options.LeaderElect {
		need("get create update", "coordination.k8s.io", "leases", e.Namespace)
	}
	if e.Behaviour.AdmissionDryRun {
		need("create", "", "pods", "")
	}
	if e.uses("placeholder") {
		need("create delete", "", "pods", e.Namespace)
	}
	if e.uses("clusterapi") {
		need("get patch", "", "nodes", "")
	}
	if e.uses("clusterapi") && !e.Elsewhere {
		for _, namespace := range e.ClusterAPI.Namespaces() {
			rights = append(rights, machineRights(e.ClusterAPI.Group, namespace)...)
		}
	}
	return rights
}

// machineRights are needed on whichever cluster has the Machines.
func machineRights(group, namespace string) []installation.Right {
	return []installation.Right{
		{Verbs: "list watch get patch", Group: group, Resources: "machinedeployments machinesets machines", Namespace: namespace},
		{Verbs: "list watch", Group: group, Resources: "clusters", Namespace: namespace},
	}
}

// optionalRight is one without which the operator works, but with some loss.
type optionalRight struct {
	right installation.Right
	loss  string
}

// bufferRights are those that only some buffers need.
var bufferRights = []optionalRight{
	{installation.Right{Verbs: "list watch", Group: "storage.k8s.io", Resources: "csidrivers csinodes csistoragecapacities volumeattachments"}, "buffers with CSI volumes can be Unknown"},
	{installation.Right{Verbs: "list watch", Group: "resource.k8s.io", Resources: "deviceclasses devicetaintrules resourceclaims resourceclaimtemplates resourceslices"}, "buffers with device claims can be Unknown"},
}

func (e *Exam) checkRights(ctx context.Context) {
	const check = "rights"
	account, before := e.account(), len(e.findings)
	name := "the service account " + account.String()
	if _, err := e.Workload.Kube.CoreV1().ServiceAccounts(account.Namespace).Get(ctx, account.Name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
		e.found(Failure, check, name+" does not exist", "install Headroom, or name its namespace with --operator-namespace")
		return
	}
	missing, err := installation.Missing(ctx, e.Workload.Kube, account, e.needed())
	if err != nil {
		e.unchecked(check, err)
		return
	}
	for _, right := range missing {
		e.found(Failure, check, name+" may not "+right, "grant that, as Headroom's install does")
	}
	switch err := e.checkOptionalRights(ctx, check, name, bufferRights); {
	case err != nil:
		e.unchecked(check, err)
	case len(e.findings) > before:
	case e.Elsewhere:
		e.found(OK, check, name+" has all that it needs in this cluster", "")
	default:
		e.found(OK, check, name+" has all that it needs", "")
	}
}

// checkOptionalRights warns of each that the operator's account lacks. who is its name in the finding.
func (e *Exam) checkOptionalRights(ctx context.Context, check, who string, rights []optionalRight) error {
	for _, optional := range rights {
		missing, err := installation.Missing(ctx, e.Workload.Kube, e.account(), []installation.Right{optional.right})
		if err != nil {
			return err
		}
		for _, right := range missing {
			e.found(Warning, check, who+" may not "+right+", so "+optional.loss, "grant that, as Headroom's install does")
		}
	}
	return nil
}

// checkConsolidation looks for the rights that are needed once a node group has opted in to drains.
func (e *Exam) checkConsolidation(ctx context.Context, report *pipeline.Report) {
	const check = "consolidation"
	i := slices.IndexFunc(report.NodeGroups, func(g providers.NodeGroup) bool { return g.Consolidates })
	if i < 0 {
		return
	}
	rights := []installation.Right{{Verbs: "list watch", Group: "policy", Resources: "poddisruptionbudgets"}}
	if !e.Behaviour.DryRun {
		rights = append(rights, installation.Right{Verbs: "create", Resources: "pods/eviction"})
	}
	switch missing, err := installation.Missing(ctx, e.Workload.Kube, e.account(), rights); {
	case err != nil:
		e.unchecked(check, err)
	case len(missing) > 0:
		e.found(Warning, check, report.NodeGroups[i].ID+" has "+crds.AnnotationConsolidate+", but Headroom may not "+strings.Join(missing, " or ")+", so it drains nothing",
			"set evictions in the chart, or apply operator/deploy and operator/deploy/evictions")
	default:
		e.found(OK, check, "Headroom has the rights that it needs for that", "")
	}
}
