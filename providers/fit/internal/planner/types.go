package planner

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/providers/fit/internal/constraint"
	"github.com/headroom-operator/headroom/providers/fit/internal/resources"
	"github.com/headroom-operator/headroom/providers/fit/internal/shape"
)

// Mode says how a buffer comes by its room. Earlier modes go first, because
// they cannot make up for room that they lose and the last one can.
type Mode uint8

const (
	// Pinned room is where the buffer's placeholder pods are bound.
	Pinned Mode = iota
	// Found room is any free room; somebody else adds nodes.
	Found
	// Bought room is any free room, and machines of the provider's groups.
	Bought
)

// Demand is the room that one buffer asks for.
type Demand struct {
	UID      types.UID
	Created  time.Time
	Provider string
	Mode     Mode
	Shape    *shape.Shape
	Count    int64
	// Active lets Headroom buy machines for waiting pods too, from the groups that this buffer can use.
	// Any other buffer does so for the pods of its own namespace, until it has Expired.
	Active, Expired bool
	// Priority puts the buffer before others of its Mode when room or budget is short.
	Priority int32
	// AllOrNothing buys no machine unless that makes the buffer whole.
	AllOrNothing bool
	// MaxHourlyCost, if set, caps the buffer's Outcome.HourlyCost.
	MaxHourlyCost *float64
	// Had is what the buffer last reported ready; after a restart it gets that much before anyone grows.
	Had int64
	// Frozen buffers keep and find room, but cause no purchase.
	Frozen bool
	// Stale says that something which the buffer depends on may have changed unseen. No node that it could use goes back.
	Stale bool
	// NearQuota says that pods which take the buffer's room may lower Count, a moment later. New shortfalls wait for that.
	NearQuota bool
	// WholeNodes makes a chunk an empty node, one no larger than Ceiling if that is set.
	WholeNodes bool
	Ceiling    *resources.Resources
	// Seats, if set, lowers Count in the very plan that sees a matching pod take room.
	Seats *Seats
}

// Seats caps a buffer's chunks and the matching pods of its namespace together.
type Seats struct {
	Selector labels.Selector
	// The pods never lower the chunks below Least.
	Total, Least int64
}

// Group is a set of like machines that can grow.
type Group struct {
	ID, Provider string
	// Template describes its next node; Overhead comes off that, as do DaemonSets.
	Template *corev1.Node
	Overhead resources.Resources
	// Storage is what its next node has for volumes. What is not known is taken to be enough, so that no machine is bought on a guess.
	Storage constraint.NodeStorage
	// Devices are those of an earlier node. The templates say how many of them a new one has.
	Devices []resourceapi.ResourceSliceSpec
	// Variants are other nodes that it may make instead, such as those of other zones. Nobody can
	// choose among them, so the plan takes each machine to be the one that helps most.
	Variants []*corev1.Node
	Trial    Trial
	Priority int64
	// Nodes names the group's nodes that have room to give.
	Nodes []string
	// Starting describes, as they will be, those of Nodes that have yet to get a label or a CSI driver, or lose a taint.
	// They are not part of Incoming. A pod that cannot use one as it is waits for it.
	Starting []*corev1.Node
	// Incoming machines are on the way; ForSale more may be bought.
	Incoming, ForSale int64
	// Returning is the last part of Incoming: machines that are being given back, and can be had again.
	// AfterTrial, if more than ForSale, is what may be bought once one machine has proved the group.
	Returning, AfterTrial int64
	// Size is the group's replicas.
	Size int64
	// Price is that of one machine for an hour, if Priced.
	Price  float64
	Priced bool
	// Added counts the machines that Headroom pays for, and AddedNodes names those of them that are among Nodes.
	// Going of the others are on their way back. PriceUnread says that some have a price that cannot be read, so a cap may be spent.
	Added, Going int64
	PriceUnread  bool
	AddedNodes   []string
	// Failing is set while the group's machines fail or fall short, and is the node that it should make.
	Failing *corev1.Node
	// InsteadOf names the preferred groups that had nothing to give when this one was bought from.
	InsteadOf []string
	// DrainBelow is the share of a node in use up to which it is lightly used, and may be drained.
	DrainBelow float64
	// Consolidates says that the group has opted in to drains, and Evicts that Headroom has the right to as well.
	Consolidates, Evicts bool
	// Occupied names the nodes that only their pods keep from being Removable. Shrinkable is how many nodes may go in all.
	Occupied   []string
	Shrinkable int64
	// Draining describes the nodes that are being drained, as they would be if that were called off. They are Withheld.
	Draining []*corev1.Node
	// Undescribed says that it has no Template, so it only adds to the costs.
	Undescribed bool
	// Aside says that its provider has quarantined it after a panic, so only Incoming is known.
	Aside bool
}

// Trial is a node that a group may turn out to make, though that is not expected. One
// machine is bought to find out, and only for pods that fit none of the group's other templates.
type Trial struct {
	// Templates is empty if there is nothing to find out.
	Templates []*corev1.Node
	// Storage, if set, is what the node may have for volumes instead of the group's Storage.
	Storage *constraint.NodeStorage
	// Node names a starting node that will tell, if there is one. No machine is bought then.
	Node string
	// LastResort puts the trial after all other groups, whatever their priority.
	LastResort bool
}

// Supply is what a provider knows about machines.
type Supply struct {
	Groups []Group
	// Withheld names the nodes that have no room to give: they are starting or leaving.
	Withheld []string
	// Removable names the nodes that can go back when they are empty.
	Removable []string
	// NodePrices holds the hourly price of nodes that another autoscaler adds. Only Pinned buffers are charged for those.
	NodePrices map[string]float64
	// Policy is that of the provider that has groups.
	Policy Policy
}

