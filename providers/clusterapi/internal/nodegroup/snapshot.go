package nodegroup

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/fit"
)

// Snapshot is all node groups as they stood when a plan was made.
type Snapshot struct {
	Buffers []*providers.Buffer
	// Pending says that the caches are still filling. Problem says why nothing can be bought or given back.
	Pending bool
	Problem error

	// Groups is sorted by ID, and Failing is the part of it that has a Failure.
	Groups, Failing []*Group
	ByID            map[string]*Group
	// Orphans are machines with a marker of ours whose group Headroom no longer manages.
	Orphans []*Member
	// DeletingNodes names the nodes outside those groups whose Machine is being deleted.
	DeletingNodes []string
	// Marked are the nodes that carry a marker of ours, at that Version of the view.
	Marked  []*corev1.Node
	Version uint64

	// positions holds where in Groups each node is, and deleting the members of DeletingNodes.
	positions map[string]position
	deleting  map[string]*Member
}

type position struct{ group, member int }

// NewSnapshot returns a snapshot without groups. Call Index once all have been added.
func NewSnapshot(buffers []*providers.Buffer) *Snapshot {
	return &Snapshot{Buffers: buffers, ByID: map[string]*Group{}, deleting: map[string]*Member{}}
}

// Add takes in the next group.
func (s *Snapshot) Add(g *Group) {
	s.Groups, s.ByID[g.ID] = append(s.Groups, g), g
	if g.Failure != "" {
		s.Failing = append(s.Failing, g)
	}
}

// AddUnmanaged takes in a machine of our cluster that is in none of the groups.
func (s *Snapshot) AddUnmanaged(m *Member) {
	if m.Deleting && m.Node != nil {
		s.DeletingNodes, s.deleting[m.Node.Name] = append(s.DeletingNodes, m.Node.Name), m
	}
	if m.MarkedByUs || m.Hooked {
		s.Orphans = append(s.Orphans, m)
	}
}

// Index completes the snapshot. It shares with the last one, which may be nil, whatever has not changed.
func (s *Snapshot) Index(view fit.View, last *Snapshot) {
	if s.Version = view.Version(); last != nil && last.Version == s.Version {
		s.Marked = last.Marked
	} else {
		for n := range view.Nodes() {
			if n.Marked() {
				s.Marked = append(s.Marked, n.Object())
			}
		}
	}
	if last != nil && slices.EqualFunc(last.Groups, s.Groups, sameNodes) {
		s.positions = last.positions
		return
	}
	s.positions = map[string]position{}
	for i, g := range s.Groups {
		for j, m := range g.Members {
			if m.Node != nil {
				s.positions[m.Node.Name] = position{i, j}
			}
		}
	}
}

func sameNodes(a, b *Group) bool {
	return slices.EqualFunc(a.Members, b.Members, func(x, y *Member) bool {
		return x == y || x.Node == y.Node || x.Node != nil && y.Node != nil && x.Node.Name == y.Node.Name
	})
}

// Member returns the machine of the node with that name, if it is in one of the groups or is being deleted; or nil.
func (s *Snapshot) Member(node string) *Member {
	if p, found := s.positions[node]; found && s.deleting[node] == nil {
		return s.Groups[p.group].Members[p.member]
	}
	return s.deleting[node]
}
