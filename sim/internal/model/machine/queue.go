package machine

// queue lets a fixed number through at once, and the rest in turn.
type queue struct {
	places, taken int
	waiting       []*waiter
}

// waiter has no function once it is through, or has given up.
type waiter struct{ proceed func() }

// enter calls proceed when there is a place. It returns nil if that was at once.
func (q *queue) enter(proceed func()) *waiter {
	if q.taken < q.places {
		q.taken++
		proceed()
		return nil
	}
	w := &waiter{proceed}
	q.waiting = append(q.waiting, w)
	return w
}

func (q *queue) leave() {
	for len(q.waiting) > 0 {
		w := q.waiting[0]
		q.waiting[0], q.waiting = nil, q.waiting[1:]
		if proceed := w.proceed; w.giveUp() {
			proceed()
			return
		}
	}
	q.taken--
}

// giveUp reports whether it was still waiting.
func (w *waiter) giveUp() bool {
	was := w.proceed != nil
	w.proceed = nil
	return was
}
