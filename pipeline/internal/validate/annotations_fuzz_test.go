package validate

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/headroom-operator/headroom/crds"
)

// What the cache keeps of a buffer's annotations is bounded, and comes to the same verdict as all of them.
func FuzzAnnotations(f *testing.F) {
	f.Add("headroom.sh/schedule", "[] ", uint16(20_000), uint8(0))
	f.Add("headroom.sh/For_Pods", "a,", uint16(3000), uint8(1))
	f.Add("hedroom.sh/target", "95%", uint16(1), uint8(200))
	f.Add("headroom.sh/max-hourly-cost", "2.5", uint16(1), uint8(200))
	f.Add("headroom.sh/target", "99.9", uint16(1), uint8(0))
	f.Add("example.com/note", "text", uint16(60_000), uint8(0))
	f.Fuzz(func(t *testing.T, key, value string, times uint16, unknown uint8) {
		if len(key) > 317 || len(value)*int(times) > 256<<10 {
			return // The API server refuses it.
		}
		buffer := newBuffer(t, "scalableRef: {kind: Job, name: a}, replicas: 1", "headroom.sh/expires: 1h")
		buffer.Annotations[key] = strings.Repeat(value, int(times))
		for i := range unknown {
			buffer.Annotations[fmt.Sprint(crds.Prefix, "a", i)] = strings.Repeat("x", 500)
		}
		settings, problem := check(buffer)
		if problem != nil && len(problem.Message) > 2000 || unknown > 0 && problem == nil || key != crds.AnnotationExpires && problem == nil && settings.Expires.IsZero() {
			t.Fatalf("read %+v, with %v", settings, problem)
		}
		if s := settings; s.Target != 0 && !(s.Target >= 0.5 && s.Target < 1) || s.MaxHourlyCost != nil && !(*s.MaxHourlyCost >= 0 && *s.MaxHourlyCost <= maxCost) {
			t.Fatalf("accepted %+v", s)
		}

		buffer.Annotations = Annotations(buffer.Annotations)
		if size := len(fmt.Sprint(buffer.Annotations)); size > 20<<10 || !maps.Equal(Annotations(buffer.Annotations), buffer.Annotations) {
			t.Fatalf("%d bytes are kept, or a second pass changes them", size)
		}
		if kept, keptProblem := check(buffer); fmt.Sprint(keptProblem) != fmt.Sprint(problem) || !kept.Expires.Equal(settings.Expires) || len(kept.Schedule) != len(settings.Schedule) {
			t.Fatalf("all of them give %v, and what is kept %v", problem, keptProblem)
		}
	})
}
