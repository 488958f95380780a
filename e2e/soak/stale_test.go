package soak

import (
	"context"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab/proxy"
)

const blindPool = "blind"

// A blinding takes one watch away from the operator.
type blinding struct {
	resource string
	// silent leaves the watch open. Otherwise it is cut, and refused.
	silent, ofMachines bool
}

// The first comes under the old rights, and the others in the waves of the whole storm.
var blindings = []blinding{{resource: "pods"}, {resource: "machines", ofMachines: true}, {resource: "nodes"}, {resource: "pods", silent: true}}

// blind takes a buffer's room while a watch of the running operator is stale. The buffer must say so, and the same process must recover.
func (c *crew) blind(ctx context.Context, b blinding) {
	p := c.pool(blindPool)
	c.lone.awaitReady(ctx)
	p.wishFor(ctx, 0, wish{crds.StrategyActiveCapacity, perNode})
	p.awaitRight(ctx)

	route, admission := c.workload, p.says(metav1.ConditionUnknown, crds.ReasonStaleView)
	if b.ofMachines {
		route, admission = c.management, p.says(metav1.ConditionFalse, crds.ReasonProviderUnavailable)
	}
	watches := func(r proxy.Request) bool {
		return r.Method == http.MethodGet && strings.HasSuffix(r.Path, "/"+b.resource) && !strings.Contains(r.Path, "/namespaces/")
	}
	var lift func()
	if b.silent {
		lift = route.Mute(watches)
	} else {
		lift = route.Refuse(watches).Lift
		route.Cut(watches)
	}
	p.addPods(ctx, 1)
	c.await(ctx, "a buffer must tell of a stale view of "+b.resource, admission)
	lift()
	p.awaitRight(ctx)
	c.await(ctx, "a buffer must recover from a stale view of "+b.resource, p.says(metav1.ConditionFalse, crds.ReasonInfeasible))
	p.empty(ctx)
	c.count("stale views", 1)
}
