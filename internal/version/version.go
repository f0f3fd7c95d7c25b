// Package version names this build.
package version

import "runtime/debug"

// release is set by the linker in `make build` and `make dist`.
var release = "dev"

// String is the release, or "dev".
func String() string { return release }

// Revision is the commit that this program was built from, which tells builds with no release apart. It is "" if Go did not record one.
func Revision() string {
	if info, known := debug.ReadBuildInfo(); known {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				return setting.Value
			}
		}
	}
	return ""
}
