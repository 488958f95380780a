package clusterapi

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	discoveryfake "k8s.io/client-go/discovery/fake"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	k8stesting "k8s.io/client-go/testing"

	"github.com/headroom-operator/headroom/crds"
)

// serve has discovery list, for each version in order of preference, resources given as Kind=plural.
func (w *world) serve(versions ...[]string) *k8stesting.Fake {
	fake := &k8stesting.Fake{}
	for _, version := range versions {
		list := &metav1.APIResourceList{GroupVersion: DefaultGroup + "/" + version[0]}
		for _, resource := range version[1:] {
			kind, plural, _ := strings.Cut(resource, "=")
			list.APIResources = append(list.APIResources, metav1.APIResource{Kind: kind, Name: plural})
		}
		fake.Resources = append(fake.Resources, list)
	}
	w.config.Discovery = discovery.ToDiscoveryInterfaceWithContext(&discoveryfake.FakeDiscovery{Fake: fake})
	return fake
}

func (w *world) eventually(what string, done func() bool) {
	w.t.Helper()
	if wait.PollUntilContextTimeout(w.t.Context(), time.Millisecond, time.Minute, true, func(context.Context) (bool, error) { return done(), nil }) != nil {
		w.t.Fatalf("still waiting until %s", what)
	}
}

func TestEachKindGetsItsOwnVersionAndPlural(t *testing.T) {
	w := newWorld(t)
	w.serve([]string{"v1", "Cluster=clusters"}, []string{"v1beta1", "Machine=machinery/status", "Machine=machinery", "MachineSet=sets", "Cluster=clusters"})
	found := must(w.discover(t.Context()))
	if len(found) != 3 || found[kindCluster].Version != "v1" || found[kindSet].Version != "v1beta1" || found[kindMachine].Resource != "machinery" {
		t.Errorf("found %#v", found)
	}
}

func TestGroupsAreNotUsedWhileTheirMachinesCannotBeSeen(t *testing.T) {
	w := newWorld(t)
	w.serve([]string{"v1", "MachineDeployment=machinedeployments", "MachineSet=machinesets"})
	if found, err := w.discover(t.Context()); err == nil {
		t.Errorf("found %s", found)
	}
}

func TestDiscoveryThatGetsNoAnswerIsRepeatedEvenWithoutBuffers(t *testing.T) {
	w := newWorld(t)
	fake := w.serve()
	fake.PrependReactor("*", "*", func(k8stesting.Action) (bool, runtime.Object, error) { return true, nil, errors.New("refused") })
	w.config.Dynamic = forbidding(crds.Definitions)
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() { w.follow(ctx); close(done) }()
	defer func() { stop(); <-done }()

	w.eventually("discovery is asked again", func() bool {
		w.clock.Step(lastRediscovery)
		return len(fake.Actions()) > 2
	})
}

func forbidding(resource schema.GroupVersionResource) *dynamicfake.FakeDynamicClient {
	client := dynamicfake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), map[schema.GroupVersionResource]string{resource: "List"})
	err := apierrors.NewForbidden(resource.GroupResource(), "", errors.New("no role"))
	client.PrependReactor("list", "*", func(k8stesting.Action) (bool, runtime.Object, error) { return true, nil, err })
	client.PrependWatchReactor("*", k8stesting.DefaultWatchReactor(nil, err))
	return client
}

func TestTemplatesThatMayNotBeReadHoldUpNoOtherGroup(t *testing.T) {
	blind := optedIn("blind", capacityPrefix+"cpu", "")
	blind.Object["spec"].(map[string]any)["template"] = parse(`{kind: x, spec: {infrastructureRef: {apiGroup: ` + DefaultGroup + `, kind: Template, name: t}}}`).Object
	w := newWorld(t, blind, optedIn("described"))
	w.serve([]string{"v1", "Template=templates"})
	w.config.Dynamic = forbidding(schema.GroupVersionResource{Group: DefaultGroup, Version: "v1", Resource: "templates"})
	ctx, stop := context.WithCancel(t.Context())
	w.infra.open(ctx)
	defer func() { stop(); w.infra.close() }()

	w.chunks = 1
	w.eventually("the survey is complete", func() bool { return !w.plan().pending })
	turn := w.plan()
	if why := turn.byID["MachineSet/ns/blind"].undescribed; len(turn.plan.Purchases) != 1 || !strings.Contains(why, "no right to list") {
		t.Errorf("the purchases are %v, and the blind group says %q", turn.plan.Purchases, why)
	}
}
