package soak

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const figureLures = "give-backs beside busy nodes"

// lure sets up what random demand seldom does: a give-back while the first nodes
// are empty and bought ones are busy. Neither may go, and the empty bought ones must.
func (p *pool) lure(ctx context.Context) {
	if len(p.groups) == 0 {
		return
	}
	p.wishForOnly(ctx, 1)
	p.addPods(ctx, max(perNode+2-len(p.pods), 0))
	p.awaitRight(ctx)

	// One chunk more than there is room for buys a machine that no pod is on.
	busy := p.awaitLayout(ctx)
	p.wishForOnly(ctx, len(busy)*perNode-len(p.pods)+1)
	p.awaitRight(ctx)
	if p.emptyBought(p.awaitLayout(ctx)) != "" {
		p.count(figureLures, 1)
	}

	for _, node := range p.firstNodes {
		for _, name := range busy[node] {
			p.removePod(ctx, name)
		}
	}
	p.wishFor(ctx, 0, wish{})
	p.await(ctx, "the empty machines of "+p.name+" must go back", p.boughtNodesAreBusy)
	p.endRound(ctx)
}

func (p *pool) wishForOnly(ctx context.Context, chunks int) {
	p.wishFor(ctx, 0, wish{p.anyStrategy(), chunks})
	for i := 1; i < len(p.wishes); i++ {
		p.wishFor(ctx, i, wish{})
	}
}

// layout returns the pods on each of the pool's nodes.
func (p *pool) layout(ctx context.Context) (map[string][]string, error) {
	nodes, err := p.nodes(ctx)
	if err != nil {
		return nil, err
	}
	pods, err := p.Kube.CoreV1().Pods(p.name).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	layout := map[string][]string{}
	for _, node := range nodes {
		layout[node.Name] = nil
	}
	for _, pod := range pods.Items {
		layout[pod.Spec.NodeName] = append(layout[pod.Spec.NodeName], pod.Name)
	}
	return layout, nil
}

func (p *pool) awaitLayout(ctx context.Context) (layout map[string][]string) {
	p.await(ctx, "list the nodes and pods of "+p.name, func(ctx context.Context) (err error) {
		layout, err = p.layout(ctx)
		return err
	})
	return layout
}

// emptyBought returns a node that was bought and has no pod, or "".
func (p *pool) emptyBought(layout map[string][]string) string {
	for node, pods := range layout {
		if len(pods) == 0 && !slices.Contains(p.firstNodes, node) {
			return node
		}
	}
	return ""
}

func (p *pool) boughtNodesAreBusy(ctx context.Context) error {
	layout, err := p.layout(ctx)
	if node := p.emptyBought(layout); node != "" {
		return fmt.Errorf("the node %s is empty", node)
	}
	return err
}
