package store

import "syscall"

// release takes a mapped file's pages out of this process. They stay in the kernel's cache, and return when they are read.
func release(address uintptr, size int64) {
	_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, address, uintptr(size), syscall.MADV_DONTNEED) // if this fails, the pages merely stay mapped
}
