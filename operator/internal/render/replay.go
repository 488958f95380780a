package render

import (
	"fmt"
	"math"

	"github.com/headroom-operator/headroom/pipeline"
)

// Percent writes a share. It rounds down, so that a target that was missed never looks reached.
func Percent(share float64) string { return decimal(math.Floor(share*1e4+1e-6)/100, 2) + "%" }

// Span writes a number of seconds in the largest unit that suits it.
func Span(seconds int64) string {
	for _, unit := range []struct {
		name    string
		seconds float64
	}{{"days", 24 * 3600}, {"hours", 3600}, {"minutes", 60}} {
		if amount := float64(seconds) / unit.seconds; amount >= 2 {
			return decimal(amount, 1) + " " + unit.name
		}
	}
	return Count(seconds, "second")
}

// Replay adds the sizing's score beside those of fixed sizes.
func (p *Page) Replay(played pipeline.Replayed, target float64) {
	row := func(name string, s pipeline.ReplayScore) []Cell {
		return Cells(name, decimal(s.Size, 1), Percent(s.HitRate), s.Hits, s.Waits, decimal(s.WaitHours, 1), decimal(s.IdleHours, 1))
	}
	sized, best := played.Sized, played.BestFixed
	rows := [][]Cell{Cells("SIZING", "MEAN SIZE", "HIT RATE", "HITS", "WAITS", "WAIT HOURS", "IDLE HOURS"), row("target "+Percent(target), sized)}
	for _, fixed := range played.Fixed {
		name := "fixed"
		if fixed.Size == best.Size {
			name = "fixed, best in hindsight"
		}
		rows = append(rows, row(name, fixed))
	}
	p.gap()
	p.Table("", rows)
	p.gap()

	saved, verb := best.IdleHours-sized.IdleHours, "saves %s idle hours"
	if saved < 0 {
		verb = "costs %s more idle hours"
	}
	difference := fmt.Sprintf(verb, decimal(math.Abs(saved), 1))
	if best.IdleHours > 0 {
		difference += " (" + decimal(100*math.Abs(saved)/best.IdleHours, 1) + "%)"
	}
	p.Linef("Against the smallest fixed size that reaches %s, which is %s, the target %s.", Percent(target), decimal(best.Size, 0), difference)
	if sized.HitRate < target-1e-12 {
		p.Linef("It falls short of the target, though: %s of the pods started at once.", Percent(sized.HitRate))
	}
}
