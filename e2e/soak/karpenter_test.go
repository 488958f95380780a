package soak

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
	"github.com/headroom-operator/headroom/e2e/lab/sim"
)

const karpenterPool = "karpenter"

func oneToAHost(pod *corev1.PodTemplateSpec) {
	pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
		{TopologyKey: corev1.LabelHostname, LabelSelector: metav1.SetAsLabelSelector(pod.Labels)},
	}}}
}

func (p *pool) startKarpenter(ctx context.Context) error {
	karpenter, err := p.StartKarpenter(ctx, lab.KarpenterOptions{BatchIdle: 300 * time.Millisecond, BatchMax: 2 * time.Second})
	if err != nil {
		return err
	}
	// Only a pool that is held can be paused.
	p.nodePool, err = karpenter.AddNodePool(ctx, lab.NodePoolSpec{Name: p.name, NodeLabels: map[string]string{poolKey: p.name}, Boot: sim.Held()})
	if err == nil {
		p.nodePool.Boot(math.MaxInt32)
	}
	return err
}

// besideKarpenter keeps room for pods that keep one to a host. It begins without nodes, so Karpenter adds each for a pod or a placeholder.
func (p *pool) besideKarpenter(ctx context.Context, _ int) {
	p.awaitSignal(ctx, p.newRights) // The release's policy allows no blocker.
	p.addPods(ctx, 1+p.random.IntN(2))
	p.wishForOnly(ctx, 1)
	p.await(ctx, "the pods of "+p.name+" must run", p.podsRun)
	p.burstOf(ctx, 2)
	p.await(ctx, "the placeholders and blockers must come right", p.hostsAreRight)
	p.count("hosts with a blocker", len(p.pods))

	p.empty(ctx)
	p.await(ctx, "remove Karpenter's nodes", func(ctx context.Context) error {
		deleted := p.Dynamic.Resource(lab.NodeClaims).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{})
		nodes, err := p.nodes(ctx)
		if len(nodes) > 0 {
			// Karpenter leaves a node behind if its claim goes before the node has registered.
			return errors.Join(fmt.Errorf("%s is left", nodes[0].Name), p.DeleteNode(ctx, nodes[0].Name))
		}
		return errors.Join(deleted, err)
	})
}

func (p *pool) hostsAreRight(ctx context.Context) error {
	buffer, err := p.Buffers(p.name).Get(ctx, bufferName(0), metav1.GetOptions{})
	if err != nil {
		return err
	}
	placeholders, placeholdersErr := p.pausePods(ctx, crds.LabelBuffer, buffer)
	blockers, blockersErr := p.pausePods(ctx, crds.LabelBlocks, buffer)
	pods, err := p.Kube.CoreV1().Pods(p.name).List(ctx, metav1.ListOptions{})
	if err := errors.Join(placeholdersErr, blockersErr, err, availableIs(buffer, metav1.ConditionTrue, "")); err != nil {
		return err
	}
	return keptApart(p.chunks(), hosts(pods.Items), hosts(blockers), hosts(placeholders))
}

func hosts(pods []corev1.Pod) (names []string) {
	for _, pod := range pods {
		names = append(names, pod.Spec.NodeName)
	}
	slices.Sort(names)
	return names
}

// keptApart takes sorted hosts. Each pod's must have one blocker, and each chunk a host of its own.
func keptApart(chunks int, pods, blockers, placeholders []string) error {
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(pods, placeholders))))
	if !slices.Equal(blockers, pods) || len(placeholders) != chunks || len(all) != len(pods)+chunks || slices.Contains(all, "") {
		return fmt.Errorf("the pods are on %q, the blockers on %q, and the placeholders for %d chunks on %q", pods, blockers, chunks, placeholders)
	}
	return nil
}
