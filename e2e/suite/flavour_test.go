package suite

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/headroom-operator/headroom/e2e/lab"
	"github.com/headroom-operator/headroom/e2e/lab/sim"
)

func startForFlavour(f *Fixture, env string) {
	f.T.Helper()
	f.StartOperatorWith(lab.OperatorOptions{Args: []string{"--scale-down-delay=0s"}, Env: []string{env}})
}

func TestV1beta1BuysAndGivesBack(t *testing.T) {
	f := Exclusive(t)
	startForFlavour(f, "CAPI_VERSION=v1beta1")
	for _, kind := range []lab.GroupKind{lab.MachineDeployment, lab.MachineSet, lab.MachinePool} {
		f.Alongside(string(kind), func(f *Fixture) { buyAndGiveBack(f, lab.GroupSpec{Kind: kind}) })
	}
}

func TestOpenShiftBuysAndGivesBack(t *testing.T) {
	f := Exclusive(t)
	f.Check(f.InstallLookAlike(t.Context(), sim.OpenShift))
	f.Check(f.GrantAPIGroup(t.Context(), sim.OpenShift.Group))
	startForFlavour(f, "CAPI_GROUP="+sim.OpenShift.Group)
	buyAndGiveBack(f, lab.GroupSpec{API: sim.OpenShift, Kind: lab.MachineSet, AdvertisedIn: lab.Nowhere, Annotations: map[string]string{
		"machine.openshift.io/vCPU": "4", "machine.openshift.io/memoryMb": "16384", "machine.openshift.io/GPU": "0",
	}})
}

func TestKubermaticBuysAndGivesBack(t *testing.T) {
	f := Exclusive(t)
	f.Check(f.InstallLookAlike(t.Context(), sim.Kubermatic))
	f.Check(f.GrantAPIGroup(t.Context(), sim.Kubermatic.Group))
	startForFlavour(f, "CAPI_GROUP="+sim.Kubermatic.Group)
	buyAndGiveBack(f, lab.GroupSpec{API: sim.Kubermatic})
}

// serveAlso gives each kind of a look-alike a second version, or takes it away.
func serveAlso(f *Fixture, api sim.LookAlike, version string, served bool) {
	f.T.Helper()
	for _, crd := range api.CRDs() {
		encoded, err := crd.MarshalJSON()
		f.Check(err)
		f.Check(crd.UnmarshalJSON(encoded))
		stored, _, _ := unstructured.NestedSlice(crd.Object, "spec", "versions")
		copies, _, _ := unstructured.NestedSlice(crd.Object, "spec", "versions")
		second := copies[0].(map[string]any)
		second["name"], second["storage"], second["served"] = version, false, served
		f.Check(unstructured.SetNestedSlice(crd.Object, append(stored, second), "spec", "versions"))
		_, err = f.Dynamic.Resource(sim.Resource(crd.GroupVersionKind())).Apply(f.T.Context(), crd.GetName(), crd, metav1.ApplyOptions{FieldManager: "lab", Force: true})
		f.Check(err)
	}
	f.Eventually(func(context.Context) error {
		list, err := f.Kube.Discovery().ServerResourcesForGroupVersion(api.Group + "/" + version)
		kinds := map[string]bool{}
		for i := 0; err == nil && i < len(list.APIResources); i++ {
			kinds[list.APIResources[i].Kind] = true
		}
		if delete(kinds, "Scale"); served && len(kinds) != len(api.CRDs()) || !served && len(kinds) > 0 {
			return fmt.Errorf("%s has the kinds %v", version, kinds)
		}
		return nil
	})
}

func TestAVersionThatIsNoLongerServedNeedsNoRestart(t *testing.T) {
	f := Exclusive(t)
	const dropped = "v8"
	api, began := newLookAlike(f), time.Now()
	f.Check(f.InstallLookAlike(t.Context(), api))
	serveAlso(f, api, dropped, true)
	startForFlavour(f, "CAPI_GROUP="+api.Group)
	group := f.Group(lab.GroupSpec{API: api, Max: 10, Machine: Machine(fourCPUs)})
	buffer := f.BufferOf("web", 4, f.Shape("cpu=1"))
	buffer.AwaitAvailable()
	if !slices.ContainsFunc(f.Requests(began), func(r lab.Request) bool {
		return r.IsWrite() && r.Object.Name == group.Spec.Name && r.Object.APIVersion == dropped
	}) {
		t.Fatalf("the operator did not buy through %s, so dropping it would show nothing", dropped)
	}

	serveAlso(f, api, dropped, false)
	buffer.Update(Replicas(8))
	buffer.AwaitAvailable()
	buffer.Delete()
	group.AwaitAtRest(0, 0)
	group.WantOnlyShrunkAfter(0, 1, 2)
}
