package record

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	vegeta "github.com/tsenart/vegeta/v12/lib"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/tally"
)

// ErrAckFile marks a file for acks that cannot be made.
var ErrAckFile = errors.New("--export-acks")

// ackExport keeps every envelope's outcome until the end, since `vegeta plot` wants them in the order in which they were due.
// Its methods do nothing on nil.
type ackExport struct {
	file *os.File
	mu   sync.Mutex
	all  []ackOutcome
}

type ackOutcome struct {
	due    int64 // Unix nanoseconds
	waited time.Duration
	acked  bool
}

func newAckExport(path string) (*ackExport, error) {
	if path == "" {
		return nil, nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrAckFile, err)
	}
	return &ackExport{file: file}, nil
}

func (x *ackExport) hook() tally.AckHook {
	if x == nil {
		return nil
	}
	return func(due time.Time, waited time.Duration, acked bool) {
		x.mu.Lock()
		defer x.mu.Unlock()
		x.all = append(x.all, ackOutcome{due.UnixNano(), waited, acked})
	}
}

// close writes the file, or removes it if the run never began.
func (x *ackExport) close(began bool) (err error) {
	if x == nil {
		return nil
	}
	if !began {
		return errors.Join(x.file.Close(), os.Remove(x.file.Name()))
	}
	slices.SortFunc(x.all, func(a, b ackOutcome) int { return cmp.Compare(a.due, b.due) })
	w := bufio.NewWriter(x.file)
	encode := vegeta.NewEncoder(w)
	for i := 0; i < len(x.all) && err == nil; i++ {
		o := x.all[i]
		r := vegeta.Result{
			Attack: string(results.Ack), Method: "SEND", Seq: uint64(i), Code: http.StatusOK,
			Timestamp: time.Unix(0, o.due), Latency: o.waited,
		}
		if !o.acked {
			r.Code, r.Error = 0, "never acknowledged"
		}
		err = encode(&r)
	}
	return errors.Join(err, w.Flush(), x.file.Close())
}
