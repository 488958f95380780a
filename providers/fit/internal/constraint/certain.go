package constraint

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-operator/headroom/providers/fit/internal/ledger"
	"github.com/headroom-operator/headroom/providers/fit/internal/resources"
)

// Certain returns how many of the wanted pods bind in whatever order the scheduler
// picks nodes, and what casts doubt on the count, if anything. For most shapes the
// order does not matter, and it returns unlimited. docs/model.md lists the exceptions.
//
// Call it before any buffer is placed, with room giving what a node takes then and free what it
// has left: the scheduler knows nothing of buffers, so it may use any room that no pod has.
func (c *Checker) Certain(wanted int64, room func(*ledger.Node) int64, free func(*ledger.Node) resources.Resources) (pods int64, doubt string) {
	pods, doubt = c.inAnyOrder(wanted, room)
	if victims := cmp.Or(c.spread.doubt, c.affinity.doubt); doubt == "" && victims != "" && !c.fitsWithoutPreemption(wanted, room, free) {
		doubt = victims
	}
	return min(pods, c.smallestWithSharedDevices(room)), doubt
}

// inAnyOrder is Certain, if the pods that the rules count all stay.
func (c *Checker) inAnyOrder(wanted int64, room func(*ledger.Node) int64) (pods int64, doubt string) {
	// Only rules among the shape's own pods depend on the order. host is its spread over hosts,
	// wide its spread over any other key, and wideKeys the other keys of spread and anti-affinity.
	var host, wide *skew
	var wideKeys []string
	for _, k := range c.spread.skews {
		if k.self && k.key == corev1.LabelHostname {
			host = k
		} else if k.self && !k.singleDomain() {
			wide, wideKeys = k, append(wideKeys, k.key)
		}
	}
	for _, t := range c.antiAffinity.avoid {
		if t.self && t.key != corev1.LabelHostname && !slices.Contains(wideKeys, t.key) {
			wideKeys = append(wideKeys, t.key)
		}
	}
	switch {
	case c.claims.undecided():
		return c.smallestFirstNode(room), doubt
	case (host != nil || c.affinity.toItself) && c.capacity.runsOut(wanted, c.cycle.Admitting(c.shape)):
		doubt = "storage capacity that may run out, together with spread over hosts or affinity among its own pods"
	case (host != nil || c.affinity.toItself) && c.devices.runsOut(wanted):
		doubt = "devices that nodes share and that may run out, together with spread over hosts or affinity among its own pods"
	case len(wideKeys) > 1:
		doubt = "spread or anti-affinity over several topology keys besides the hostname"
	case c.affinity.toItself && (host != nil || len(wideKeys) > 0):
		doubt = "affinity among its own pods together with spread or anti-affinity beyond the hostname"
	case c.affinity.toItself:
		return c.smallestFirstDomain(room), ""
	case host != nil && len(wideKeys) == 1:
		return c.worstNestedSpread(wanted, room, host, wide, wideKeys[0]), ""
	default:
		return unlimited, ""
	}
	if fewest, ok := c.rehearse(room).inWorstOrder(wanted); ok {
		return fewest, ""
	}
	return 1, doubt
}

// smallestFirstDomain returns the room of the smallest domain that the first pod,
// which all others must follow, could land in.
func (c *Checker) smallestFirstDomain(room func(*ledger.Node) int64) int64 {
	domains := map[string]int64{}
	for _, n := range c.cycle.Admitting(c.shape) {
		if pods := room(n); pods > 0 && c.spread.allowance(n) > 0 {
			var name string
			for _, t := range c.affinity.near {
				domain, _ := n.Domain(t.key)
				name += domain + "\x00"
			}
			domains[name] += pods
		}
	}
	smallest := unlimited
	for _, pods := range domains {
		smallest = min(smallest, pods)
	}
	return smallest
}

// zone is a domain of the wider key in worstNestedSpread.
type zone struct {
	name string
	// most is the number of pods that anti-affinity lets into the zone, and open the number that
	// its nodes take. gets is the number that it ends up with in every order of scheduling.
	most, open, gets int64
}

// hostRoom is how many pods a host takes, and in which zone.
type hostRoom struct {
	name  string
	zone  *zone
	takes int64
}

// mustTake returns what the zone's other nodes cannot.
func (h hostRoom) mustTake() int64 { return max(0, h.zone.gets-(h.zone.open-h.takes)) }

// worstNestedSpread returns how many pods bind in the worst order, for a shape that spreads over
// hosts and also has spread or anti-affinity over wideKey, such as zones. wide is that spread, or nil.
//
// The floor is the count on the emptiest host, and no host may have more than floor + maxSkew.
// At a given floor every node and zone has a fixed cap, so every order of the scheduler
// fills them to the same total. The loop raises the floor by one for as long as every
// order must put a pod on each of the emptiest hosts, or until all that is wanted fits.
func (c *Checker) worstNestedSpread(wanted int64, room func(*ledger.Node) int64, host, wide *skew, wideKey string) int64 {
	for floor := host.floor(); ; floor++ {
		zones := map[string]*zone{}
		var hosts []hostRoom
		for i, n := range c.cycle.Admitting(c.shape) {
			// More nodes can only add to the total, and the first few are usually enough.
			// Adding up is slow, so it is done only when i is 0 or a power of two.
			if i&(i-1) == 0 && fillZones(zones, wide) >= wanted {
				return wanted
			}
			if slices.ContainsFunc(c.spread.skews, func(k *skew) bool { return !k.self && k.allowance(n) == 0 }) || !host.labelled(n) {
				continue
			}
			hostname, _ := n.Domain(host.key)
			z := c.zoneOf(n, wideKey, zones)
			if skewLeft := floor + host.maxSkew - host.count[hostname] - host.nominated[hostname]; skewLeft > 0 {
				takes := min(room(n), skewLeft)
				z.open, hosts = z.open+takes, append(hosts, hostRoom{hostname, z, takes})
			}
		}
		total := fillZones(zones, wide)
		if total >= wanted || host.domains < host.minDomains {
			return total
		}
		certain := map[string]int64{}
		for _, h := range hosts {
			if pods := h.mustTake(); pods > 0 {
				certain[h.name] = pods
			}
		}
		for hostname, count := range host.all {
			if count+certain[hostname] <= floor {
				return total
			}
		}
	}
}

func (c *Checker) zoneOf(n *ledger.Node, key string, zones map[string]*zone) *zone {
	name, labelled := n.Domain(key)
	if !labelled {
		name = "\x00"
	}
	if zones[name] == nil {
		zones[name] = &zone{name: name, most: unlimited}
		if labelled && slices.ContainsFunc(c.antiAffinity.avoid, func(t *domainCounts) bool { return t.self && t.key == key }) {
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
		floor = unlimited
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
