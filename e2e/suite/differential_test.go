package suite

import (
	"context"
	"encoding/json"
	"flag"
	"maps"
	"slices"
	"testing"

	"github.com/headroom-operator/headroom/e2e/trial"
)

var (
	trialCases = flag.Int("cases", 40, "how many cases the differential test tries")
	trialSeed  = flag.Uint64("seed", 1, "the seed of the differential test's first case")
)

// trialBatch is how many cases stand in the cluster at once.
const trialBatch = 50

func TestTheSchedulerAgreesWithReadyReplicas(t *testing.T) {
	f := Shared(t)
	bench, err := trial.NewBench(t.Context(), f.Cluster, f.Namespace)
	f.Check(err)
	defer func() { f.Check(bench.Close(context.WithoutCancel(t.Context()))) }()

	verdicts, features := map[trial.Verdict]int{}, map[string]int{}
	var pods, withRoom int
	for done := 0; done < *trialCases; done += trialBatch {
		results, err := bench.Run(t.Context(), *trialSeed+uint64(done), min(trialBatch, *trialCases-done))
		f.Check(err)
		for _, result := range results {
			if result.Err != nil {
				described, _ := json.Marshal(result.Case)
				t.Errorf("-seed=%d -cases=1: %v\n%s", result.Seed, result.Err, described)
				continue
			}
			verdicts[result.Verdict]++
			if result.Verdict == trial.Unknown {
				continue
			}
			pods, withRoom = pods+result.Ready, withRoom+min(result.Ready, 1)
			for _, feature := range result.Features {
				features[feature]++
			}
		}
		t.Logf("%d cases tried; %d had room, for %d pods", done+len(results), withRoom, pods)
	}

	for _, verdict := range slices.Sorted(maps.Keys(verdicts)) {
		t.Logf("%5d %s", verdicts[verdict], verdict)
	}
	t.Logf("cases by feature: %v", features)
	// Promising nothing is always safe, and proves nothing.
	if verdicts[trial.Unknown] > 1+*trialCases/10 {
		t.Errorf("%d of %d buffers were Unknown, want a tenth at most", verdicts[trial.Unknown], *trialCases)
	}
}
