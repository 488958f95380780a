package nodegroup

import (
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/providers/clusterapi/internal/objects"
)

func TestDrainsInVainBackOff(t *testing.T) {
	for _, c := range []struct {
		evicted bool
		minutes []int
	}{{true, []int{0, 5, 20, 80, 320, 1280, 1440}}, {false, []int{0, 0, 0, 5, 5, 20, 20}}} {
		m := &Member{Machine: &objects.Machine{ObjectMeta: metav1.ObjectMeta{Name: "m"}}, State: Ready}
		g := &Group{Objects: Objects{Scalable: &objects.Scalable{}, Members: []*Member{m}}, Now: time.Unix(1e9, 0), tracker: &Tracker{InitialBackoff: 5 * time.Minute}}
		var got []int
		for range c.minutes {
			g.Stored.Drained, m.NoDrainUntil = g.AfterDraining("m", c.evicted, g.Now), g.Now
			g.backOffDrains()
			got, g.Now = append(got, int(m.NoDrainUntil.Sub(g.Now).Minutes())), m.NoDrainUntil
		}
		if !slices.Equal(got, c.minutes) {
			t.Errorf("with evictions %t the back-offs are %v minutes, want %v", c.evicted, got, c.minutes)
		}
		if g.Now = g.Now.AddDate(0, 0, 3); g.AfterDraining("m", true, g.Now)["m"].Count != 1 {
			t.Error("the attempts of three days ago still count")
		}
	}
}
