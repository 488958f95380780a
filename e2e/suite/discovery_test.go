package suite

import (
	"context"
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
	"github.com/headroom-operator/headroom/e2e/lab/sim"
)

// newLookAlike returns an API that only this test uses, at a version that no
// real one has, so that nothing but discovery can find it.
func newLookAlike(f *Fixture) sim.LookAlike {
	f.T.Helper()
	api := sim.LookAlike{GroupVersion: schema.GroupVersion{Group: f.Pool + ".example.com", Version: "v7alpha3"}}
	f.Check(f.GrantAPIGroup(f.T.Context(), api.Group))
	return api
}

// buyThrough has a buffer buy from a new group, and checks the API that the operator wrote to.
func buyThrough(f *Fixture, want schema.GroupVersion) {
	f.T.Helper()
	began := time.Now()
	group := f.Group(lab.GroupSpec{Max: 10, Machine: Machine(fourCPUs)})
	f.BufferOf("web", 6, f.Shape("cpu=1")).AwaitAvailable()
	group.WantSizes(0, 2)

	f.Eventually(func(context.Context) error {
		writes := 0
		for _, request := range f.Requests(began) {
			if request.IsWrite() && request.Object.Name == group.Spec.Name {
				if writes++; request.Object.APIGroup != want.Group || request.Object.APIVersion != want.Version {
					return fmt.Errorf("the operator wrote to %s, want %s", request.URI, want)
				}
			}
		}
		if writes == 0 {
			return fmt.Errorf("the audit log has no write to %s", group.Spec.Name)
		}
		return nil
	})
}

func TestClusterAPIIsUsedAtItsPreferredVersion(t *testing.T) {
	f := Shared(t)
	groups, err := f.Kube.Discovery().ServerGroups()
	f.Check(err)
	preferred := schema.GroupVersion{Group: "cluster.x-k8s.io"}
	for _, group := range groups.Groups {
		if group.Name == preferred.Group {
			preferred.Version = group.PreferredVersion.Version
		}
	}
	buyThrough(f, preferred)
}

func TestCAPIVersionPinsTheVersion(t *testing.T) {
	f := Exclusive(t)
	f.StartOperatorWith(lab.OperatorOptions{Env: []string{"CAPI_VERSION=v1beta1"}})
	buyThrough(f, schema.GroupVersion{Group: "cluster.x-k8s.io", Version: "v1beta1"})
}

func TestCAPIGroupChoosesTheGroupAndItsAnnotationKeys(t *testing.T) {
	f := Exclusive(t)
	api := newLookAlike(f)
	f.Check(f.InstallLookAlike(t.Context(), api))
	// Either of these would be preferred if it were taken for a node group.
	standard := f.Group(lab.GroupSpec{Max: 10, Machine: Machine(fourCPUs), Annotations: map[string]string{crds.AnnotationPriority: "10"}})
	wrongKeys := f.Group(lab.GroupSpec{API: api, Machine: Machine(fourCPUs), Annotations: map[string]string{
		crds.AnnotationPriority: "10",
		"cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size": "0",
		"cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size": "10",
	}})
	chosen := f.Group(lab.GroupSpec{API: api, Max: 10, Machine: Machine(fourCPUs)})
	f.StartOperatorWith(lab.OperatorOptions{Env: []string{"CAPI_GROUP=" + api.Group}})

	f.BufferOf("web", 6, f.Shape("cpu=1")).AwaitAvailable()
	chosen.WantSizes(0, 2)
	standard.WantSizes(0)
	wrongKeys.WantSizes(0)
}

func TestAGroupThatIsNotServedIsAConditionUntilItsCRDsAppear(t *testing.T) {
	f := Exclusive(t)
	api := newLookAlike(f)
	f.StartOperatorWith(lab.OperatorOptions{Env: []string{"CAPI_GROUP=" + api.Group}})

	buffer := f.BufferOf("web", 6, f.Shape("cpu=1"))
	f.WantMentions(buffer.AwaitUnavailable(crds.ReasonProviderUnavailable).Message, api.Group, f.Config.Host, "CAPI_GROUP")

	f.Check(f.InstallLookAlike(t.Context(), api))
	group := f.Group(lab.GroupSpec{API: api, Max: 10, Machine: Machine(fourCPUs)})
	buffer.AwaitAvailable()
	group.WantSizes(0, 2)
}
