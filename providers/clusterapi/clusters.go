package clusterapi

import (
	"fmt"
	"maps"
	"slices"

	"github.com/headroom-operator/headroom/providers/fit"
)

// evidence is what a cluster's machines say about whose nodes they are.
type evidence struct{ sure, linked, unlinked bool }

func (e *evidence) add(node *fit.Node, sure, hasNode bool) {
	e.sure, e.linked, e.unlinked = e.sure || sure, e.linked || node != nil, e.unlinked || node == nil && hasNode
}

// ourClusters decides whose groups may be written. A management cluster holds
// many clusters' groups, and scaling another's would buy machines that never join ours.
func (p *provider) ourClusters(seen map[clusterID]*evidence) (map[clusterID]bool, error) {
	maps.DeleteFunc(seen, func(id clusterID, _ *evidence) bool { return !scopes(p.config.Scopes).hasCluster(id) })
	maps.DeleteFunc(p.proven, func(id clusterID, _ bool) bool { return seen[id] == nil })
	ours := map[clusterID]bool{}
	var names, elsewhere []string
	for id, e := range seen {
		if e.sure {
			p.proven[id] = true // A group at zero has nothing to show.
		}
		switch {
		case p.proven[id]:
			ours[id] = true
		case e.unlinked && !e.linked:
			elsewhere = append(elsewhere, id.String())
		case len(seen) == 1 || p.names(id, seen):
			ours[id] = true
		default:
			names = append(names, id.String())
		}
	}
	const fix = "name ours with --node-group-auto-discovery=clusterapi:namespace=NAMESPACE,clusterName=NAME"
	switch {
	case len(ours) > 0 || len(seen) == 0:
		return ours, nil
	case len(names) > 0:
		return nil, fmt.Errorf("no Machine is a Node of this cluster yet, so it could be any of %s: %s", some(append(names, elsewhere...)), fix)
	default:
		return nil, fmt.Errorf("the Machines of %s have Nodes that are not in this cluster: check --kubeconfig and --cloud-config, or %s", some(elsewhere), fix)
	}
}

// names reports whether a scope singles the cluster out by name.
func (p *provider) names(id clusterID, seen map[clusterID]*evidence) bool {
	return slices.ContainsFunc(p.config.Scopes, func(s Scope) bool {
		for other := range seen {
			if other != id && s.hasCluster(other) {
				return false
			}
		}
		return s.cluster != "" && s.hasCluster(id)
	})
}
