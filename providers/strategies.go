package providers

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/headroom-operator/headroom/crds"
)

// Strategies maps provisioning strategies to the names of providers. A string
// that is not in it belongs to some other controller.
type Strategies map[string]string

// DefaultStrategies returns the table that applies without --strategy.
func DefaultStrategies() Strategies {
	return Strategies{
		crds.StrategyActiveCapacity:    "clusterapi",
		crds.StrategyClusterAPI:        "clusterapi",
		crds.StrategyPlaceholderPods:   "placeholder",
		crds.StrategyClusterAutoscaler: "injection",
	}
}

// Apply changes the table by one STRING=PROVIDER, where PROVIDER is one of known, or "none".
func (s Strategies) Apply(entry string, known []string) error {
	// The string is free and may hold "=" itself; a provider's name does not.
	cut := strings.LastIndex(entry, "=")
	if cut < 0 || fold(entry[:cut]) == "" {
		return fmt.Errorf("%q is not STRING=PROVIDER, such as example.com/spare=clusterapi", entry)
	}
	switch strategy, provider := fold(entry[:cut]), fold(entry[cut+1:]); {
	case provider == "none":
		delete(s, strategy)
	case slices.Contains(known, provider):
		s[strategy] = provider
	default:
		return fmt.Errorf("there is no provider %q: use %s or none", provider, strings.Join(known, ", "))
	}
	return nil
}

// Provider returns the name of a strategy's provider, or "" if it has none.
func (s Strategies) Provider(strategy string) string { return s[fold(strategy)] }

// InUse returns the names of the providers that some strategy maps to, sorted.
func (s Strategies) InUse() []string { return slices.Compact(slices.Sorted(maps.Values(s))) }

func fold(text string) string { return strings.ToLower(strings.TrimSpace(text)) }
