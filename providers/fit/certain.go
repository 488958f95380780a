package fit

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// For most shapes the number of pods that bind does not depend on which node the
// scheduler picks for each. This file bounds it from below where it does.

// findCertain must run before any buffer is placed: the scheduler knows nothing
// of buffers, so it may pick any room that no pod has.
func (p *placer) findCertain(c *Cluster) {
	var host, wide *skew
	var wideKeys []string
	for _, k := range p.skews {
		if k.self && k.key == corev1.LabelHostname {
			host = k
		} else if k.self && !k.vacuous() {
			wide, wideKeys = k, append(wideKeys, k.key)
		}
	}
	for _, t := range p.avoid {
		if t.self && t.key != corev1.LabelHostname && !slices.Contains(wideKeys, t.key) {
			wideKeys = append(wideKeys, t.key)
		}
	}
	switch {
	case len(wideKeys) > 1:
		p.certain, p.doubt = 1, "spread or anti-affinity over several topology keys besides the hostname"
	case p.gathers && (host != nil || len(wideKeys) > 0):
		p.certain, p.doubt = 1, "affinity among its own pods together with spread or anti-affinity beyond the hostname"
	case p.gathers:
		p.certain = p.smallestGathering(c.index.admitting(p.rules))
	case host != nil && len(wideKeys) == 1:
		p.certain = p.worstNestedSpread(c.index.admitting(p.rules), host, wide, wideKeys[0])
	}
}

// smallestGathering returns the room of the smallest domain that the first pod,
// which all others must follow, could land in.
func (p *placer) smallestGathering(nodes []*Node) int64 {
	domains := map[string]int64{}
	for _, n := range nodes {
		if room := p.room(n, n.unclaimed); room > 0 && p.allowance(n) > 0 {
			var name strings.Builder
			for _, t := range p.near {
				domain, _ := n.domain(t.key)
				name.WriteString(domain + "\x00")
			}
			domains[name.String()] += room
		}
	}
	smallest := unbounded
	for _, room := range domains {
		smallest = min(smallest, room)
	}
	return smallest
}

// zone is a domain of the wider key in worstNestedSpread.
type zone struct {
	name string
	// most is what anti-affinity lets in, open what the nodes take, and gets what it must end up with.
	most, open, gets int64
}

// worstNestedSpread handles spread over hostnames inside spread (wide, which may
// be nil) or anti-affinity over zones. While the emptiest host stays as it is,
// every node and zone has a fixed cap, and every order fills them to the same
// total. So it raises that floor only for as long as every order must, and
// until all that is wanted fits.
func (p *placer) worstNestedSpread(nodes []*Node, host, wide *skew, wideKey string) int64 {
	var wanted int64
	for _, c := range p.claims {
		wanted += c.want
	}
	for floor := host.floor(); ; floor++ {
		zones, zoneOf, takes := map[string]*zone{}, map[string]*zone{}, map[string]int64{}
		for i, n := range nodes {
			// More nodes can only add to the total, and the first few are usually enough.
			if i&(i-1) == 0 && fillZones(zones, wide) >= wanted {
				return wanted
			}
			if slices.ContainsFunc(p.skews, func(k *skew) bool { return !k.self && k.allowance(n) == 0 }) || !host.counts(p.Shape, n) {
				continue
			}
			hostname, _ := n.domain(host.key)
			z := p.zoneOf(n, wideKey, zones)
			takes[hostname] = max(0, min(p.room(n, n.unclaimed), floor+host.maxSkew-host.count[hostname]-host.nominated[hostname]))
			z.open += takes[hostname]
			zoneOf[hostname] = z
		}
		total := fillZones(zones, wide)
		if total >= wanted || host.domains < host.minDomains {
			return total
		}
		for hostname, count := range host.all {
			if z := zoneOf[hostname]; z != nil {
				count += max(0, z.gets-(z.open-takes[hostname])) // What the zone's other nodes cannot take.
			}
			if count <= floor {
				return total
			}
		}
	}
}

func (p *placer) zoneOf(n *Node, key string, zones map[string]*zone) *zone {
	name, labelled := n.domain(key)
	if !labelled {
		name = "\x00"
	}
	if zones[name] == nil {
		zones[name] = &zone{name: name, most: unbounded}
		if labelled && slices.ContainsFunc(p.avoid, func(t *tally) bool { return t.self && t.key == key }) {
			zones[name].most = 1
		}
	}
	return zones[name]
}

// fillZones works out what each zone gets, and returns the sum.
func fillZones(zones map[string]*zone, wide *skew) int64 {
	for _, z := range zones {
		z.gets = min(z.open, z.most)
	}
	var floor, total int64
	if wide != nil && wide.domains >= wide.minDomains {
		floor = unbounded
		for name, count := range wide.all {
			if z := zones[name]; z != nil && wide.nominated[name] < wide.maxSkew {
				count += z.gets
			}
			floor = min(floor, count)
		}
	}
	for _, z := range zones {
		if wide != nil {
			z.gets = max(0, min(z.gets, floor+wide.maxSkew-wide.count[z.name]-wide.nominated[z.name]))
		}
		total += z.gets
	}
	return total
}
