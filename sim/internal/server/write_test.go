package server

import "testing"

func TestAnAckGoesAheadOfACrowdAndKeepsItsOwnTurn(t *testing.T) {
	var o outbound
	const crowd = 1000
	for range crowd {
		o.waiting = append(o.waiting, turn{conn: &conn{waiting: true}})
	}
	author := o.waiting[crowd-1].conn
	o.hurry(author)
	var order []*conn
	for c := o.next(); c != nil; c = o.next() {
		order = append(order, c)
	}
	if len(order) != crowd+1 || order[0] != author || order[crowd] != author || author.waiting {
		t.Errorf("%d turns; the author is first: %v", len(order), order[0] == author)
	}
}
