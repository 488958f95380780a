package translate

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/pipeline/internal/result"
	"github.com/headroom-operator/headroom/providers/fit"
)

func (r *rig) job() *job {
	return &job{Stage: r.Stage, memo: &memo{key: result.Key{Namespace: namespace, Name: "a"}}}
}

func TestTheSampleIsTheNewestLivePodOfTheClosestKin(t *testing.T) {
	r := newRig(t)
	r.deployment(1, "")
	j, w := r.job(), &workload{uid: "fleet", selector: labels.SelectorFromSet(labels.Set{"app": "game"})}
	shape := fit.NewShape(decode[corev1.Pod](t, "metadata: {namespace: %s, labels: {app: game}}", namespace))
	want := func(name string) {
		t.Helper()
		got := ""
		if pod := j.newestPod(w, possible); pod != nil {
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
	r := newRig(t)
	for _, name := range []string{"data-game-0", "assets"} {
		put(r, r.Caches.Claims, name, "spec: {accessModes: [ReadWriteOnce], storageClassName: fast}")
	}
	template := r.job().withoutIdentity(decode[corev1.Pod](t, `{metadata: {namespace: %s, name: game-0}, spec: {volumes: [
  {name: own, persistentVolumeClaim: {claimName: data-game-0}}, {name: shared, persistentVolumeClaim: {claimName: assets}},
  {name: disk, gcePersistentDisk: {pdName: d}}, {name: kube-api-access-x, projected: {}}]}}`, namespace))

	var got []string
	for _, volume := range template.Spec.Volumes {
		got = append(got, fmt.Sprint(volume.Name, " ", volume.Ephemeral != nil))
	}
	if want := []string{"own true", "shared false", "disk false"}; !slices.Equal(got, want) {
		t.Errorf("the volumes, and whether each pod gets a new one, are %q; want %q", got, want)
	}
}
