package machine

// queue lets a fixed number through at once, and the rest in turn.
type queue struct {
	places, taken int
	waiting       []*waiter
}

// waiter is a place in the line. proceed is nil once it has been let through, or has given up.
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

// giveUp leaves the line, and reports whether the waiter was still in it.
func (w *waiter) giveUp() bool {
	was := w.proceed != nil
	w.proceed = nil
	return was
}
