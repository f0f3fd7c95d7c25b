//go:build !linux

package socket

// poller takes no source, so each is read by a goroutine of its own.
type poller struct{}

func newPoller() (*poller, error) { return &poller{}, nil }

func (*poller) watch(*source) bool { return false }
func (*poller) forget(*source)     {}
func (*poller) run()               {}
func (*poller) close()             {}
