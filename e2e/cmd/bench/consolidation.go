package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-operator/headroom/crds"
)

// podsOnALightNode is what a burst has left behind there.
const podsOnALightNode = 5

// consolidation opts every busy pool in, and has Headroom find that it bought the newest nodes of each, which are lightly
// used. The default delay outlasts the scene, so Headroom keeps making sure that they could be drained, and evicts nothing.
var consolidation = &feature{prepare: optIn, check: checkChosenToDrain}

// lightNodes is about one in fifty, and the same number in each busy pool.
func (s size) lightNodes() int { return busyPools * max(s.nodes/50/busyPools, 1) }

// fullNodes is the number of busy nodes that have all their pods. The light ones come after them.
func (w *world) fullNodes() int {
	if slices.Contains(w.variant.features, consolidation) {
		return w.busyNodes() - w.lightNodes()
	}
	return w.busyNodes()
}

func (w *world) hasPod(i int) bool {
	return i%w.busyNodes() < w.fullNodes() || i/w.busyNodes() < podsOnALightNode
}

func optIn(ctx context.Context, w *world) error {
	for pool := range busyPools {
		var created int64
		machines := map[int64][]string{}
		for node := pool; node < w.busyNodes()-w.lightNodes(); node += busyPools {
			created = max(created, w.created[node])
			machines[w.created[node]] = append(machines[w.created[node]], nodeName(node))
		}
		state, err := json.Marshal(fields{"replicas": w.busyNodes() / busyPools, "before": fields{"created": created, "machines": machines[created]}})
		if err != nil {
			return err
		}
		if err := w.patchGroup(ctx, busyPool(pool), fields{"metadata": fields{"annotations": fields{
			crds.AnnotationConsolidate: "true", crds.AnnotationAdded: fmt.Sprint(w.lightNodes() / busyPools), crds.AnnotationState: string(state),
		}}}); err != nil {
			return err
		}
	}
	return w.AllowEvictions(ctx)
}

// checkChosenToDrain looks for the taint that a node gets once a plan without it has found room for its pods.
func checkChosenToDrain(ctx context.Context, s *session) error {
	nodes, err := s.kube.CoreV1().Nodes().List(ctx, everyObject)
	if err != nil {
		return err
	}
	chosen := slices.DeleteFunc(nodes.Items, func(node corev1.Node) bool {
		return !slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == crds.TaintAvoid })
	})
	log.Printf("  %d of %d lightly used nodes are waiting to be drained", len(chosen), s.lightNodes())
	if len(chosen) == 0 {
		return errors.New("no node has been chosen for a drain")
	}
	return nil
}
