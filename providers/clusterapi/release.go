package clusterapi

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-operator/headroom/crds"
)

// machineStep lifts drain hooks from empty nodes, and marks that no list accounts for. g may be nil.
func (t *turn) machineStep(g *group, members []*member) *step {
	var due []*member
	for _, m := range members {
		if m.machine == nil || !m.ourMark && !m.hook {
			continue
		}
		if m.deleting() && m.hook && (m.keepers == 0 || !t.warnedOfHold(m)) || !m.deleting() && (g == nil || !g.books.state.Leaving.has(m.machine)) {
			due = append(due, m)
		}
	}
	if len(due) == 0 {
		return nil
	}
	return &step{"release machines", func(ctx context.Context) error {
		for _, m := range due {
			if err := t.release(ctx, g, m); err != nil {
				return err
			}
		}
		return nil
	}}
}

func (t *turn) release(ctx context.Context, g *group, m *member) error {
	if !m.deleting() {
		// Another leader may have listed it since; a decrement without the mark could take any machine.
		if err := t.confirmUnchanged(ctx, g); err != nil {
			return err
		}
		return t.editMachine(ctx, m.machine, false, false)
	}
	empty, err := t.liveEmpty(ctx, m)
	switch {
	case err != nil:
		return err
	case empty:
		return t.editMachine(ctx, m.machine, m.ourMark, false)
	case m.keepers == 0:
		return errStale // The cache has yet to show the pod.
	}
	message := fmt.Sprintf("A pod reached the node of the machine %s as it was being given back. Its drain is held until the node is empty; "+
		"remove the annotation %s to let it go on.", m.Name, crds.AnnotationDrainHook)
	if g != nil && t.news(g.UID, crds.EventDrainHeld+m.Name, m.Name) {
		t.announce(ctx, g, t.concerned(g), corev1.EventTypeWarning, crds.EventDrainHeld, message)
	}
	return nil
}

func (t *turn) warnedOfHold(m *member) bool {
	return m.group == nil || t.said(m.group.UID, crds.EventDrainHeld+m.Name) != ""
}
