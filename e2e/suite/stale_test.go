package suite

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
	"github.com/headroom-operator/headroom/e2e/lab/proxy"
)

// watchOf matches the lists and watches of a resource in all namespaces.
func watchOf(resource string) func(proxy.Request) bool {
	return func(r proxy.Request) bool {
		return r.Method == http.MethodGet && strings.HasSuffix(r.Path, "/"+resource) && !strings.Contains(r.Path, "/namespaces/")
	}
}

func refuseWatches(requests *proxy.Proxy, resource string) (lift func()) {
	defer requests.Cut(watchOf(resource))
	return requests.Refuse(watchOf(resource)).Lift
}

// awaitStale waits for longer than other waits do, since a silent watch takes a minute to tell from a quiet one.
func awaitStale(f *Fixture, b *Buffer, resource string) {
	f.T.Helper()
	began := time.Now()
	f.Check(lab.Await(f.T.Context(), func(context.Context) error {
		return HasCondition(b.Get(), crds.ConditionAvailable, metav1.ConditionUnknown, crds.ReasonStaleView)
	}))
	f.T.Logf("the view of %s was called stale after %s", resource, time.Since(began))
	b.AwaitSaying(crds.ConditionAvailable, "view of "+resource)
	if _, err := lab.Get(f.T.Context(), f.Operator.URL+"/readyz"); err == nil {
		f.T.Error("/readyz answers 200 on a stale view")
	}
}

func TestAViewThatIsRefusedPromisesNothingAndGivesNothingBack(t *testing.T) {
	f := Exclusive(t)
	requests := startInterruptible(f, "--scale-down-delay=0s")
	node := f.Node(Machine(fourCPUs))
	buffer := f.BufferOf("web", 4, f.Shape("cpu=1"))
	other := f.Apart()
	group := other.Group(lab.GroupSpec{Max: 5, Machine: Machine(fourCPUs)})
	released := other.BufferOf("web", 4, other.Shape("cpu=1"))
	buffer.AwaitAvailable()
	released.AwaitAvailable()

	lift := refuseWatches(requests, "nodes") // The live reads of a give-back would still succeed.
	awaitStale(f, buffer, "nodes")
	released.Delete()
	f.PatchNode(node.Name, `{"spec": {"unschedulable": true}}`)
	buffer.Update(Replicas(3))
	buffer.AwaitGranted(3)
	buffer.AwaitCondition(crds.ConditionAvailable, metav1.ConditionUnknown, crds.ReasonStaleView)
	group.AwaitAtRest(1, 1)

	lift()
	buffer.AwaitUnavailable(crds.ReasonInfeasible)
	group.AwaitAtRest(0, 0)
	fetch(f, f.Operator.URL+"/readyz")
}

func TestEachStaleCacheIsNamedToTheBuffersThatRestOnIt(t *testing.T) {
	f := Exclusive(t)
	requests := startInterruptible(f)
	node := f.Node(Machine(fourCPUs))
	f.Deployment("web", 0, f.Shape("cpu=1"))
	ofDeployment, ofTemplate := f.Buffer("web", OfWorkload("apps", "Deployment", "web"), Replicas(2)), f.BufferOf("jobs", 2, f.Shape("cpu=1"))
	ofDeployment.AwaitAvailable()
	ofTemplate.AwaitAvailable()

	lift := refuseWatches(requests, "deployments")
	awaitStale(f, ofDeployment, "deployments.apps")
	ofTemplate.Update(Replicas(1))
	ofTemplate.AwaitChunks(1, 1)
	ofTemplate.AwaitAvailable()

	lift()
	lift = refuseWatches(requests, crds.Resource)
	awaitStale(f, ofTemplate, crds.Resource)
	lift()
	ofTemplate.AwaitAvailable()

	lift = refuseWatches(requests, "pods")
	f.PodOn(node.Name, "cpu=4")
	awaitStale(f, ofTemplate, "pods")
	lift()
	wantNeverTrueOnTheWayTo(ofTemplate, crds.ReasonInfeasible)
	ofDeployment.AwaitUnavailable(crds.ReasonInfeasible)
}

// wantNeverTrueOnTheWayTo follows every change of a buffer until it is unavailable.
func wantNeverTrueOnTheWayTo(b *Buffer, reason string) {
	f := b.f
	f.T.Helper()
	ctx, cancel := context.WithTimeout(f.T.Context(), patience)
	defer cancel()
	changes, err := f.Buffers().Watch(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + b.Created.Name})
	f.Check(err)
	for event := range changes.ResultChan() {
		if buffer, ok := event.Object.(*crds.CapacityBuffer); !ok {
			break
		} else if HasCondition(buffer, crds.ConditionAvailable, metav1.ConditionTrue, "") == nil {
			f.T.Fatal("the buffer was Available on a full node")
		} else if HasCondition(buffer, crds.ConditionAvailable, metav1.ConditionFalse, reason) == nil {
			return
		}
	}
	f.Check(errors.New("the buffer did not become unavailable"))
}

func TestAWatchThatDeliversNothingIsNoticed(t *testing.T) {
	t.Parallel() // It waits for a minute, in which a small lab of its own lets other tests run.
	f := OwnLab(t, lab.Options{Kubelet: true})
	requests := startInterruptible(f)
	node := f.Node(Machine(fourCPUs))
	buffer := f.BufferOf("web", 4, f.Shape("cpu=1"))
	buffer.AwaitAvailable()

	lift := requests.Mute(watchOf("pods"))
	f.PodOn(node.Name, "cpu=4")
	awaitStale(f, buffer, "pods")
	// The other resources have been just as quiet for just as long.
	if _, err := lab.Get(t.Context(), f.Operator.URL+"/readyz"); err == nil || strings.Count(err.Error(), "out of date") != 1 {
		t.Errorf("/readyz says %v, want pods alone to be out of date", err)
	}
	lift()
	wantNeverTrueOnTheWayTo(buffer, crds.ReasonProviderUnavailable) // This lab has no Cluster API.
}
