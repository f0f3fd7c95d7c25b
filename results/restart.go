package results

import (
	"fmt"
	"math"
	"time"

	"wealdsim/internal/words"
)

// Downtime is what devices saw of one restart of the relay. Times are seconds from the start of the load.
type Downtime struct {
	// Dropped counts the devices that lost their connection. Returned counts those of them
	// that were authenticated again, and Back those that had then caught up.
	Dropped  int64 `json:"dropped"`
	Returned int64 `json:"returned"`
	Back     int64 `json:"back"`
	// Each of these means something only if its count is above zero.
	FirstDropped  float64 `json:"first_dropped_s"`
	FirstReturned float64 `json:"first_returned_s"`
	LastBack      float64 `json:"last_back_s"`
}

// Add counts in what other devices saw of the same restart.
func (d *Downtime) Add(o Downtime) {
	if o.Dropped > 0 && (d.Dropped == 0 || o.FirstDropped < d.FirstDropped) {
		d.FirstDropped = o.FirstDropped
	}
	if o.Returned > 0 && (d.Returned == 0 || o.FirstReturned < d.FirstReturned) {
		d.FirstReturned = o.FirstReturned
	}
	d.LastBack = max(d.LastBack, o.LastBack)
	d.Dropped, d.Returned, d.Back = d.Dropped+o.Dropped, d.Returned+o.Returned, d.Back+o.Back
}

// Restart is a kill-relay, restart-relay or outage event, as devices saw it. Probes' devices are included.
type Restart struct {
	// Event is its index in Summary.Events.
	Event int `json:"event"`
	// Dropped counts the devices that lost their connection, and Back those of them that reconnected and caught up.
	Dropped int64 `json:"devices_dropped"`
	Back    int64 `json:"devices_back"`
	// Outage is the seconds from the first lost connection until the first of those devices was let in again,
	// and AllBack until the last had caught up. Each is nil if that never came.
	Outage  *float64 `json:"outage_s"`
	AllBack *float64 `json:"all_back_s"`
}

// Restart gives the figures for the event with that index.
func (d Downtime) Restart(event int) Restart {
	r := Restart{Event: event, Dropped: d.Dropped, Back: d.Back}
	since := func(at float64) *float64 { return new(math.Round(1000*(at-d.FirstDropped)) / 1000) }
	if d.Returned > 0 {
		r.Outage = since(d.FirstReturned)
	}
	if d.Back > 0 && d.Back == d.Dropped {
		r.AllBack = since(d.LastBack)
	}
	return r
}

// String says what devices saw.
func (r Restart) String() string {
	switch {
	case r.Dropped == 0:
		return "no connection was lost"
	case r.Outage == nil:
		return fmt.Sprintf("%s devices were dropped, and none got back in", words.Count(r.Dropped))
	case r.AllBack == nil:
		return fmt.Sprintf("an outage of %s; only %s of %s devices came back", took(r.Outage), words.Count(r.Back), words.Count(r.Dropped))
	}
	return fmt.Sprintf("an outage of %s; all %s devices were back after %s", took(r.Outage), words.Count(r.Dropped), took(r.AllBack))
}

// Upgrade is a restart in which another release took the relay's place. A figure that was not measured is nil.
type Upgrade struct {
	// From and To are what the two releases call themselves.
	From string `json:"from"`
	To   string `json:"to"`
	Restart
	// Stop is the seconds that the old release took to end. Migration is those from
	// the start of the new one until it served, which it does once it has migrated the database.
	Stop      float64  `json:"stop_s"`
	Migration *float64 `json:"migration_s"`
	// Migrations are those that the new release added to the database's list. It is nil if that list could not be read.
	Migrations []string `json:"migrations"`
	// History is how many envelopes were put in the database beforehand.
	History int64 `json:"history_envelopes"`
	// Lost is true if history-is-kept or no-silent-loss failed, and false if both passed. Otherwise it is nil.
	Lost    *bool    `json:"acknowledged_lost"`
	WayBack *WayBack `json:"way_back"`
}

// WayBack is how the old release took to the database that the new one had left.
type WayBack struct {
	Starts   bool   `json:"starts"`
	Evidence string `json:"evidence"`
}

// Rows are the answers of the rehearsal, each as a label and a text.
func (u Upgrade) Rows() [][]string {
	migration := "the new release never served"
	if u.Migration != nil {
		migration = took(u.Migration) + " from the new release's start until it served"
	}
	if len(u.Migrations) > 0 {
		migration += fmt.Sprintf("; migrations applied: %d", len(u.Migrations))
	} else if u.Migrations != nil {
		migration += "; it applied no migration"
	}
	outage, allBack := "not measured: "+u.String(), "not seen"
	if u.Outage != nil {
		outage = took(u.Outage) + " from the first lost connection until a device was let in again"
		allBack = fmt.Sprintf("not seen: only %s of %s came back", words.Count(u.Back), words.Count(u.Dropped))
	}
	if u.AllBack != nil {
		allBack = fmt.Sprintf("%s from the first lost connection until all %s had caught up", took(u.AllBack), words.Count(u.Dropped))
	}
	lost := "not known, since history-is-kept or no-silent-loss was not decided"
	if u.Lost != nil {
		lost = map[bool]string{false: "none was lost", true: "some were LOST or altered; see history-is-kept and no-silent-loss"}[*u.Lost]
	}
	wayBack := "not tried"
	if u.WayBack != nil {
		wayBack = u.WayBack.Evidence
	}
	return [][]string{
		{"releases", u.From + " to " + u.To},
		{"history", words.Count(u.History) + " envelopes in the database beforehand"},
		{"shutdown", took(&u.Stop) + " for the old release to end"},
		{"migration", migration},
		{"outage", outage},
		{"all devices back", allBack},
		{"acknowledged envelopes", lost},
		{"way back", wayBack},
	}
}

func took(seconds *float64) string {
	return words.Duration(time.Duration(*seconds * float64(time.Second)))
}
