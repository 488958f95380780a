package crds

import "testing"

func TestAPriceIsAPlainNumber(t *testing.T) {
	for text, want := range map[string]float64{"0": 0, "0.38": 0.38, "\ufeff 2.50\r\n": 2.5, "1e12": 1e12} {
		if got, ok := ParsePrice(text); !ok || got != want {
			t.Errorf("%q: got %g (%t), want %g", text, got, ok, want)
		}
	}
	for _, text := range []string{"", "-1", "$0.40", "0,38", "NaN", "Inf", "2e12"} {
		if got, ok := ParsePrice(text); ok || got != 0 {
			t.Errorf("%q was read as %g", text, got)
		}
	}
}
