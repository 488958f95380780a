package suite

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
	"github.com/headroom-operator/headroom/e2e/lab/proxy"
)

// installEarlyCRD swaps the CRD for one like the first that Cluster Autoscaler shipped:
// only v1alpha1, one strategy, and neither scale nor readyReplicas.
func (f *Fixture) installEarlyCRD(scope string) {
	f.T.Helper()
	f.Eventually(func(ctx context.Context) error {
		if err := f.Dynamic.Resource(crds.Definitions).Delete(ctx, crds.DefinitionName, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
			return fmt.Errorf("the CRD is still there: %w", err)
		}
		if _, err := crds.ServedVersion(ctx, f.Kube.Discovery()); !errors.Is(err, crds.ErrNotInstalled) {
			return fmt.Errorf("buffers are still served: %w", err)
		}
		return nil
	})
	crd := crds.Definition()
	versions, _, err := unstructured.NestedSlice(crd.Object, "spec", "versions")
	f.Check(err)
	early := versions[0].(map[string]any)
	early["storage"], early["deprecated"] = true, false
	field := func(part, name string, more ...string) []string {
		return append([]string{"schema", "openAPIV3Schema", "properties", part, "properties", name}, more...)
	}
	unstructured.RemoveNestedField(early, "subresources", "scale")
	unstructured.RemoveNestedField(early, field("status", "readyReplicas")...)
	unstructured.RemoveNestedField(early, field("status", "selector")...)
	f.Check(errors.Join(
		unstructured.SetNestedStringSlice(early, []string{crds.StrategyActiveCapacity}, field("spec", "provisioningStrategy", "enum")...),
		unstructured.SetNestedSlice(crd.Object, []any{early}, "spec", "versions"),
		unstructured.SetNestedField(crd.Object, scope, "spec", "scope"),
	))
	f.Check(f.Lab.Apply(f.T.Context(), crd))
}

func (f *Fixture) createEarlyBuffer(namespace, name, spec string) error {
	objects, err := lab.ParseManifests(fmt.Appendf(nil, "apiVersion: %s/v1alpha1\nkind: CapacityBuffer\n"+
		"metadata: {name: %s, labels: {team: a}, annotations: {note: kept}}\nspec: %s", crds.Group, name, spec))
	f.Check(err)
	_, err = f.Dynamic.Resource(schema.GroupVersionResource{Group: crds.Group, Version: "v1alpha1", Resource: crds.Resource}).
		Namespace(namespace).Create(f.T.Context(), objects[0], metav1.CreateOptions{})
	return err
}

// killAt runs a command until it sends a request, and kills it before the server sees that.
func (c *CLI) killAt(p *proxy.Proxy, method, path, body string, args ...string) {
	c.f.T.Helper()
	rule := p.Hold(func(r proxy.Request) bool {
		return r.Method == method && strings.HasSuffix(r.Path, path) && strings.Contains(r.Body, body)
	})
	ctx, kill := context.WithCancel(c.f.T.Context())
	defer kill()
	cmd := c.Command(ctx, args...)
	cmd.Stderr = c.f.T.Output()
	c.f.Check(cmd.Start())
	awaitStopped(c.f, rule)
	kill()
	_ = cmd.Wait() // It was killed.
	p.Forget(rule)
}

func (f *Fixture) wantMigrated(want ...string) {
	f.T.Helper()
	list, err := f.Lab.Buffers("").List(f.T.Context(), metav1.ListOptions{})
	f.Check(err)
	var got []string
	for _, b := range list.Items {
		got = append(got, fmt.Sprintf("%s/%s %d %s %s", b.Namespace, b.Name, *b.Spec.Replicas, b.Labels["team"], b.Annotations["note"]))
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		f.T.Fatalf("the buffers are %q, want %q", got, want)
	}
	crd, err := f.Dynamic.Resource(crds.Definitions).Get(f.T.Context(), crds.DefinitionName, metav1.GetOptions{})
	f.Check(err)
	if installed, err := crds.Inspect(crd); err != nil || !installed.Current() || crd.GetAnnotations()[crds.AnnotationRestoring] != "" {
		f.T.Fatalf("the CRD is %+v with %v: %v", installed, crd.GetAnnotations(), err)
	}
}

