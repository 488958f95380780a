package suite

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
	"github.com/headroom-operator/headroom/e2e/lab/proxy"
	"github.com/headroom-operator/headroom/e2e/lab/sim"
)

// plannedBuffer returns the manifests of a buffer of one-CPU chunks in the test's pool.
func (f *Fixture) plannedBuffer(name string, replicas int) string {
	return fmt.Sprintf(`apiVersion: autoscaling.x-k8s.io/v1beta1
kind: CapacityBuffer
metadata: {name: %[1]s}
spec: {podTemplateRef: {name: %[1]s}, replicas: %[2]d}
---
apiVersion: v1
kind: PodTemplate
metadata: {name: %[1]s}
template: %[3]s
`, name, replicas, f.plannedPod())
}

func (f *Fixture) plannedPod() string { return inlineJSON(f, f.Shape("cpu=1", ofApp("planned"))) }

func TestCLIPlanWritesNothingAndForetellsTheOperator(t *testing.T) {
	f := Shared(t)
	group := f.Group(lab.GroupSpec{Max: 10, Machine: Machine(fourCPUs), Annotations: priced("0.5")})
	cli := f.CLI()
	writes := cli.Proxied().Refuse(func(r proxy.Request) bool { return r.Method != http.MethodGet })
	cli.Stdin = f.plannedBuffer("web", 10) + "---\n{apiVersion: v1, kind: Service, metadata: {name: web}}"
	t.Log(cli.OK("plan", "-f", "-", "-n", f.Namespace).Has(`web +░{10} +0/10 `, `Would buy 3 machines, for 1\.50 an hour`, group.Spec.Name+` +3 +0 +3 +1\.50`, "Skipped Service/web").Out)
	group.WantSizes(0)
	if list, err := f.Buffers().List(t.Context(), metav1.ListOptions{}); err != nil || len(list.Items) > 0 {
		t.Fatalf("after a plan there are buffers: %v, %v", list, err)
	}

	f.Apply(f.plannedBuffer("web", 10))
	f.Existing("web").AwaitAvailable()
	group.WantSizes(0, 3)
	cli.OK("plan", "-f", "-", "-n", f.Namespace).Has("10/10", "Would buy nothing")

	cli.Stdin = f.plannedBuffer("web", 13)
	cli.OK("plan", "-f", "-", "-n", f.Namespace).Has("12/13", "Would buy 1 machine,")
	cli.Stdin += "---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {requests.cpu: 5}}}"
	cli.OK("plan", "-f", "-", "-n", f.Namespace).Has("5/5 +LimitedByQuotas", "Would buy nothing")

	// Eight pods take the buffer's room, and 18 CPUs need five machines.
	cli.Stdin = fmt.Sprintf(`{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "shop"},
		"spec": {"replicas": 8, "selector": {"matchLabels": {"app": "planned"}}, "template": %s}}`, f.plannedPod())
	cli.OK("plan", "-f", "-", "-n", f.Namespace).Has("add 8 pods", "web .* 4/10 ", "Would buy 2 machines")
	cli.OK("status", "-n", f.Namespace)
	cli.OK("explain", "web", "-n", f.Namespace)
	if writes.Hit() {
		t.Error("a command that only looks sent a write")
	}
}

// scheduledBuffer is a plannedBuffer that keeps 28 chunks on the weekday mornings of a term in 2099, from Tuesday 3 March.
func (f *Fixture) scheduledBuffer(name string) string {
	const window = `{cron: 0 9 * * 1-5, duration: 3h, timeZone: Europe/Berlin, lead: 15m, firstDate: 2099-03-02, lastDate: 2099-04-30, except: Mar 2, replicas: 28}`
	return strings.Replace(f.plannedBuffer(name, 0), "}", fmt.Sprintf(", annotations: {%s: %q}}", crds.AnnotationSchedule, window), 1)
}

