package child

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"

	"wealdsim/internal/words"
)

// logPart is how much of the start of a process's output is kept, and how much of its end.
const logPart = 128 << 10

// log keeps the start of a process's output, where trouble begins, and the end, where it is fatal.
type log struct {
	mu         sync.Mutex
	start, end []byte
	written    int64
}

func (l *log) Write(b []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	n := min(len(b), logPart-len(l.start))
	l.start, l.end = append(l.start, b[:n]...), append(l.end, b[n:]...)
	l.end, l.written = l.end[max(0, len(l.end)-logPart):], l.written+int64(len(b))
	return len(b), nil
}

// String returns whole lines only, so that a secret in one is never cut past recognition.
func (l *log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.written <= 2*logPart {
		return string(l.start) + string(l.end)
	}
	start := l.start[:bytes.LastIndexByte(l.start, '\n')+1]
	_, end, _ := bytes.Cut(l.end, []byte("\n"))
	return fmt.Sprintf("%s[wealdsim left out %d bytes here]\n%s", start, l.written-int64(len(start)+len(end)), end)
}

// lastLines is the end of the output, for an error message. A line that is too long for one is left out, and never cut.
func (l *log) lastLines() string {
	lines := slices.DeleteFunc(strings.Split(strings.TrimSpace(l.String()), "\n"), func(line string) bool { return len(line) > 8<<10 })
	return words.Plain(strings.Join(lines[max(0, len(lines)-2):], " | "))
}

// Log is the start and the end of what the process has printed.
func (p *Process) Log() string { return p.log.String() }
