package fit

import (
	"slices"
	"testing"
)

func TestWhoIsBlamed(t *testing.T) {
	g, h, a, b, c := part{group: "g"}, part{group: "h"}, part{buffer: "a"}, part{buffer: "b"}, part{buffer: "c"}
	for name, test := range map[string]struct {
		// A plan panics if it has every part of any of these.
		causes [][]part
		want   part
	}{
		"a buffer by itself":              {[][]part{{b}}, b},
		"a buffer that meets a group":     {[][]part{{g, b}}, b},
		"a buffer that meets any group":   {[][]part{{g, b}, {h, b}}, b},
		"a group that meets any buffer":   {[][]part{{h, a}, {h, b}, {h, c}}, h},
		"two buffers that meet any group": {[][]part{{g, a}, {h, a}, {g, c}, {h, c}}, a},
		"nobody, if it needs none":        {[][]part{{}}, part{}},
		"nobody, if it does not recur":    {nil, part{}},
	} {
		got, found := blame([]part{g, h, a, b, c}, func(without []part) bool {
			return slices.ContainsFunc(test.causes, func(cause []part) bool {
				return !slices.ContainsFunc(cause, func(p part) bool { return slices.Contains(without, p) })
			})
		})
		if got != test.want || found != (test.want != part{}) {
			t.Errorf("%s: it blames %q (%t), want %q", name, got, found, test.want)
		}
	}
}
