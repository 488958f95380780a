package workload

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/pipeline/internal/caches"
	"github.com/headroom-operator/headroom/pipeline/internal/inputs"
	"github.com/headroom-operator/headroom/pipeline/internal/trim"
	"github.com/headroom-operator/headroom/providers/fit"
	"github.com/headroom-operator/headroom/providers/informer"
)

const namespace = "team"

// newTracker returns a tracker whose caches are filled by hand.
func newTracker(t *testing.T) *Tracker {
	t.Helper()
	buffers, err := crds.NewClient(&rest.Config{})
	if err != nil {
		t.Fatal(err)
	}
	reader := &Reader{Caches: caches.New(kubernetes.NewForConfigOrDie(&rest.Config{}), buffers, "headroom"), Cluster: fit.NewCluster()}
	return &Tracker{Reader: reader, Read: &inputs.Set{Index: inputs.NewIndex(nil), Namespace: namespace}}
}

func decode[T any](t *testing.T, format string, args ...any) *T {
	t.Helper()
	object := new(T)
	if err := yaml.UnmarshalStrict(fmt.Appendf(nil, format, args...), object); err != nil {
		t.Fatal(err)
	}
	return object
}

func put[T any](t *testing.T, cache *informer.Informer[T], name, fields string) {
	t.Helper()
	if err := cache.Pretend(decode[T](t, "{metadata: {namespace: %s, name: %[2]s, uid: %[2]s}, %s}", namespace, name, fields)); err != nil {
		t.Fatal(err)
	}
}

func TestTheSampleIsTheNewestLivePodWithTheSurestOwner(t *testing.T) {
	r := newTracker(t)
	put(t, r.Caches.Deployments, "web", "spec: {}")
	w := &workload{uid: "fleet", selector: labels.SelectorFromSet(labels.Set{"app": "game"})}
	shape := fit.NewShape(decode[corev1.Pod](t, "metadata: {namespace: %s, labels: {app: game}}", namespace))
	want := func(name string) {
		t.Helper()
		got := ""
		if pod := r.newestPod(w, possible); pod != nil {
			got = pod.Name
		}
		if got != name {
			t.Errorf("the sample is %q, want %q", got, name)
		}
	}
	for i, c := range []struct {
		pod  fit.Pod
		want string
	}{
		{fit.Pod{Name: "a deployment's", Owner: "web"}, ""},
		{fit.Pod{Name: "bare"}, "bare"},
		{fit.Pod{Name: "own", Owner: "fleet"}, "own"},
		{fit.Pod{Name: "newer and bare"}, "own"},
		{fit.Pod{Name: "ended", Owner: "fleet", Ended: true}, "own"},
		{fit.Pod{Name: "terminating", Owner: "fleet", Terminating: true}, "own"},
	} {
		c.pod.UID, c.pod.Shape, c.pod.Created = types.UID(c.pod.Name), shape, int64(i)
		r.Cluster.ReplacePod("", &c.pod)
		want(c.want)
	}
	r.Cluster.ReplacePod("own", nil)
	want("")
}

func TestASampleKeepsTheVolumesThatLimitTheNextPod(t *testing.T) {
	r := newTracker(t)
	for _, name := range []string{"data-game-0", "assets"} {
		put(t, r.Caches.Claims, name, "spec: {accessModes: [ReadWriteOnce], storageClassName: fast}")
	}
	template := r.withoutIdentity(trim.Pod(decode[corev1.Pod](t, `{metadata: {namespace: %s, name: game-0}, spec: {volumes: [
  {name: own, persistentVolumeClaim: {claimName: data-game-0}}, {name: shared, persistentVolumeClaim: {claimName: assets}},
  {name: disk, gcePersistentDisk: {pdName: d}}, {name: kube-api-access-x, projected: {}}]}}`, namespace)))

	var got []string
	for _, volume := range template.Spec.Volumes {
		got = append(got, fmt.Sprint(volume.Name, " ", volume.Ephemeral != nil))
	}
	if want := []string{"own true", "shared false", "disk false"}; !slices.Equal(got, want) {
		t.Errorf("the volumes, and whether each pod gets a new one, are %q; want %q", got, want)
	}
}
