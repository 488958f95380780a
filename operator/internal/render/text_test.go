package render

import (
	"strings"
	"testing"
)

func TestSafeLeavesOnlyText(t *testing.T) {
	if got, want := Safe("é 'a'\x1b[2J\n\u009b\u202e"), `é 'a'\x1b[2J\n\u009b\u202e`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestColourTakesNoWidth(t *testing.T) {
	p := &Page{coloured: true}
	p.Table("", [][]Cell{{{"a", Red}, {Text: "x"}}, Cells("██", "y")})
	if got, want := p.String(), "\x1b[31ma\x1b[0m    x\n██   y\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestABarIsFullOrEmptyOnlyIfTheBufferIs(t *testing.T) {
	for _, c := range []struct{ ready, wanted, filled int64 }{{0, 0, 0}, {0, 5, 0}, {1, 1000, 1}, {999, 1000, 9}, {5, 5, 10}, {7, 0, 10}, {-1, 3, 0}} {
		if got := bar(c.ready, c.wanted); int64(strings.Count(got, "█")) != c.filled {
			t.Errorf("%d of %d is drawn as %s", c.ready, c.wanted, got)
		}
	}
}
