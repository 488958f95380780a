package soak

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// lure sets up what random demand seldom does: a give-back while the first nodes
// are empty and bought ones are busy. Neither may go, and the empty bought ones must.
func (p *pool) lure(ctx context.Context) {
	if len(p.groups) == 0 {
		return
	}
	p.wishFor(ctx, 0, wish{p.anyStrategy(), perNode})
	p.addPods(ctx, max(2*perNode-len(p.pods), 0))
	p.await(ctx, "the buffers of "+p.name+" must come right", p.buffersAreRight)
	p.endRound(ctx)

	var placed map[string][]string
	p.await(ctx, "list the pods of "+p.name, func(ctx context.Context) (err error) {
		placed, err = p.podsByNode(ctx)
		return err
	})
	for _, node := range p.firstNodes {
		for _, name := range placed[node] {
			p.removePod(ctx, name)
		}
	}
	for i := range p.wishes {
		p.wishFor(ctx, i, wish{})
	}
	p.await(ctx, "the empty machines of "+p.name+" must go back", p.boughtNodesAreBusy)
	p.endRound(ctx)
}

func (p *pool) podsByNode(ctx context.Context) (map[string][]string, error) {
	pods, err := p.Kube.CoreV1().Pods(p.name).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	placed := map[string][]string{}
	for _, pod := range pods.Items {
		placed[pod.Spec.NodeName] = append(placed[pod.Spec.NodeName], pod.Name)
	}
	return placed, nil
}

func (p *pool) boughtNodesAreBusy(ctx context.Context) error {
	placed, err := p.podsByNode(ctx)
	if err != nil {
		return err
	}
	nodes, err := p.nodes(ctx)
	if i := slices.IndexFunc(nodes, func(n corev1.Node) bool { return placed[n.Name] == nil && !slices.Contains(p.firstNodes, n.Name) }); i >= 0 {
		return fmt.Errorf("the node %s is empty", nodes[i].Name)
	}
	return err
}
