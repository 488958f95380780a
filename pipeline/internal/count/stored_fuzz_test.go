package count

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
	"github.com/headroom-operator/headroom/providers/fit"
)

func FuzzParseUsed(f *testing.F) {
	for _, text := range []string{"", `{"count":3,"pods":["a","b"]}`, `{"count":9223372036854775807}`, `{"count":-1}`, "null", "{"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		used, pods := ParseUsed(text), []*fit.Pod{{UID: "a"}}
		next := used.with(pods)
		if used.Count < 0 || next.Count < min(used.Count, maxCount) || next.Count > maxCount || len(next.Pods) != 1 {
			t.Fatalf("%+v became %+v", used, next)
		}
		if again := ParseUsed(next.String()).with(pods); again.Count != next.Count || !slices.Equal(again.Pods, next.Pods) {
			t.Fatalf("after a restart, %+v became %+v", next, again)
		}
	})
}

func FuzzRecall(f *testing.F) {
	f.Add(`{"chunks":20,"withinLimits":8,"cutBy":"spec.limits on cpu"}`, "", int32(3))
	f.Add("", "3 of 3 ready (asked for 10, cut by spec.limits on cpu and ResourceQuota q on cpu)", int32(3))
	f.Add(`{"chunks":-1}`, "0 of 0 ready (asked for 99999999999, cut by x", int32(-1))
	f.Fuzz(func(t *testing.T, stored, message string, replicas int32) {
		in := &Input{Settings: &result.Settings{}, Buffer: &crds.CapacityBuffer{Status: crds.CapacityBufferStatus{
			Replicas: &replicas, Conditions: []metav1.Condition{{Type: crds.ConditionAvailable, Message: message}},
		}}}
		asked := Recall(in, stored)
		if asked.WithinLimits < 0 || asked.WithinLimits > asked.Chunks || asked.Chunks > maxCount {
			t.Fatalf("recalled %+v", asked)
		}
		if again := Recall(in, asked.String()); again.Chunks != asked.Chunks || again.WithinLimits != asked.WithinLimits {
			t.Fatalf("after a restart, %+v became %+v", asked, again)
		}
	})
}
