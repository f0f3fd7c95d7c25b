package files

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"wealdsim/sim/internal/hub/relay"
)

// memory is a relay.FileStore. In virtual time it is handed the very readers that make the bodies, and keeps those in place of the bytes.
type memory struct {
	mu sync.Mutex
	// parts holds drafts and files alike, by name and then by offset.
	parts map[string]map[int64]*io.SectionReader
}

// NewMemory returns an empty store of files.
func NewMemory() relay.FileStore { return &memory{parts: map[string]map[int64]*io.SectionReader{}} }

func (m *memory) Write(draft string, at int64, body io.Reader) error {
	part, lasting := body.(*io.SectionReader)
	if !lasting {
		all, err := io.ReadAll(body)
		if err != nil {
			return err
		}
		part = io.NewSectionReader(bytes.NewReader(all), 0, int64(len(all)))
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.parts[draft] == nil {
		m.parts[draft] = map[int64]*io.SectionReader{}
	}
	m.parts[draft][at] = part
	return nil
}

func (m *memory) Publish(draft, name string, size int64) error {
	if _, has, _ := m.Open(draft); has != size {
		return errors.New("some part of the file is missing")
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.parts[name] = m.parts[draft]
	delete(m.parts, draft)
	return nil
}

func (m *memory) Open(name string) (_ io.ReadCloser, size int64, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.parts[name] == nil {
		return nil, 0, fs.ErrNotExist
	}
	var all []io.Reader
	for _, at := range slices.Sorted(maps.Keys(m.parts[name])) {
		part := m.parts[name][at]
		all, size = append(all, io.NewSectionReader(part, 0, part.Size())), size+part.Size()
	}
	return io.NopCloser(io.MultiReader(all...)), size, nil
}

func (m *memory) Remove(name string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.parts, name)
	return nil
}

func (m *memory) Keep(name string, record []byte) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	// The parts are replaced and not changed, since a backup may share them.
	m.parts[name] = map[int64]*io.SectionReader{0: io.NewSectionReader(bytes.NewReader(record), 0, int64(len(record)))}
	return nil
}

func (m *memory) Kept(name string) (record []byte) {
	if body, size, err := m.Open(name); err == nil {
		record = make([]byte, size)
		_, _ = io.ReadFull(body, record) // reading memory never fails
	}
	return record
}
