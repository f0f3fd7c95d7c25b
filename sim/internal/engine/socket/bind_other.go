//go:build !linux

package socket

import "syscall"

func portAtConnect(_, _ string, _ syscall.RawConn) error { return nil }

func narrow(_, _ string, _ syscall.RawConn) error { return nil }
