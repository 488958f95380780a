package fit

import (
	"cmp"
)

// byTurn orders claims: by mode, then the most constrained, the largest, the oldest.
func byTurn(a, b *claim) int {
	var first, last int
	if a.demand != nil {
		first = cmp.Or(cmp.Compare(a.demand.Mode, b.demand.Mode), trueFirst(a.demand.WholeNodes, b.demand.WholeNodes))
	} else {
		first = cmp.Compare(b.Priority, a.Priority)
	}
	if order := cmp.Or(first,
		cmp.Compare(len(b.Requests.other), len(a.Requests.other)),
		cmp.Compare(a.reach, b.reach),
		trueFirst(a.mindsPods(), b.mindsPods()),
		cmp.Compare(b.Requests.cpu, a.Requests.cpu),
		cmp.Compare(b.Requests.memory, a.Requests.memory),
	); order != 0 {
		return order
	}
	if a.demand != nil {
		last = a.demand.Created.Compare(b.demand.Created)
	}
	return cmp.Or(last, cmp.Compare(a.id, b.id))
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}
