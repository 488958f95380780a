package fit_test

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/headroom-operator/headroom/providers/fit"
)

// failedOver returns a world whose group "dear" stands in for "spot". Both make 4-CPU machines.
func failedOver() (w *world, dear, spot *fit.Group) {
	w = newWorld()
	dear, spot = w.priced(8, 0, node("dear", "cpu=4")), w.priced(3, 9, node("spot", "cpu=4"))
	dear.InsteadOf = []string{"spot"}
	return w, dear, spot
}

func TestMovingBack(t *testing.T) {
	for name, c := range map[string]struct {
		price              float64
		priority, spot     int64
		wantSpot, wantDear int
	}{
		"to a cheaper group":             {0.1, 0, 10, 4, 0},
		"as far as its maximum allows":   {0.1, 0, 3, 3, 1},
		"to a higher priority":           {0.4, 1, 10, 4, 0},
		"but not if that costs more":     {0.5, 1, 10, 0, 4},
		"and not to one that is as good": {0.4, 0, 10, 0, 4},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld()
			dear, spot := w.priced(0.4, 10, node("dear", "cpu=4")), w.priced(c.price, 0, node("spot", "cpu=4"))
			spot.Priority, spot.Failing = c.priority, spot.Template
			w.buffer("web", 16, pod("web", "cpu=1"))
			w.settle()
			spot.ForSale, spot.Failing = c.spot, nil
			var bought int64
			plan := w.rest(func(plan *fit.Plan) {
				bought += purchases(plan)["spot"] + purchases(plan)["dear"]
				want(t, "ready", plan.Outcomes["web"].Ready, 16)
			})
			want(t, "at rest", plan != nil, true)
			want(t, "spot, dear and bought", []int{len(spot.Nodes), len(dear.Nodes), int(bought)}, []int{c.wantSpot, c.wantDear, c.wantSpot})
		})
	}
}

func TestAMoveBackKeepsWithinTheCap(t *testing.T) {
	w, dear, _ := failedOver()
	w.priced(1, 5, node("tiny", "cpu=1"))
	w.occupy(dear, node("dear-1", "cpu=3"))
	w.Policy.MaxHourlyCost = new(11.0)
	w.buffer("web", 4, pod("web", "cpu=1"))
	want(t, "purchases", purchases(w.tidy()), counts{"tiny": 1})
}

func TestABufferThatItsCapKeepsShortMovesBackOnce(t *testing.T) {
	w, dear, spot := failedOver()
	dear.Price, spot.Price = 3, 2
	w.occupy(dear, node("dear-1", "cpu=4"))
	w.buffer("web", 6, pod("web", "cpu=1")).MaxHourlyCost = new(3.0)
	var bought int64
	w.rest(func(plan *fit.Plan) { bought += purchases(plan)["spot"] })
	want(t, "bought, spot and dear", []int{int(bought), len(spot.Nodes), len(dear.Nodes)}, []int{1, 1, 0})
}

func TestABusyNodeIsDrainedOnlyOntoThePreferredGroup(t *testing.T) {
	w, dear, _ := failedOver()
	w.occupy(dear, node("dear-1", "cpu=4"), pod("web", "cpu=3"))
	w.nodes(node("base", "cpu=4"))
	want(t, "the nodes", drainable(w.tidy()), nil)
}

func TestNothingMovesOntoAMachineThatALoweredCapTakesBack(t *testing.T) {
	w, dear, spot := failedOver()
	w.occupy(dear, node("dear-1", "cpu=4"), pod("web", "cpu=3"))
	w.occupy(spot, node("spot-1", "cpu=4"))
	want(t, "the nodes", drainable(w.tidy()), []string{"dear-1"})
	w.Policy.MaxHourlyCost = new(8.0)
	plan := w.tidy()
	want(t, "the nodes", drainable(plan), nil)
	want(t, "needed", plan.Needed, map[string]bool{})
}

func TestAMoveBackWaitsForABudgetButNotForEver(t *testing.T) {
	w, dear, spot := failedOver()
	w.occupy(dear, node("dear-1", "cpu=4"), pod("web", "cpu=3"))
	w.occupy(spot, node("spot-1", "cpu=4"))
	w.tidy()
	w.Policy.Disruption = func([]*fit.Pod) string { return "the budget allows 0" }
	plan := w.tidy()
	want(t, "passing, and the new node kept", []bool{plan.Drains["dear-1"].Passing, plan.Needed["spot-1"]}, []bool{true, true})
	w.Now = plan.Recheck
	want(t, "needed", w.tidy().Needed, map[string]bool{})
}

func TestReplacementsThatTurnOutUselessAreBoughtEverMoreRarely(t *testing.T) {
	w, dear, spot := failedOver()
	w.occupy(dear, node("dear-1", "cpu=4"))
	w.buffer("web", 4, pod("web", "cpu=1"))
	var minutes []int
	for minute := range 120 {
		if w.Now = epoch.Add(time.Duration(minute) * time.Minute); purchases(w.tidy())["spot"] > 0 {
			minutes = append(minutes, minute)
			w.occupy(spot, node("spot-1", "cpu=500m"))
			spot.ForSale = 0
			w.tidy()
			w.remove(spot, "spot-1")
		}
	}
	want(t, "the minutes of the purchases", minutes, []int{0, 1, 6, 26, 106})
}

func TestAReplacementThatComesDuringTheBackOffIsUsed(t *testing.T) {
	w, dear, spot := failedOver()
	w.occupy(dear, node("dear-1", "cpu=4"))
	w.buffer("web", 4, pod("web", "cpu=1"))
	for range 2 {
		w.tidy()
		dear.Shrinkable = 0 // The move lapses.
		w.tidy()
		dear.Shrinkable = 1
	}
	want(t, "purchases during the back-off", purchases(w.tidy()), counts{})
	w.occupy(spot, node("spot-1", "cpu=4"))
	w.tidy()
	want(t, "needed", w.tidy().Needed, map[string]bool{"spot-1": true})
}

func TestFailingOverAndBackComesToRest(t *testing.T) {
	check(t, propertyCases/2, func(t *rapid.T) {
		w := drawScene(t).buyersOnly().spreadAlone().withPrices(t)
		groups := slices.Clone(w.Groups)
		for i := range w.Groups {
			if g := &w.Groups[i]; rapid.Bool().Draw(t, "fails") {
				g.ForSale, g.Failing = 0, g.Template
			}
		}
		for _, d := range w.Demands {
			d.AllOrNothing, d.MaxHourlyCost = draw(t, "gang", false, false, true), draw(t, "own cap", nil, nil, new(17.0))
		}
		limit := draw(t, "cap", 9.0, 20, 1000)
		w.Policy.MaxHourlyCost = &limit
		w.rest(func(*fit.Plan) {})
		for i := range w.Groups {
			w.Groups[i].ForSale, w.Groups[i].Failing = groups[i].ForSale-w.Groups[i].Size, nil
		}
		if w.rest(func(*fit.Plan) {
			if w.bill() > limit+1e-6 {
				t.Fatalf("the bill is %v under a cap of %v", w.bill(), limit)
			}
		}) == nil {
			t.Fatal("machines are bought and given back for ever")
		}
	})
}
