package actuate

import (
	"github.com/headroom-operator/headroom/pipeline/internal/result"
	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/fit"
)

// bufferList is the translated buffers as a plan takes them. It is kept until one of them changes.
type bufferList struct {
	// translated and contested are the versions of those stores.
	translated, contested uint64

	entries []bufferEntry
	demands []*fit.Demand
	served  map[string][]*providers.Buffer
	// pruned says that the results of all other buffers have been removed.
	pruned bool
}

type bufferEntry struct {
	*result.Translated
	// elsewhere says that Karpenter keeps the buffer's room.
	elsewhere bool
	// published is the last result that publish has handled, or nil.
	published *result.Placed
}

// currentBuffers returns the list, which it makes anew if it is out of date.
func (s *Stage) currentBuffers() *bufferList {
	last, translated, contested := s.buffers, s.Results.Translated.Version(), s.Results.Contested.Version()
	if last != nil && last.translated == translated && last.contested == contested {
		return last
	}
	published := map[*result.Translated]*result.Placed{}
	if last != nil {
		for _, e := range last.entries {
			published[e.Translated] = e.published
		}
	}
	list := &bufferList{translated: translated, contested: contested, served: map[string][]*providers.Buffer{}}
	for _, t := range s.Results.Translated.All() {
		entry := bufferEntry{Translated: t, published: published[t]}
		if granted := t.Granted; granted != nil {
			if stale, rival := t.StaleInput != "", s.Results.Contested.Get(result.KeyOf(t.Buffer)); stale || rival != nil {
				granted, entry.elsewhere = new(*granted), rival != nil && *rival == result.Karpenter
				granted.Frozen, granted.Stale, granted.ServedElsewhere = true, stale, entry.elsewhere
			}
			list.served[t.Provider], list.demands = append(list.served[t.Provider], granted), append(list.demands, &granted.Demand)
		}
		list.entries = append(list.entries, entry)
	}
	s.buffers = list
	return list
}
