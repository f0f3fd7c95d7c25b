//go:build !linux

package socket

func newPoller(l *loop) (poller, error) { return newGoroutines(l), nil }
