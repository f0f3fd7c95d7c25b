// Package version names this build.
package version

// release is set by the linker in `make build` and `make dist`.
var release = "dev"

// String is the release, or "dev".
func String() string { return release }
