package clusterapi

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/observability"
	"github.com/headroom-operator/headroom/providers"
)

// announce logs something, and makes it an event on the group and on the buffers.
func (s *survey) announce(ctx context.Context, g *group, buffers []types.UID, kind, reason, message string) {
	observability.Log(ctx).Info("Node group event", "group", g.id, "reason", reason, "message", message)
	s.config.Events.Event(g.reference(), kind, reason, message)
	for _, b := range s.buffersAmong(buffers) {
		s.Events.Event(b.Object, kind, reason, message)
	}
}

func (s *survey) buffersAmong(uids []types.UID) []*providers.Buffer {
	wanted := make(map[types.UID]bool, len(uids))
	for _, uid := range uids {
		wanted[uid] = true
	}
	var found []*providers.Buffer
	for _, b := range s.buffers {
		if wanted[b.UID] {
			found = append(found, b)
		}
	}
	return found
}

// concerned returns the buffers that the group's machines were bought for or,
// if a restart has lost that, some that could use them.
func (s *survey) concerned(g *group) (uids []types.UID) {
	s.remember(g.UID, func(m *memo) { uids = slices.Collect(maps.Keys(m.buyers)) })
	if len(uids) > 0 || g.template == nil {
		return uids
	}
	for _, b := range s.buffers {
		if len(uids) < maxBuyers && b.Shape.Selects(g.template) {
			uids = append(uids, b.UID)
		}
	}
	return uids
}

func (s *survey) warnIfBroken(ctx context.Context, g *group) {
	var message string
	if g.broken != nil {
		message = fmt.Sprintf("Headroom leaves this node group alone: %v", g.broken)
	} else if g.undescribed != "" && g.template == nil && g.replicas == 0 {
		message = "Headroom cannot buy on this node group: " + g.undescribed
	}
	if s.news(g.UID, crds.EventInvalidNodeGroup, message) {
		s.announce(ctx, g, nil, corev1.EventTypeWarning, crds.EventInvalidNodeGroup, message)
	}
}

func plural(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// some lists names, as many as a message has room for.
func some(names []string) string {
	const most = 5
	names = slices.Sorted(slices.Values(names))
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// maxBuyers bounds the buffers that are named in, and told of, one group's change.
const maxBuyers = 32
