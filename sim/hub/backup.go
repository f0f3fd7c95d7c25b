package hub

import (
	"io"
	"net"
	"path/filepath"

	"wealdsim/sim/internal/hub/store"
)

// serveBackups copies the store into the data folder whenever somebody connects, and answers when that is done.
func serveBackups(l net.Listener, disk *store.Disk, dir string) {
	for {
		conn, err := l.Accept()
		if err != nil {
			return
		}
		answer := store.Copied
		if err := disk.BackUp(filepath.Join(dir, store.BackupName)); err != nil {
			answer = err.Error()
		}
		_, _ = io.WriteString(conn, answer) // whoever asked may have gone
		_ = conn.Close()
	}
}
