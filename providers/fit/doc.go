// Package fit is Headroom's model of the scheduler: what a pod needs (Shape),
// what the nodes have left (Cluster), and who gets which room (Planner).
//
// It does no I/O and reads no clock. It answers "how many more of this shape
// does this node take" by division, so its cost follows nodes and distinct
// shapes, never counts.
package fit
