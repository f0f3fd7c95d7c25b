package live

import (
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"
)

//go:embed page
var files embed.FS

// freshFor is how long one encoding of the state serves every browser, so that no number of them can load the generator.
const freshFor = 400 * time.Millisecond

// Serve serves the board's page on that port of loopback, or on a free one for 0, until stop is called.
func Serve(b *Board, port int) (address string, stop func(), err error) {
	l, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
	if err != nil {
		return "", nil, fmt.Errorf("cannot serve the dashboard: %w", err)
	}
	page, _ := fs.Sub(files, "page") // the name is valid
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(page))
	mux.Handle("GET /traffic.js", traffic)
	mux.Handle("GET /state.json", &snapshot{board: b})
	web := &http.Server{Handler: guarded(mux), ReadHeaderTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second}
	go func() { _ = web.Serve(l) }() // returns when it is closed
	return "http://" + l.Addr().String() + "/", func() { _ = web.Close() }, nil
}

// guarded turns away a web site that has pointed its own name at loopback to read the page.
func guarded(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if host := (&url.URL{Host: r.Host}).Hostname(); host != "localhost" && !net.ParseIP(host).IsLoopback() {
			http.Error(w, "open the dashboard as localhost or 127.0.0.1", http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Security-Policy", "default-src 'self'; img-src data:")
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

// snapshot serves the board's state. It holds no lock while it writes, so a browser that does not read holds up nothing.
type snapshot struct {
	board   *Board
	mu      sync.Mutex
	encoded []byte
	at      time.Time
}

func (s *snapshot) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	if time.Since(s.at) > freshFor {
		if encoded, err := json.Marshal(s.board.state()); err == nil {
			s.encoded, s.at = encoded, time.Now()
		}
	}
	encoded := s.encoded
	s.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(encoded) // the browser may have gone
}
