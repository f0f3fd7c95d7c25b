package server

import (
	"testing"
	"time"
)

func TestAnAckGoesAheadOfACrowdAndKeepsItsOwnTurn(t *testing.T) {
	var o outbound
	const many = 1000
	for range many {
		o.waiting = append(o.waiting, turn{conn: &conn{waiting: true}})
	}
	author := o.waiting[many-1].conn
	o.hurry(author)
	var order []*conn
	for c := o.next(); c != nil; c = o.next() {
		order = append(order, c)
	}
	if len(order) != many+1 || order[0] != author || order[many] != author || author.waiting {
		t.Errorf("%d turns; the author is first: %v", len(order), order[0] == author)
	}
}

func TestOnlyALastingBacklogIsOverload(t *testing.T) {
	const ms = time.Millisecond
	start := time.Unix(1_000_000, 0)
	o := outbound{waiting: make([]turn, crowd+1)}
	for _, step := range []struct {
		what       string
		at, waited time.Duration
		want       bool
	}{
		{"a pause", 0, 400 * ms, false},
		{"the backlog from it", 200 * ms, 200 * ms, false},
		{"another, much later", 5000 * ms, 200 * ms, false},
		{"a backlog that has lasted", 5600 * ms, 200 * ms, true},
		{"cleared by shedding", 5700 * ms, 10 * ms, false},
		{"back at once", 5900 * ms, 110 * ms, true},
		{"a pause after recovery", 9000 * ms, 200 * ms, false},
	} {
		now := start.Add(step.at)
		o.waiting[0].since = now.Add(-step.waited)
		if got := o.behind(now); got != step.want {
			t.Errorf("%s: overloaded is %v", step.what, got)
		}
	}
}
