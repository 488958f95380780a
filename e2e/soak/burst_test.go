package soak

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const figureBursts = "bursts into a buffer that said True"

// burst gives the pool one buffer of a new size, and takes it at its word as soon as it says True.
func (p *pool) burst(ctx context.Context) {
	p.wishForOnly(ctx, 1)
	p.awaitRight(ctx)
	least, most := 2, p.capacity()-len(p.pods)
	// A promise that comes too early shows only if the room has yet to be bought.
	if !p.hasBurst || p.random.IntN(3) > 0 {
		least = min(max(least, len(p.awaitLayout(ctx))*perNode-len(p.pods)+1), most)
	}
	p.hasBurst = true
	p.burstOf(ctx, min(least+p.random.IntN(perNode), most))
}

// burstOf needs a pool whose pods all run, and whose only buffer asks for another number of chunks.
func (p *pool) burstOf(ctx context.Context, chunks int) {
	// A status about the new size is then about the nodes and pods as they are, and no dead operator's last word.
	p.awaitFreshView(ctx)
	p.wishFor(ctx, 0, wish{p.anyStrategy(), chunks})
	p.await(ctx, "the buffer of "+p.name+" must become available", p.says(metav1.ConditionTrue, ""))

	// No machine arrives, so the pods run only if the room was there.
	for _, group := range p.groups {
		defer group.Pause()()
	}
	if p.nodePool != nil {
		defer p.nodePool.Pause()()
	}
	before := len(p.pods)
	p.addPods(ctx, chunks)
	p.await(ctx, fmt.Sprintf("the buffer of %s promised room for %d pods", p.name, chunks), p.podsRun)
	p.count(figureBursts, 1)
	p.count("pods of those bursts", chunks)
	for _, name := range slices.Clone(p.pods[before:]) {
		p.removePod(ctx, name)
	}
}
