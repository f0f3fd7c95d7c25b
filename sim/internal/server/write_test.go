package server

import (
	"testing"
)

func TestAnAckGoesAheadOfACrowdAndKeepsItsOwnTurn(t *testing.T) {
	var o outbound
	const many = 1000
	for range many {
		o.waiting = append(o.waiting, &conn{waiting: true})
	}
	author := o.waiting[many-1]
	o.hurry(author)
	var order []*conn
	for c := o.next(); c != nil; c = o.next() {
		order = append(order, c)
	}
	if len(order) != many+1 || order[0] != author || order[many] != author || author.waiting {
		t.Errorf("%d turns; the author is first: %v", len(order), order[0] == author)
	}
}
