package stack

import (
	"context"
	"errors"
	"time"

	"github.com/shirou/gopsutil/v4/disk"

	"wealdsim/results"
)

// cluePolls returns the polls that only a diagnosis reads. They are optional, so a failed one does not affect the verdict.
func (t *Target) cluePolls() (polls []Poll) {
	if t.dir != "" {
		polls = append(polls, Poll{Optional: true, Read: t.freeSpace})
	}
	if t.activity != nil {
		polls = append(polls, Poll{Optional: true, Read: t.activity.read})
	}
	return polls
}

func (t *Target) freeSpace(ctx context.Context) (map[results.Gauge]float64, error) {
	usage, err := disk.UsageWithContext(ctx, t.dir)
	if err != nil {
		return nil, err
	}
	return map[results.Gauge]float64{results.DiskFree: float64(usage.Free)}, nil
}

var errNoToken = errors.New("/readyz gave no figures; set WEALD_RELAY_OPERATOR_TOKEN to the relay's")

// TryReadyz asks once for the /readyz that the user named. fatal says that it will not answer later either.
func (t *Target) TryReadyz(ctx context.Context) (fatal bool, err error) {
	if t.spec.Watch.ReadyURL == "" {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	_, err = t.pollReady(ctx)
	return errors.Is(err, errNoToken), t.redact(err)
}
