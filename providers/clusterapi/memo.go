package clusterapi

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
)

// memo is what is kept about a group between surveys, under the provider's lock.
type memo struct {
	// live is the group as we last wrote or read it. It overlays the cache until that has caught up.
	live *scalable
	// unsure says that a write's outcome is not known, so nothing may be bought until the group has been read.
	unsure bool

	// arrived holds the nodes that have been seen usable, and idle since when each has not been needed.
	arrived map[types.UID]bool
	idle    map[string]time.Time
	// missingSince is since when some replica has had no Machine; zero if all have one.
	missingSince time.Time
	// markedAt is when every machine had its taint and mark, in the give-back that began at markedFor.
	markedAt, markedFor time.Time

	// bought is the size that we last raised the group to, until somebody lowers it; reverts are the times that they did.
	bought   int64
	boughtAt time.Time
	reverts  []time.Time
	// backoff stands in for the stored one, which a refusal or a rival can keep from being stored.
	backoff *backoff
	stall   stall
	aside   aside
	// buyers are the buffers to tell when machines go back.
	buyers map[types.UID]bool

	// learnt is the template that the nodes in learntFrom gave.
	learnt     *corev1.Node
	learntFrom []*corev1.Node
	// said holds the last message of each kind of event that would otherwise repeat.
	said map[string]string
}

func (p *provider) memoOf(uid types.UID) *memo {
	m := p.memos[uid]
	if m == nil {
		m = &memo{buyers: map[types.UID]bool{}, said: map[string]string{}}
		p.memos[uid] = m
	}
	return m
}

// remember runs change on a group's memo under the lock.
func (p *provider) remember(uid types.UID, change func(*memo)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(p.memoOf(uid))
}

// newest returns the cached group, or our own copy if that is newer. m may be nil.
func (m *memo) newest(cached *scalable) *scalable {
	if m == nil || m.live == nil {
		return cached
	}
	if newer(m.live, cached) {
		return m.live
	}
	return cached
}

func newer(a, b *scalable) bool {
	order, err := resourceversion.CompareResourceVersion(a.ResourceVersion, b.ResourceVersion)
	if err != nil {
		return a.Generation > b.Generation
	}
	return order > 0
}

// news reports whether message differs from the last one of its kind; "" clears that.
func (p *provider) news(uid types.UID, kind, message string) (differs bool) {
	p.remember(uid, func(m *memo) {
		differs = message != "" && m.said[kind] != message
		m.said[kind] = message
	})
	return differs
}

// said returns the last message of a kind.
func (p *provider) said(uid types.UID, kind string) (message string) {
	p.remember(uid, func(m *memo) { message = m.said[kind] })
	return message
}
