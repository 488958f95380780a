package constraint

import (
	"cmp"

	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"

	"github.com/headroom-operator/headroom/providers/fit/internal/ledger"
	"github.com/headroom-operator/headroom/providers/fit/internal/shape"
)

// Storage reads cached storage objects for the rules about volumes. It does no I/O.
type Storage interface {
	// Version changes after any other answer has.
	Version() uint64
	// Drivers returns the CSI drivers that a node must have for their volumes to be used there. It reports false until CSINodes have been read.
	Drivers() ([]string, bool)
	// VolumeLimits returns how many volumes each of a node's drivers can attach.
	VolumeLimits(node string) map[string]int64
	// Attachments returns the volumes that a node has attached, whether or not a pod still uses them.
	Attachments(node string) []shape.Mount
	// Claim returns the volume of a claim, or the zero Mount.
	Claim(namespace, name string) shape.Mount
	// BytesOn returns the size of a StorageClass's volumes on a node's own disks. host is the node's name or hostname.
	BytesOn(host, class string) int64
	// Capacities returns what is published for each StorageClass whose driver does so.
	Capacities() map[string][]*storagev1.CSIStorageCapacity
}

// NotReported is the value in a NodeStorage of a driver or class that a node says nothing about.
const NotReported = -1

// NodeStorage is what a node has for volumes. Nothing is known of a driver or class that is left out.
type NodeStorage struct {
	// Volumes is the number that can be attached, by driver.
	Volumes map[string]int64
	// Capacity and MaximumVolumeSize are in bytes, by StorageClass.
	Capacity, MaximumVolumeSize map[string]int64
}

// storageCache keeps what is slow to work out from Storage, until that changes.
type storageCache struct {
	Storage
	version  uint64
	drivers  []string
	read     bool
	pools    map[string]*poolIndex
	attached map[*ledger.Node]*attached
}

// SetStorage gives the rules their source. Without one, only claims that one node can have limit a pod.
func (c *Cache) SetStorage(source Storage) { c.storage = storageCache{Storage: source} }

// RefreshStorage takes in what has changed in the source. Call it once before a plan's input is gathered,
// so that the providers and the rules agree on which drivers a node is waiting for.
func (c *Cache) RefreshStorage() {
	s := &c.storage
	if s.Storage == nil {
		return
	}
	version := s.Version()
	if s.attached != nil && version == s.version {
		return
	}
	c.changes.storage = true
	c.ledger.RaiseVersions()
	fresh := storageCache{Storage: s.Storage, version: version, attached: map[*ledger.Node]*attached{}, pools: map[string]*poolIndex{}}
	fresh.drivers, fresh.read = s.Drivers()
	for class, capacities := range s.Capacities() {
		fresh.pools[class] = newPoolIndex(capacities)
	}
	*s = fresh
}

// StorageOf returns what a node has for pods other than those that every node runs. It is empty until CSINodes have been read.
func (c *Cache) StorageOf(n *ledger.Node) NodeStorage {
	s := &c.storage
	if !s.read {
		return NodeStorage{}
	}
	has := NodeStorage{Volumes: map[string]int64{}, Capacity: map[string]int64{}, MaximumVolumeSize: map[string]int64{}}
	for _, driver := range s.drivers {
		has.Volumes[driver] = NotReported
	}
	for driver, limit := range s.VolumeLimits(n.Name()) {
		if has.Volumes[driver] = limit; limit < unlimited {
			has.Volumes[driver] = max(limit-s.attachedTo(n).onEveryNode.count(driver), 0)
		}
	}
	for class, index := range s.pools {
		capacity, largest := int64(NotReported), int64(NotReported)
		for p := range index.matching(n.Object().Labels) {
			// What is published is what is left, and the next node's disks will be empty.
			var used int64
			if host := p.host(c.View); host != "" {
				used = s.BytesOn(host, class)
			}
			if capacity, largest = max(capacity, min(p.capacity+used, unlimited)), max(largest, p.largest); p.largest == p.capacity {
				largest = max(largest, capacity)
			}
		}
		has.Capacity[class], has.MaximumVolumeSize[class] = capacity, largest
	}
	return has
}

// joined returns the node in the cluster that n stands for, or nil for a machine that has none yet.
func (n *Node) joined() *ledger.Node {
	if n.Future() {
		return n.Present
	}
	return n.Node
}

func (n *Node) expected() NodeStorage { return ptr.Deref(n.ExpectedStorage, NodeStorage{}) }

// host is the same for a starting node and for the future node that it will turn into.
func (n *Node) host() string { return cmp.Or(n.joined(), n.Node).Name() }

// AwaitsStorage reports whether a node has yet to report a driver or a capacity that the shape needs.
func (c *Checker) AwaitsStorage(n *Node) bool {
	for _, f := range c.filters {
		if f, ok := f.(interface{ awaits(*Node) bool }); ok && f.awaits(n) {
			return true
		}
	}
	return false
}
