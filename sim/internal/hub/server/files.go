package server

import (
	"io"
	"net/http"
	"strconv"
)

// serveFile streams an upload into the hub's store, or a download out of it, without taking the server's lock.
func (s *Server) serveFile(w http.ResponseWriter, r *http.Request) {
	answer := s.Hub.Web().Serve(r.Method, r.URL.RequestURI(), r.Body, r.ContentLength)
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Length", strconv.FormatInt(answer.Size, 10))
	w.WriteHeader(answer.Status)
	if answer.Body != nil {
		_, _ = io.Copy(w, answer.Body) // the client sees that the body is short
		_ = answer.Body.Close()
	}
}
