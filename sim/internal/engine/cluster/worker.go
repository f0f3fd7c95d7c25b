package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"wealdsim/internal/version"
)

// Worker takes jobs from a queue, one at a time.
type Worker struct {
	// NATS needs a URL, here or in the environment.
	NATS NATS
	// SourceAddresses are the local addresses to connect from.
	SourceAddresses []string
	// Once ends the worker after one job.
	Once bool
	// Log takes a line for each thing that happens. It may be nil.
	Log func(string)
}

// Serve works until ctx is done. It waits for a server that is not there yet, or has gone,
// and returns an error only if waiting cannot help or, with Once, if the job failed.
func (w Worker) Serve(ctx context.Context) error {
	if w.Log == nil {
		w.Log = func(string) {}
	}
	w.NATS.URL = cmp.Or(w.NATS.URL, os.Getenv(URLVariable))
	if w.NATS.URL == "" {
		return errors.New("name the coordinator's NATS server with --nats-url or " + URLVariable)
	}
	said := ""
	waiting := func(err error) {
		// The text of a network error names the local port, which is new each time, so only its last part is compared.
		text := err.Error()
		if cause := text[strings.LastIndex(text, ":")+1:]; cause != said {
			said = cause
			w.Log("waiting for the NATS server: " + text)
		}
	}
	for ctx.Err() == nil {
		l, err := w.NATS.reach(ctx, os.Getenv(TokenVariable), waiting)
		if err != nil {
			if ctx.Err() != nil {
				err = nil // a worker that is stopped while it waits has not failed
			}
			return err
		}
		said = ""
		took, err := w.take(ctx, l.js, l.jobs)
		l.js.Conn().Close()
		if w.Once && took {
			return err
		}
		if err != nil {
			w.Log(err.Error())
			time.Sleep(retryEvery)
		}
	}
	return nil
}

// take waits for a job and does it.
func (w Worker) take(ctx context.Context, js jetstream.JetStream, queue jetstream.Consumer) (took bool, err error) {
	for err == nil && ctx.Err() == nil && js.Conn().IsConnected() && js.Conn().Stats().Reconnects == 0 {
		var msg jetstream.Msg
		msg, err = queue.Next(jetstream.FetchMaxWait(time.Second))
		if errors.Is(err, nats.ErrTimeout) {
			err = nil
			continue
		} else if err != nil {
			break
		}
		s := &share{js: js}
		if err := errors.Join(msg.Ack(), json.Unmarshal(msg.Data(), &s.job)); err != nil {
			return false, err
		}
		w.Log(fmt.Sprintf("running part %d of %d", s.job.Part+1, s.job.Parts))
		if s.job.Version != version.String() {
			return true, s.fail(fmt.Errorf("it is wealdsim %s, and the coordinator is %s", version.String(), s.job.Version))
		}
		return true, s.run(ctx, w.SourceAddresses)
	}
	return false, err
}
