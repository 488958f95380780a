package status

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/record"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
	"github.com/headroom-operator/headroom/pipeline/internal/usage"
	"github.com/headroom-operator/headroom/providers/fit"
)

func TestAHistoryOfALaterReleaseIsLeftAsItIs(t *testing.T) {
	for stored, replaced := range map[string]bool{`{"version":2,"at":"noon"}`: false, `{"version":1,"at":"noon"}`: true} {
		r := newRig(t)
		r.wantWrites("template", "status")
		template := r.Caches.ManagedTemplate(r.live()).DeepCopy()
		template.Annotations[crds.AnnotationHistory] = stored
		r.check(r.Caches.PodTemplates.Pretend(template))
		events := record.NewFakeRecorder(9)
		r.Usage = &usage.Tracker{Caches: r.Caches, Cluster: fit.NewCluster(), Events: events, Clock: r.clock, Store: func(result.Key, time.Duration) {}}
		r.Usage.Follow(r.live()).Select(labels.SelectorFromSet(labels.Set{"app": "web"}))
		r.clock.Step(time.Hour)
		r.check(r.Sync(t.Context(), r.key))
		if !replaced {
			r.check(r.retire(t.Context(), r.Caches.ManagedTemplate(r.live())))
		}
		if got := r.Caches.ManagedTemplate(r.live()).Annotations[crds.AnnotationHistory]; (got != stored) != replaced || len(events.Events) != 1 {
			t.Errorf("%s became %s, with %d events", stored, got, len(events.Events))
		}
	}
}
