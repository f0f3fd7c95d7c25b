//go:build !unix

package server

// writeNow leaves everything to a write that may wait.
func writeNow(uintptr, []byte) int { return 0 }