// Add takes in one provider's supply.
func (s *Supply) Add(provider string, other Supply) {
	for _, g := range other.Groups {
		g.Provider = provider
		s.Groups, s.Policy = append(s.Groups, g), other.Policy
	}
	if len(other.NodePrices) > 0 {
		s.NodePrices = other.NodePrices
	}
	s.Withheld, s.Removable = joined(s.Withheld, other.Withheld), joined(s.Removable, other.Removable)
}

// joined copies nothing if only one provider has nodes, as is usual.
func joined(a, b []string) []string {
	if len(a) == 0 {
		return slices.Clip(b)
	}
	return append(a, b...)
}

// Input is all that a plan depends on, besides the cluster and the last plan.
type Input struct {
	Supply
	Now     time.Time
	Demands []*Demand
	// DemandsVersion saves comparing them with the last plan's. Unless it is 0, it must change whenever they do.
	DemandsVersion uint64
	// Volumes looks up a waiting pod's claims.
	Volumes func(namespace string, claims []string) shape.Volumes
	// Schedulers names those besides the default one that filter nodes as it does.
	Schedulers []string
	// Stale says that the cluster may have changed unseen, so the plan learns nothing from a pod that stays unschedulable.
	Stale bool
	// Tidy asks for the slower work too: packing chunks off removable nodes, Plan.Squeezed and Plan.Drains.
	Tidy bool
	// Explain asks for Outcome.Obstacles even for buffers that are not short, and for Plan.Drains even of groups that have not opted in.
	Explain bool
	// Contain, if set, runs work and returns its panic as an error. The buffer, group
	// or waiting pods that caused the panic are then left out of plans for a minute.
	Contain func(work func() error) error
}

// Plan says who has which room, and what to buy. It is immutable.
type Plan struct {
	Outcomes  map[types.UID]*Outcome
	Purchases []Purchase
	// Awaited counts, by group, the machines to come that something is waiting for.
	Awaited map[string]int64
	// Needed holds the nodes that have something placed on them; true if a Bought buffer has.
	Needed map[string]bool
	// Squeezed holds the nodes whose pods could move only into a buffer's room, as of the last plan that had Tidy set.
	Squeezed map[string]bool
	// Drains has an entry for each node that has been considered for a drain, and Avoid holds the nodes
	// that pods should stay off. Both are as of TidiedAt, the time of the last plan that had Tidy set.
	Drains   map[string]*Drain
	Avoid    map[string]bool
	TidiedAt time.Time
	// PodsOverBudget counts the waiting pods that only Policy.MaxHourlyCost keeps from a machine, by a group that would do.
	PodsOverBudget map[string]int64
	// Costs says, by group, where the price of its Added machines goes.
	Costs map[string]Cost
	// Recheck is when the same input would give another plan; zero for never.
	Recheck time.Time
	// Unfinished says that some device claims have yet to be tried on every node. The next plan goes on with them.
	Unfinished bool
	// TemplatesChanged says that the groups' templates differ from the last plan's.
	TemplatesChanged bool
	// Settled counts the buffers whose Outcome is the last plan's, because nothing that it depends on has changed.
	Settled int
	// Blamed names what this plan has found to cause a panic.
	Blamed []string
}

// Outcome is what a plan gives one buffer.
type Outcome struct {
	// Want is the demand's count, lowered by Seats if matching pods have just taken room.
	Want int64
	// Ready chunks are sure to fit on usable nodes now.
	Ready int64
	// Short chunks have no room now, even if all that is in doubt turns out well.
	Short int64
	// Unmet chunks have no room even when all machines have come.
	Unmet int64
	// AwaitsQuota says that a shortfall is too new to be bought for; see Demand.NearQuota.
	AwaitsQuota bool
	// AwaitsBudget says that machines will be bought once others have gone back.
	AwaitsBudget bool
	// HourlyCost is what the buffer is charged for nodes and for machines on the way. The plan's purchases add PurchaseCost.
	HourlyCost, PurchaseCost float64
	// Nodes holds the room, by name.
	Nodes []Holding
	// Coming lists the groups whose machines will hold the rest.
	Coming []Holding
	// Doubts names what keeps Ready from being certain.
	Doubts []string
	// Unschedulable says why the scheduler would refuse the pod whatever room there is, or is empty.
	Unschedulable string
	// Obstacles says, for each group of the provider, why a new machine would not help.
	Obstacles []Obstacle
}

// Holding is a buffer's room on one node, or on one group's machines to come.
type Holding struct {
	Name   string
	Chunks int64
	// Room is what the chunks take, and Share the largest part of any resource of the node that this is.
	Room  resources.Resources
	Share float64
}

// Obstacle says why another machine of a group would not hold a buffer's chunk.
type Obstacle struct {
	Group string
	// Why is empty if it would.
	Why string
	// SoldOut says that the plan has taken all that the group had for sale.
	SoldOut bool
	// Overrun names the cap that another machine would break.
	Overrun Overrun
	// OnTrial says that a machine on the way will show whether the group's nodes would hold it after all.
	OnTrial bool
	// Aside says that the group is quarantined after a panic, and nothing else is known.
	Aside bool
}

// Purchase is the whole deficit of one group.
type Purchase struct {
	Group    string
	Machines int64
	// Buffers and WaitingPods are who the machines are for.
	Buffers     []types.UID
	WaitingPods int64
	// Replaces names the group whose nodes they take over from, if any.
	Replaces string
	// InsteadOf names the preferred groups that had nothing to give.
	InsteadOf []string
	// Cost says where their price will go.
	Cost Cost
}
