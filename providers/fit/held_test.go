package fit_test

import (
	"testing"
	"time"
)

// The count of pods that start in a buffer's room rests on this.
func TestRoomCountsAsHeldUntilThePlanThatEndsIt(t *testing.T) {
	w := newWorld()
	w.nodes(node("n", "cpu=1"))
	w.buffer("web", 1, pod("web", "cpu=1"))
	w.plan()

	w.Now = epoch.Add(time.Hour)
	w.pods(1, pod("web", "cpu=1", on("n")))
	want(t, "chunks ready", w.plan().Outcomes["web"].Ready, 0)
	want(t, "held up to that plan", w.HeldSince("n", w.Now), true)

	w.Now = w.Now.Add(time.Hour)
	w.plan()
	want(t, "held up to the next", w.HeldSince("n", w.Now), false)
}
