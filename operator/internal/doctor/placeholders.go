package doctor

import (
	"context"

	"github.com/headroom-operator/headroom/operator/internal/installation"
)

// checkPlaceholderRights looks for the rights without which placeholders work, but less well.
func (e *Exam) checkPlaceholderRights(ctx context.Context) {
	if !e.uses("placeholder") {
		return
	}
	// checkRights has reported any error in asking.
	_ = e.checkOptionalRights(ctx, "placeholders", "Headroom", []optionalRight{
		{installation.Right{Verbs: "list watch", Resources: "events", Namespace: e.Namespace}, "a buffer does not say when an autoscaler refuses to add a node"},
		{installation.Right{Verbs: "patch", Resources: "pods", Namespace: e.Namespace}, "`kubectl drain` needs --force for placeholders of an earlier release"},
		{installation.Right{Verbs: "list watch", Group: "karpenter.sh", Resources: "nodepools"}, "prices on Karpenter's NodePools are not read"},
	})
}
