package crds

// Condition types.
const (
	// ConditionAvailable is True when a burst of the granted size would schedule now.
	ConditionAvailable = "Available"
	// ConditionReadyForProvisioning is True when the spec came to a shape and a count.
	ConditionReadyForProvisioning = "ReadyForProvisioning"
	// ConditionLimitedByQuotas is True when a quota or the namespace cap cut the count.
	ConditionLimitedByQuotas = "LimitedByQuotas"
	// ConditionProvisioning is True when every chunk fits on existing nodes.
	ConditionProvisioning = "Provisioning"
)

// Reasons of Available.
const (
	ReasonRoomAvailable           = "RoomAvailable"
	ReasonBufferEmpty             = "BufferEmpty"
	ReasonLimitedByQuotas         = "LimitedByQuotas"
	ReasonLimitedByLimits         = "LimitedByLimits"
	ReasonWaitingForNodes         = "WaitingForNodes"
	ReasonMaxSizeReached          = "MaxSizeReached"
	ReasonBudgetReached           = "BudgetReached"
	ReasonInfeasible              = "Infeasible"
	ReasonProvisioningFailed      = "ProvisioningFailed"
	ReasonProviderUnavailable     = "ProviderUnavailable"
	ReasonNotReadyForProvisioning = "NotReadyForProvisioning"
	ReasonNotModelled             = "NotModelled"
	ReasonStaleView               = "StaleView"
	ReasonStatusContested         = "StatusContested"
)

// Reasons of ReadyForProvisioning.
const (
	ReasonAttributesSet       = "AttributesSetSuccessfully"
	ReasonInvalidSpec         = "InvalidSpec"
	ReasonInvalidAnnotation   = "InvalidAnnotation"
	ReasonInvalidLimits       = "InvalidLimits"
	ReasonUnsupportedSetting  = "UnsupportedSetting"
	ReasonPodTemplateNotFound = "PodTemplateNotFound"
	ReasonScalableRefNotFound = "ScalableRefNotFound"
	ReasonKindNotFound        = "KindNotFound"
	ReasonKindNotScalable     = "KindNotScalable"
	ReasonForbidden           = "Forbidden"
	ReasonNoLivePod           = "NoLivePod"
	ReasonPodRejected         = "PodRejected"
	ReasonPodTooLarge         = "PodTooLarge"
	ReasonTooManyBuffers      = "TooManyBuffers"
	ReasonTemporaryFailure    = "TemporaryFailure"
)

// Reasons of LimitedByQuotas and Provisioning, spelled as other implementations spell them.
const (
	ReasonQuotasAllocated      = "ResourceQuotasAllocated"
	ReasonFitsExistingCapacity = "FitsExistingCapacity"
	ReasonRequiresNewCapacity  = "RequiresNewCapacity"
)

// Reasons of events.
const (
	EventStrategyIgnored  = "StrategyIgnored"
	EventUnusedLimit      = "UnusedLimit"
	EventStatusContested  = "StatusContested"
	EventBought           = "Bought"
	EventGaveBack         = "GaveBack"
	EventWouldBuy         = "WouldBuy"
	EventWouldGiveBack    = "WouldGiveBack"
	EventBackedOff        = "BackedOff"
	EventInvalidNodeGroup = "InvalidNodeGroup"
	EventGiveBackBlocked  = "GiveBackBlocked"
	EventDrainHeld        = "DrainHeld"
	EventDraining         = "Draining"
	EventWouldDrain       = "WouldDrain"
	EventDrainCalledOff   = "DrainCalledOff"
	EventDrainBlocked     = "DrainBlocked"
	EventHistoryLost      = "HistoryLost"
)
