package usage

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/headroom-operator/headroom/operator/internal/render"
)

// unknown stands for a figure that is nil.
const unknown = "-"

// grouped writes a number that is not negative, with commas between the thousands.
func grouped(value float64, places int) string {
	text := strconv.FormatFloat(value, 'f', places, 64)
	whole, _, _ := strings.Cut(text, ".")
	for i := len(whole) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

func count(n *int64) string {
	if n == nil {
		return unknown
	}
	return grouped(float64(*n), 0)
}

func pods(n int64) string {
	if n == 1 {
		return "1 pod"
	}
	return count(&n) + " pods"
}

// percent rounds down, so that a miss never shows as 100% or as the target.
func percent(share *float64) string {
	if share == nil {
		return unknown
	}
	return grouped(math.Floor(*share*1000+1e-9)/10, 1) + "%"
}

func target(share float64) string { return plain(rounded(share*100)) + "%" }

func plain(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

func hours(value *float64) string {
	switch {
	case value == nil:
		return unknown
	case *value > 0 && *value < 10:
		return grouped(*value, 1)
	default:
		return grouped(*value, 0)
	}
}

// money has no currency, since prices have none. As in `headroom status`, 0 is shown as unknown, which it usually is.
func money(value *float64) string {
	switch {
	case value == nil || *value == 0:
		return unknown
	case *value < 0.1:
		return grouped(*value, 4)
	default:
		return grouped(*value, 2)
	}
}

func waiting(seconds *float64) string {
	switch {
	case seconds == nil:
		return unknown
	case *seconds < 60:
		return grouped(*seconds, 0) + " s"
	case *seconds < 3600:
		return grouped(*seconds/60, 0) + " min"
	default:
		return hours(new(*seconds/3600)) + " h"
	}
}

// spoken rounds down to a unit that suits the length.
func spoken(d time.Duration) string {
	switch {
	case d >= 2*day:
		return render.Count(int64(d/day), "day")
	case d >= 2*time.Hour || d == time.Hour:
		return render.Count(int64(d/time.Hour), "hour")
	case d >= time.Minute:
		return render.Count(int64(d/time.Minute), "minute")
	default:
		return render.Count(int64(d/time.Second), "second")
	}
}

// cells are the figures in the order of the tables' columns.
func (f Figures) cells() []render.Cell {
	return render.Cells(count(f.Pods), count(f.Served), percent(f.HitRate), waiting(f.WaitSavedSeconds), hours(f.IdleHours), money(f.Cost))
}

func (b Buffer) historyCell() string {
	if !b.hasHistory() {
		return unknown
	}
	return spoken(b.covered())
}

func (b Buffer) targetCell() string {
	switch {
	case b.Target == 0:
		return unknown
	case b.TargetMet == nil:
		return target(b.Target)
	case *b.TargetMet:
		return "met (" + target(b.Target) + ")"
	default:
		return "missed (" + target(b.Target) + ")"
	}
}