func TestCLIPlanLooksAhead(t *testing.T) {
	f := Shared(t)
	group := f.Group(lab.GroupSpec{Max: 10, Machine: Machine(fourCPUs), Annotations: priced("0.5")})
	cli := f.CLI()
	plan := func(args ...string) Printout {
		t.Helper()
		return cli.OK(append([]string{"plan", "-f", "-", "-n", f.Namespace}, args...)...)
	}
	seven := group.Spec.Name + ` +7 +0 +7 `
	cli.Stdin = f.scheduledBuffer("class")
	t.Log(plan().Has("class .* 0/0 ", "opens at 2099-03-03T07:45:00Z, until 2099-03-03T11:00:00Z", "peak is 28 chunks", `Would buy 7 machines, for 3\.50`).Out)
	plan("--at", "2099-03-30 08:45 Europe/Berlin").Has("^At 2099-03-30T06:45:00Z", " 0/28 ", seven).Lacks("next window")
	plan("--at", "2099-03-02T09:00:00Z").Has("class .* 0/0 ").Lacks(group.Spec.Name)
	cli.Fails("plan", "--at", "monday").Has("--at: .* give a time")
	mistaken := f.CLI()
	mistaken.Stdin = strings.Replace(cli.Stdin, "3h", "3 hours", 1)
	mistaken.Fails("plan", "-f", "-", "-n", f.Namespace).Has("/class is invalid: annotation headroom.sh/schedule")
	var printed struct {
		Peaks []struct {
			At        string
			Windows   []struct{ Peak int }
			Purchases []struct{ Machines int }
		}
	}
	if plan("-o", "json").Decode(&printed); fmt.Sprint(printed) != "{[{2099-03-03T07:45:00Z [{28}] [{7}]}]}" {
		t.Errorf("the JSON has %+v", printed)
	}

	// The operator makes a buffer that is near its quota wait before it buys, and a plan must see past that.
	cli.Stdin += "---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {requests.cpu: 20}}}"
	plan().Has(" 0/20 ", "Would buy 5 machines")

	cli.Stdin = f.scheduledBuffer("class")
	f.Apply(cli.Stdin)
	f.Existing("class").AwaitSaying(crds.ConditionReadyForProvisioning, "2099-03-03T07:45:00Z, to 28")
	plan("--at", "2099-03-03T09:00:00Z").Has(seven, "even without these manifests")
	cli.OK("plan", "--at", "2099-03-03T09:00:00Z").Has(seven)
	group.WantSizes(0)
}

func TestCLIPlanTakesNodeGroups(t *testing.T) {
	f := Shared(t)
	group := f.Group(lab.GroupSpec{Max: 1, Machine: Machine(fourCPUs), AdvertisedIn: lab.InTemplateStatus})
	f.Apply(f.plannedBuffer("web", 10))
	f.Existing("web").AwaitChunks(4, 10)
	cli := f.CLI()
	writes := cli.Proxied().Refuse(func(r proxy.Request) bool { return r.Method != http.MethodGet })
	kinds := "machinedeployments.cluster.x-k8s.io," + sim.Resource(sim.MachineTemplateKind).GroupResource().String()
	exported := f.KubectlHere("get", kinds, group.Spec.Name, "--namespace", group.Spec.Namespace, "-o", "yaml", "--show-managed-fields")
	raised := strings.Replace(exported, `max-size: "1"`, `max-size: "5"`, 1)

	// A copy under a new name, as a chart for an older API would have it. Only the template in the file says how large its machines are.
	cli.Stdin = "---\n# Source: off.yaml\n---\n" + strings.NewReplacer(group.Spec.Name, group.Spec.Name+"-new", "namespace: "+group.Spec.Namespace, "namespace:",
		"cluster.x-k8s.io/v1beta2", "cluster.x-k8s.io/v1beta1", "replicas: 1\n", "replicas: 0\n", crds.AnnotationObservedNode, "example.com/unused").Replace(raised)
	t.Log(cli.OK("plan", "-f", "-", "-n", f.Namespace).Has(group.Spec.Name+`-new +2 +0 +2 `, "taken to be in "+group.Spec.Namespace).Lacks("Skipped").Out)

	cli.Stdin = raised
	cli.OK("plan", "-f", "-", "-n", f.Namespace).Has("web .* 4/10 +WaitingForNodes", group.Spec.Name+` +2 +1 +3 `).Lacks("Skipped")
	if writes.Hit() {
		t.Error("a plan sent a write")
	}
	group.SetAnnotation("cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size", "5")
	f.Existing("web").AwaitAvailable()
	group.WantSizes(0, 1, 3)
}
