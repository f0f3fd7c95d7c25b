package sim

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"sync"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/load/traffic/files"
	"wealdsim/sim/internal/protocol/wire"
)

const withFiles = "{duration: 6s, population: {devices: 8}, files: {rate: 12/min, size: 3000, readers: 50%}}"

var brokenForFiles = []brokenHub{
	{"a file is cut short", results.FilesArriveWhole, withFiles, serving(truncatedFile)},
	{"a byte of a file is flipped", results.FilesArriveWhole, withFiles, serving(flippedFile)},
	{"a file has a byte too many", results.FilesArriveWhole, withFiles, serving(paddedFile)},
	{"another file is served", results.FilesArriveWhole, withFiles, serving(swappedFile)},
	{"a file is lost", results.FilesArriveWhole, withFiles, serving(lostFile)},
	{"a file that nobody reads is altered", results.FilesArriveWhole, "{duration: 6s, files: {size: 3000, readers: 0%}}", serving(flippedFile)},
	{"no upload is taken", results.FilesArriveWhole, withFiles, func(cfg *virtual.Config) {
		cfg.Hub.Files = &changedFiles{FileStore: files.NewMemory(), refuses: func() bool { return true }}
	}},
	{"a request for a file is never answered", results.FilesArriveWhole, withFiles, onBlobAnswer(func(m wire.BlobMessage) wire.BlobMessage {
		if _, download := m.(wire.DownloadFrom); download {
			return nil
		}
		return m
	})},
	{"a file that was never uploaded is said to exist", results.FilesArriveWhole, withFiles, onBlobAnswer(func(m wire.BlobMessage) wire.BlobMessage {
		if _, upload := m.(wire.UploadTo); upload {
			return wire.FileExists{}
		}
		return m
	})},
}

// A spoiler returns what is served in place of a file, or nil if nothing is. other is the first file that was stored.
type spoiler func(file, other []byte) []byte

func truncatedFile(file, _ []byte) []byte { return file[:len(file)-1] }
func paddedFile(file, _ []byte) []byte    { return append(file, 0) }
func swappedFile(_, other []byte) []byte  { return other }
func lostFile(_, _ []byte) []byte         { return nil }

func flippedFile(file, _ []byte) []byte {
	file[len(file)/2] ^= 1
	return file
}

// changedFiles is a store that may refuse an upload, and spoil what it serves.
type changedFiles struct {
	relay.FileStore
	refuses func() bool
	spoil   spoiler

	mu    sync.Mutex
	first []byte
}

func serving(spoil spoiler) func(*virtual.Config) {
	return func(cfg *virtual.Config) { cfg.Hub.Files = &changedFiles{FileStore: files.NewMemory(), spoil: spoil} }
}

func (c *changedFiles) Write(draft string, at int64, body io.Reader) error {
	c.mu.Lock()
	refused := c.refuses != nil && c.refuses()
	c.mu.Unlock()
	if refused {
		return errors.New("the disk is full")
	}
	return c.FileStore.Write(draft, at, body)
}

func (c *changedFiles) Open(name string) (io.ReadCloser, int64, error) {
	body, size, err := c.FileStore.Open(name)
	if err != nil || c.spoil == nil {
		return body, size, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	file := must(io.ReadAll(body))
	if c.first == nil {
		c.first = bytes.Clone(file)
	}
	if file = c.spoil(file, c.first); file == nil {
		return nil, 0, fs.ErrNotExist
	}
	return io.NopCloser(bytes.NewReader(file)), int64(len(file)), nil
}

// onBlobAnswer replaces each answer to a BLOB, or drops it for nil.
func onBlobAnswer(change func(wire.BlobMessage) wire.BlobMessage) func(*virtual.Config) {
	return onOutput(func() output {
		return func(_ *relay.Conn, f wire.Frame) wire.Frame {
			blob, ok := f.(wire.Blob)
			if !ok {
				return f
			}
			if m := change(must(blob.Answer())); m != nil {
				return wire.BlobOf(m)
			}
			return nil
		}
	})
}

// unsteadyStorage fails every third upload, and at times cannot find a file for a moment. A client's next try succeeds.
func unsteadyStorage(cfg *virtual.Config) {
	missing := every(11)
	cfg.Hub.Files = &changedFiles{FileStore: files.NewMemory(), refuses: every(3), spoil: func(file, _ []byte) []byte {
		if missing() {
			return nil
		}
		return file
	}}
}
