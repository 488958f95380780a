package clusterapi

import (
	"fmt"
	"time"
)

const (
	firstStall = 50 * time.Millisecond
	lastStall  = 10 * time.Second
	// Status tells of a stall once its delay has grown to toldStall.
	toldStall = time.Second
)

// stall spaces out a purchase that fails with no verdict, as while a webhook is
// down. It may yet have landed, so the group stays for sale and no other is tried.
// The provider's own queue cannot do this, since every new plan wakes it.
type stall struct {
	delay time.Duration
	until time.Time
	why   string
}

func (s *survey) stall(g *group, cause error) {
	s.remember(g.UID, func(m *memo) {
		m.stall.delay = min(max(2*m.stall.delay, firstStall), lastStall)
		if m.stall.until = s.Clock.Now().Add(m.stall.delay); m.stall.delay >= toldStall && m.stall.why == "" {
			m.stall.why = fmt.Sprintf("%.300v", cause)
		}
	})
	s.epoch.Add(1) // A plan that has not seen this must not try again.
	s.replan()
}

// watchStall forgets a stall that no further failure has followed.
func (s *survey) watchStall(g *group, m *memo) {
	forgotten := m.stall.until.Add(2 * writeTimeout)
	switch {
	case s.now.Before(m.stall.until):
		s.recheckAt(m.stall.until)
	case s.now.Before(forgotten):
		s.recheckAt(forgotten)
	default:
		m.stall = stall{}
	}
	g.stall = m.stall
}
