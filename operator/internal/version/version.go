// Package version says which build this is.
package version

import "runtime/debug"

// Version is set by the linker in `make build`.
var Version string

// String returns Version or, after `go install`, the module's.
func String() string {
	if Version != "" {
		return Version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
