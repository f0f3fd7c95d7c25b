package founder

import "context"

// Swept is what a sweep did, and what it found.
type Swept struct {
	// Dropped counts the runs whose devices it took out, and Live those that are still going.
	Dropped, Live int
	// Groups is how many runs have made on the relay, and Aged how many of those hold a history.
	Groups, Aged int
}

// Sweep removes from the access set the devices of runs that ended without removing their own. Nothing else can be taken off a relay.
func Sweep(ctx context.Context, key Key, dial Dial) (swept Swept, err error) {
	s := Stay{Key: key, Dial: dial}
	err = s.amend(ctx, func(l *ledger) error {
		_, dropped := s.makeRoom(l)
		swept = Swept{len(dropped), len(l.page.Tenants), len(l.page.Heads), len(l.page.Histories)}
		if len(dropped) == 0 {
			return nil
		}
		return l.write(ctx)
	})
	return swept, err
}
