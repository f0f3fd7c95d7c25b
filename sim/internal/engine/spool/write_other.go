//go:build !unix

package spool

// writeNow leaves everything to a write that may wait.
func writeNow(uintptr, []byte) int { return 0 }
