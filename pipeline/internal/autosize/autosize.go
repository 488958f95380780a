// Package autosize gives a buffer its size from its history, a target and the time. It is pure.
//
// It forecasts how many pods an hour would wait at each size, from four views of the history: the usual demand,
// the same time on earlier days, the last hours and the last minutes. It keeps the chunks that prevent enough
// waits to be worth their idle time. What a wait is worth rises and falls with the misses beyond the target.
package autosize

import "github.com/headroom-operator/headroom/pipeline/internal/demand"

// Cause is the view of the history that a size mostly comes from.
type Cause int

// The causes.
const (
	NoHistory Cause = iota
	NoNeed
	Usual
	Rhythm
	Lately
	Burst
	// Shrinking is a size that is held for a while, though the forecast has fallen.
	Shrinking
)

// Decision is a size, and why.
type Decision struct {
	Size  int64
	Cause Cause
	// Control goes into the history before the next decision.
	Control demand.Control
	// Next is when to decide again. A pod that comes brings that forward to NextAfterPod.
	Next int64
}

// NextAfterPod returns when to decide again, at the latest, after a pod has come.
func NextAfterPod(now int64) int64 { return now - now%60 + 60 }

// Sizer makes the decisions for one history. It only keeps what it has worked out, so a new one decides the same.
type Sizer struct {
	past past
	// recent holds the curves of the history's Recent periods, and needs what they were made from.
	recent [len(demand.History{}.Recent)]curve
	needs  [len(demand.History{}.Recent)]demand.Needs
	// The rest is memory for Decide. all is the mean hour, and parts are the views as they go into the forecast.
	running, all, forecast curve
	views, parts           [Burst + 1]curve
}

// Decide returns the size at the time up to which the history has been advanced. target is the share of pods that should not wait.
func (s *Sizer) Decide(h *demand.History, target float64) Decision {
	d := Decision{Control: h.Control, Next: h.At - h.At%demand.PeriodLength + demand.PeriodLength}
	if d.Control.Target != target {
		d.Control.Target, d.Control.Excess = target, 0
	}
	podsPerHour := s.look(h)
	if len(s.views[Burst]) > 0 {
		d.Next = NextAfterPod(h.At)
	}
	held := h.At-d.Control.Confirmed < holdSeconds
	if len(s.all) == 0 {
		if held && d.Control.Size > 0 { // A restart can keep a size and lose all the pods that led to it.
			d.Size, d.Cause = d.Control.Size, Shrinking
			return d
		}
		if d.Control.Size, d.Control.Excess, d.Next = 0, 0, demand.Never; podsPerHour > 0 {
			d.Cause = NoNeed
		}
		return d
	}

	allowed := (1 - target) * max(podsPerHour, 1e-6)
	steps := s.past.correct(h, &d.Control, allowed)

	spells, heavy := s.past.shares[Lately], max(s.past.tail-lightTail, 0)
	weights := [...]float64{Usual: 1, Rhythm: 1, Lately: latelyBase + latelyGain*spells, Burst: burstBase + burstGain*heavy}
	stretches := [...]float64{Usual: 1, Rhythm: 1, Lately: 1, Burst: min(1+tailGain*heavy, mostStretch)}
	s.forecast = s.forecast[:0]
	for cause := Usual; cause <= Burst; cause++ {
		s.parts[cause] = s.parts[cause][:0].plusStretched(s.views[cause], weights[cause], stretches[cause]*(1+stepStretch*max(steps, 0)))
		s.forecast = s.forecast.plus(s.parts[cause], 1)
	}
	d.Size, d.Cause = s.forecast.settle(d.Control.Size, priceOf(s.all, target, allowed, steps)), NoNeed
	if d.Size < d.Control.Size && held {
		d.Size, d.Cause = d.Control.Size, Shrinking
		return d
	}
	d.Control.Size, d.Control.Confirmed = d.Size, h.At
	var most float64
	for cause, last := Usual, indexOf(d.Size)-1; cause <= Burst && last >= 0; cause++ {
		if part := s.parts[cause].at(last); part > most {
			d.Cause, most = cause, part
		}
	}
	return d
}
