package clusterapi

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	k8sfields "k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/providers/fit"
)

// Nothing is deleted on the word of a cache. This file asks the servers.

type liveGroup struct {
	group    *group
	sets     []*scalable
	machines []*machine
}

// readLive returns errStale if the group is not the one that the plan saw.
func (t *turn) readLive(ctx context.Context, g *group) (*liveGroup, error) {
	object, err := t.reread(ctx, g.scalable)
	if err != nil {
		return nil, err
	}
	if object == nil || !t.keys.sameBasis(object, g.scalable) {
		return nil, errStale
	}
	live, owners := &liveGroup{group: &group{scalable: object}}, map[types.UID]bool{g.UID: true}
	if g.kind == kindDeployment {
		if err := t.each(ctx, kindSet, g.Namespace, func(u *unstructured.Unstructured) {
			if owner, _ := ownerOf(u, kindDeployment); owner == g.UID {
				live.sets, owners[u.GetUID()] = append(live.sets, t.keys.readScalable(u)), true
			}
		}); err != nil {
			return nil, err
		}
	}
	return live, t.each(ctx, kindMachine, g.Namespace, func(u *unstructured.Unstructured) {
		if owner, _ := ownerOf(u, kindSet, kindPool); owners[owner] {
			live.machines = append(live.machines, t.keys.readMachine(u))
		}
	})
}

// each lists a kind in pages. Selectors can overlap, so callers go by owner instead.
func (t *turn) each(ctx context.Context, kind, namespace string, visit func(*unstructured.Unstructured)) error {
	for options := (metav1.ListOptions{Limit: 250}); t.served.has(kind); {
		list, err := t.client(kind, namespace).List(ctx, options)
		if err != nil {
			return fmt.Errorf("list %s objects: %w", kind, err)
		}
		for i := range list.Items {
			visit(&list.Items[i])
		}
		if options.Continue = list.GetContinue(); options.Continue == "" {
			break
		}
	}
	return nil
}

// confirmUnchanged returns errStale unless the group, which may be nil, is as the plan saw it.
func (t *turn) confirmUnchanged(ctx context.Context, g *group) error {
	if g == nil {
		return nil
	}
	live, err := t.reread(ctx, g.scalable)
	if err == nil && live != nil && !t.keys.sameBasis(live, g.scalable) {
		return errStale
	}
	return err
}

// liveEmpty reports whether the member's node has only pods that may go with it.
func (t *turn) liveEmpty(ctx context.Context, m *member) (bool, error) {
	name := m.nodeName
	if m.node != nil {
		name = m.node.Name
	}
	if name == "" {
		return true, nil
	}
	pods, err := t.Kube.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: k8sfields.OneTermEqualSelector("spec.nodeName", name).String()})
	if err != nil {
		return false, fmt.Errorf("list the pods on %s: %w", name, err)
	}
	for i := range pods.Items {
		if fit.NewPod(&pods.Items[i], t.Namespace).KeepsNode() {
			return false, nil
		}
	}
	return true, nil
}

// liveLeavable reports whether the member's node is tainted and empty and, if it
// goes for having failed, still not usable.
func (t *turn) liveLeavable(ctx context.Context, g *group, m *member, asFailed bool) (bool, error) {
	if m.node != nil {
		node, err := t.Kube.CoreV1().Nodes().Get(ctx, m.node.Name, metav1.GetOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return false, fmt.Errorf("read the node %s: %w", m.node.Name, err)
		}
		if err == nil && (!marksOf(node).leaving || pinnedByOthers(node) || asFailed && (marksOf(node).wasUsable || t.lacks(g, node, false) == "")) {
			return false, nil
		}
	}
	return t.liveEmpty(ctx, m)
}
