package providers

import (
	"slices"
	"strings"
	"testing"

	"github.com/headroom-operator/headroom/crds"
)

var knownProviders = []string{"clusterapi", "injection", "placeholder"}

func TestAnEntryChangesTheTable(t *testing.T) {
	for _, c := range []struct{ entry, strategy, want string }{
		{"example.com/x=placeholder", "example.com/x", "placeholder"},
		{" Example.com/X = Placeholder\r\n", "example.com/x", "placeholder"},
		{"example.com/x=placeholder", " EXAMPLE.com/x ", "placeholder"},
		{"a=b=injection", "a=b", "injection"},
		{crds.StrategyActiveCapacity + "=placeholder", crds.StrategyActiveCapacity, "placeholder"},
		{crds.StrategyActiveCapacity + "=placeholder", crds.StrategyClusterAPI, "clusterapi"},
		{crds.StrategyActiveCapacity + "=None", crds.StrategyActiveCapacity, ""},
		{"example.com/x=none", "example.com/x", ""},
	} {
		table := DefaultStrategies()
		if err := table.Apply(c.entry, knownProviders); err != nil {
			t.Errorf("%q: %v", c.entry, err)
		}
		if got := table.Provider(c.strategy); got != c.want {
			t.Errorf("after %q, %q has the provider %q, want %q", c.entry, c.strategy, got, c.want)
		}
	}
}

func TestABadEntrySaysWhatToWrite(t *testing.T) {
	for entry, want := range map[string]string{
		"placeholder":  "STRING=PROVIDER",
		"=placeholder": "STRING=PROVIDER",
		"x=":           "clusterapi, injection, placeholder or none",
		"x=karpenter":  `no provider "karpenter"`,
	} {
		if err := DefaultStrategies().Apply(entry, knownProviders); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want an error with %q", entry, err, want)
		}
	}
}

func TestAProviderWithoutAStrategyIsNotInUse(t *testing.T) {
	table := DefaultStrategies()
	if got := table.InUse(); !slices.Equal(got, knownProviders) {
		t.Errorf("in use by default: %v, want %v", got, knownProviders)
	}
	delete(table, crds.StrategyPlaceholderPods)
	if got, want := table.InUse(), []string{"clusterapi", "injection"}; !slices.Equal(got, want) {
		t.Errorf("in use: %v, want %v", got, want)
	}
}
