// Package observe carries observations: plain statements of what a device did or saw, and of what the run did to it.
//
// An observation is a value of a type of its own. Whoever makes one does not know who reads it,
// and a reader is called only for the types that it asked for. The types in this package concern
// connections, subscriptions and faults. Each kind of traffic declares its own.
package observe

import "slices"

// Stream carries the observations of one workspace. Each is handed to its readers at once, in the order in which they asked.
// Like the clock that it runs on, it is not safe for concurrent use.
type Stream struct{ topics []anyTopic }

type anyTopic interface{ close() }

// Topic is the part of a stream that carries one type of observation.
type Topic[T any] struct {
	readers []func(T)
	last    int // how many of them asked to come last
}

func (t *Topic[T]) close() { *t = Topic[T]{} }

// Emit hands an observation to its readers. It allocates nothing.
func (t *Topic[T]) Emit(o T) {
	for _, read := range t.readers {
		read(o)
	}
}

// TopicOf finds a type's topic. Code that emits for every frame keeps the result, to spare itself the search.
func TopicOf[T any](s *Stream) *Topic[T] {
	for _, t := range s.topics {
		if found, ok := t.(*Topic[T]); ok {
			return found
		}
	}
	t := &Topic[T]{}
	s.topics = append(s.topics, t)
	return t
}

// On asks for every observation of one type.
func On[T any](s *Stream, read func(T)) {
	t := TopicOf[T](s)
	t.readers = slices.Insert(t.readers, len(t.readers)-t.last, read)
}

// Last is like On, but the reader is called after the others. Use it for a reader that discards state which the others still need.
func Last[T any](s *Stream, read func(T)) {
	t := TopicOf[T](s)
	t.readers, t.last = append(t.readers, read), t.last+1
}

// Emit hands an observation to its readers.
func Emit[T any](s *Stream, o T) { TopicOf[T](s).Emit(o) }

// Close drops every reader, so that a timer which fires after the end of a run changes nothing.
func (s *Stream) Close() {
	for _, t := range s.topics {
		t.close()
	}
}