func TestCLIMigratesAClusterScopedCRDThroughInterruptions(t *testing.T) {
	f := OwnLab(t, lab.Options{})
	f.installEarlyCRD("Cluster")
	other := f.Neighbour()
	f.Template("web", f.Shape("cpu=1"))
	f.Template("twice", f.Shape("cpu=1"))
	other.Template("twice", f.Shape("cpu=1"))
	other.Deployment("api", 1, f.Shape("cpu=1"))
	cli := f.CLI()
	cli.Fails("run", "--kubeconfig", f.OperatorKubeconfig, "--http-address=").Has("cluster-scoped", "headroom migrate")
	cli.Fails("doctor").Has(`^fail +crd +.*cluster-scoped.*headroom migrate`)
	cli.Fails("status").Has("headroom migrate")
	f.Check(f.createEarlyBuffer("", "web", "{podTemplateRef: {name: web}, replicas: 1, limits: {cpu: 4}}"))
	f.Check(f.createEarlyBuffer("", "api", "{scalableRef: {apiGroup: apps, kind: Deployment, name: api}, replicas: 2}"))
	f.Check(f.createEarlyBuffer("", "twice", "{podTemplateRef: {name: twice}, replicas: 3}"))

	cli.Fails("migrate", "--yes").Has("--into twice=NAMESPACE")
	cli.Fails("migrate", "--yes", "--into", "twice=nowhere").Has(`"nowhere" not found`)
	cli.Fails("migrate", "--into", "twice="+other.Namespace).Has("web into the namespace "+f.Namespace, "pass --yes")
	if files, _ := os.ReadDir(cli.Dir); len(files) > 0 {
		t.Fatalf("without --yes, it wrote %v", files)
	}
	args := []string{"migrate", "--yes", "--into", "twice=" + other.Namespace}
	cli.Fails(append(args, "--backup", "missing/backup.yaml")...).Has(`step 1 .*write the backup`)

	p := cli.Proxied()
	cli.killAt(p, http.MethodPut, crds.DefinitionName, "", args...)
	f.Check(f.createEarlyBuffer("", "late", "{podTemplateRef: {name: web}, replicas: 4}"))
	cli.killAt(p, http.MethodPost, crds.Resource, "probe-", args...)
	cli.killAt(p, http.MethodDelete, crds.DefinitionName, "", args...)
	if err := f.createEarlyBuffer("", "too-late", "{podTemplateRef: {name: web}, replicas: 5}"); !apierrors.IsInvalid(err) {
		t.Fatalf("a buffer that the backup lacks got the answer %v", err)
	}
	cli.killAt(p, http.MethodPost, crds.Definitions.Resource, "", args...)
	f.CLI().Fails(args...).Has("name its backup with --backup")
	cli.killAt(p, http.MethodPost, crds.Resource, `"name":"late"`, args...)
	f.CLI().Fails(args...).Has("interrupted")
	cli.Fails("doctor").Has(`^fail +crd +a migration was interrupted`)
	cli.killAt(p, http.MethodPatch, crds.DefinitionName, "", args...)
	cli.OK(args...).Has("^Done")
	want := []string{f.Namespace + "/late 4 a kept", other.Namespace + "/api 2 a kept", other.Namespace + "/twice 3 a kept"}
	f.wantMigrated(append(want, f.Namespace+"/web 1 a kept")...)

	// A finished migration brings nothing back, but kubectl can.
	f.Check(f.Buffers().Delete(t.Context(), "web", metav1.DeleteOptions{}))
	cli.OK(args...).Has("nothing to migrate")
	f.wantMigrated(want...)
	_, err := f.Kubectl(t.Context(), "apply", "-f", filepath.Join(cli.Dir, "capacitybuffers-backup.yaml"))
	f.Check(err)
	f.wantMigrated(append(want, f.Namespace+"/web 1 a kept")...)
}

func TestCLIMigratesANamespacedCRDUnderARunningOperator(t *testing.T) {
	f := OwnLab(t, lab.Options{})
	f.installEarlyCRD("Namespaced")
	f.Template("web", f.Shape("cpu=1"))
	f.StartOperator()
	f.Check(f.createEarlyBuffer(f.Namespace, "web", "{podTemplateRef: {name: web}, replicas: 2}"))
	early, err := crds.NewClientForVersion(f.Config, "v1alpha1")
	f.Check(err)
	var before *crds.CapacityBuffer
	f.Eventually(func(ctx context.Context) (err error) {
		if before, err = early.Buffers(f.Namespace).Get(ctx, "web", metav1.GetOptions{}); err != nil {
			return err
		}
		return HasCondition(before, crds.ConditionReadyForProvisioning, metav1.ConditionTrue, "")
	})
	cli := f.CLI()
	cli.OK("status", "-n", f.Namespace).Has(" 0/2 ")
	cli.Fails("doctor").Has(`^fail +crd +an enum`, `^warn +crd +it lacks .*status.readyReplicas.*v1beta1`, `^fail +machine api +.*no node groups`)

	f.Check(os.WriteFile(filepath.Join(cli.Dir, "notes.yaml"), []byte("precious: true"), 0o600))
	cli.Fails("migrate", "--yes", "--backup", "notes.yaml").Has("move it away")
	p := cli.Proxied()
	cli.killAt(p, http.MethodPut, crds.DefinitionName, "", "migrate", "--yes")
	cli.killAt(p, http.MethodPatch, "/web", "", "migrate", "--yes")
	cli.killAt(p, http.MethodPut, crds.DefinitionName+"/status", "", "migrate", "--yes")
	cli.OK("migrate", "--yes").Has("^Done")
	f.wantMigrated(f.Namespace + "/web 2 a kept")

	web := f.Existing("web")
	web.Update(Strategy(crds.StrategyClusterAutoscaler), Replicas(3))
	if after := web.AwaitChunks(0, 3); after.UID != before.UID {
		t.Error("the buffer was replaced")
	}
	t.Log(cli.OK("doctor").Has(`^ok +crd `, `^ok +rights `, `^ok +rivals `).Lacks("^fail").Out)
	cli.Fails("doctor", "--admission-dry-run", "--capi-group", "machines.example.com").
		Has(`^fail +rights +.* may not create pods\. Fix`, `may not list, watch, get, patch machinesets.machines.example.com`)
	cli.OK("doctor", "--as", "nobody").Has(`^warn +rights +not checked`, `^warn +node groups +not checked`)
}
