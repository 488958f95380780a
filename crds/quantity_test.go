package crds

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestAnyLimitThatTheSchemaAdmitsDecodes(t *testing.T) {
	for raw, want := range map[string]string{
		`4`: "4", `17179869184`: "17179869184", `"500m"`: "500m", `" 16Gi "`: "16Gi", `"1e3"`: "1e3",
		`"1e1.5"`:                           "is not a quantity",
		`"1e2000000000"`:                    "is out of range",
		`"1e-000999"`:                       "is out of range",
		`"` + strings.Repeat("9", 65) + `"`: "is out of range",
		`-1`:                                "is negative",
	} {
		var spec CapacityBufferSpec
		if err := json.Unmarshal([]byte(`{"limits":{"cpu":`+raw+`}}`), &spec); err != nil {
			t.Errorf("%s does not decode: %v", raw, err)
			continue
		}
		quantity, err := spec.Limits["cpu"].Parse()
		got := quantity.String()
		if err != nil {
			got, _, _ = strings.Cut(err.Error(), ":")
		}
		if got != want {
			t.Errorf("%s reads as %q, want %q", raw, got, want)
		}
	}
}
