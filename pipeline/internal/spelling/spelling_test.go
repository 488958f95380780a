package spelling

import (
	"strings"
	"testing"
)

func TestNearest(t *testing.T) {
	for _, c := range []struct {
		text, want string
		exact      bool
	}{
		{"timeZone", "timeZone", true},
		{" Time_zone\r\n", "timeZone", true},
		{strings.Repeat(" ", 200) + "lead", "lead", true},
		{"lead" + strings.Repeat(" ", 200) + "x", "lead", false},
		{"timzone", "timeZone", false},
		{"replica", "replicas", false},
	} {
		if got, exact := Nearest(c.text, []string{"lead", "replicas", "timeZone"}); got != c.want || exact != c.exact {
			t.Errorf("%q: got %s, %t; want %s, %t", c.text, got, exact, c.want, c.exact)
		}
	}
}

func TestQuoteEscapesAndCuts(t *testing.T) {
	if got, want := Quote("a\x1b[2J\n"), `"a\x1b[2J\n"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := Quote(strings.Repeat("a", 81)), `"`+strings.Repeat("a", 80)+`"...`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
