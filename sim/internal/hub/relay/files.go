package relay

import "io"

// FileStore keeps the bodies of files, by names that are safe in a path. It is safe for concurrent use.
type FileStore interface {
	// Write puts a body at that offset of a draft, and Publish makes the draft a file if it has that size.
	Write(draft string, at int64, body io.Reader) error
	Publish(draft, name string, size int64) error
	// Open returns an error that wraps fs.ErrNotExist for a file that has not been published.
	Open(name string) (body io.ReadCloser, size int64, err error)
	// Remove deletes a file, if there is one.
	Remove(name string) error
	// Keep replaces a small record about files, such as a manifest, all at once. Kept returns it, or nil.
	Keep(name string, record []byte) error
	Kept(name string) []byte
}

// WebAnswer is the answer to an HTTP request. Body is nil if there is none, and must otherwise be closed.
type WebAnswer struct {
	Status int
	Body   io.ReadCloser
	Size   int64
}

// Web is a Rule that also answers HTTP requests, for a path with its query. Unlike the rest of a hub, Serve is safe for concurrent use.
type Web interface {
	Serve(method, uri string, body io.Reader, size int64) WebAnswer
}

// Web returns the rule that answers HTTP requests, or nil.
func (h *Hub) Web() Web {
	for _, rule := range h.rules {
		if web, ok := rule.(Web); ok {
			return web
		}
	}
	return nil
}
