package cluster

import (
	"context"
	"encoding/json"

	"github.com/nats-io/nats.go"

	"wealdsim/sim/internal/protocol/presence"
)

// This file lets a worker have the access set changed. Only the coordinator can sign one, since no founder's key leaves its machine.

func (j Job) accessSubject() string { return "wealdsim.access." + j.Run }

func (c *Coordinator) serveAccess(ctx context.Context) error {
	serving, stop := context.WithCancel(ctx)
	c.undo = append(c.undo, stop)
	_, err := c.js.Conn().Subscribe(c.cfg.Job.accessSubject(), func(msg *nats.Msg) {
		var change presence.AccessChange
		if json.Unmarshal(msg.Data, &change) == nil {
			_ = msg.Respond(encode(c.cfg.ChangeAccess(serving, change))) // without NATS the worker is lost, and that is reported
		}
	})
	return err
}

func (s *share) changeAccess(ctx context.Context, change presence.AccessChange) (outcome presence.AccessOutcome) {
	answer, err := s.js.Conn().RequestWithContext(ctx, s.job.accessSubject(), encode(change))
	if err == nil {
		err = json.Unmarshal(answer.Data, &outcome)
	}
	if err != nil {
		return presence.AccessOutcome{Failure: "the coordinator could not be asked: " + err.Error(), Own: true}
	}
	return outcome
}
