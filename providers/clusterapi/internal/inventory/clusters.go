package inventory

import (
	"fmt"
	"maps"
	"slices"

	"github.com/headroom-operator/headroom/providers/clusterapi/internal/events"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/objects"
)

// evidence is what a Cluster's machines show about whether it is the one that Headroom serves.
type evidence struct {
	// sure says that one of its machines is certainly a Node here, and linked that one seems to be.
	sure, linked bool
	// unlinked says that one of its machines has a Node that is not here.
	unlinked bool
}

func (e evidence) or(other evidence) evidence {
	return evidence{e.sure || other.sure, e.linked || other.linked, e.unlinked || other.unlinked}
}

// ourClusters decides whose groups may be written. A management cluster holds many clusters'
// groups, and scaling another's would buy machines that never join ours.
func (b *Builder) ourClusters(seen map[objects.ClusterID]evidence) (map[objects.ClusterID]bool, error) {
	maps.DeleteFunc(seen, func(id objects.ClusterID, _ evidence) bool { return !b.Scopes.HasCluster(id) })
	ours, proven := map[objects.ClusterID]bool{}, map[objects.ClusterID]bool{}
	var possible, elsewhere []string
	for id, e := range seen {
		switch {
		case e.sure || b.proven[id]:
			ours[id], proven[id] = true, true
		case e.unlinked && !e.linked:
			elsewhere = append(elsewhere, id.String())
		case len(seen) == 1 || b.named(id, seen):
			ours[id] = true
		default:
			possible = append(possible, id.String())
		}
	}
	b.proven = proven
	const fix = "name ours with --node-group-auto-discovery=clusterapi:namespace=NAMESPACE,clusterName=NAME"
	switch {
	case len(ours) > 0 || len(seen) == 0:
		return ours, nil
	case len(possible) > 0:
		return nil, fmt.Errorf("no Machine is a Node of this cluster yet, so it could be any of %s: %s", events.List(append(possible, elsewhere...)), fix)
	default:
		return nil, fmt.Errorf("the Machines of %s have Nodes that are not in this cluster: check --kubeconfig and --cloud-config, or %s", events.List(elsewhere), fix)
	}
}

// named reports whether a scope singles the cluster out by name.
func (b *Builder) named(id objects.ClusterID, seen map[objects.ClusterID]evidence) bool {
	return slices.ContainsFunc(b.Scopes, func(s Scope) bool {
		for other := range seen {
			if other != id && s.hasCluster(other) {
				return false
			}
		}
		return s.cluster != "" && s.hasCluster(id)
	})
}
