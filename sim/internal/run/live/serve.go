package live

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"wealdsim/internal/display"
	"wealdsim/results"
)

//go:embed page
var files embed.FS

// freshFor is how long one encoding of the state serves every browser, so that no number of them can load the generator.
const freshFor = 400 * time.Millisecond

// parting is the longest that a command waits for open pages to take its ending.
const parting = 2 * time.Second

// Ending is how a command ended.
type Ending struct {
	// Verdict is that of its exit code, and Error what it said beside that.
	Verdict results.Verdict `json:"verdict"`
	Error   string          `json:"error"`
	// Report is the page that it wrote, if any, and Path where that is.
	Report string `json:"report"`
	Path   string `json:"path"`
}

// Serve serves the board's page on that port of loopback, or on a free one for 0, until stop is called.
// Each open page then gets the ending, unless that is nil.
func Serve(b *Board, port int) (address string, stop func(*Ending), err error) {
	l, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
	if err != nil {
		return "", nil, fmt.Errorf("cannot serve the dashboard: %w", err)
	}
	page, _ := fs.Sub(files, "page") // the name is valid
	mux, end := http.NewServeMux(), &farewell{ready: make(chan struct{})}
	mux.Handle("GET /", http.FileServerFS(page))
	mux.HandleFunc("GET /theme.css", func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "theme.css", time.Time{}, strings.NewReader(display.Theme))
	})
	mux.Handle("GET /traffic.js", traffic)
	mux.Handle("GET /state.json", &snapshot{board: b})
	mux.Handle("GET /ending.json", end)
	web := &http.Server{Handler: guarded(mux), ReadHeaderTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second}
	go func() { _ = web.Serve(l) }() // returns when it is closed
	var once sync.Once
	return "http://" + l.Addr().String() + "/", func(e *Ending) {
		once.Do(func() {
			ctx, cancel := context.WithTimeout(context.Background(), parting)
			defer cancel()
			end.ending = e
			close(end.ready)
			_ = web.Shutdown(ctx) // a browser that does not read is left behind
			_ = web.Close()
		})
	}, nil
}

// farewell serves ending.json. It holds each request until the command has ended, so that even a page in a background tab learns the outcome.
type farewell struct {
	ready  chan struct{}
	ending *Ending
}

func (f *farewell) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Time{}) // our own server supports it
	select {
	case <-r.Context().Done():
	case <-f.ready:
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(f.ending) // the browser may have gone
	}
}

// guarded turns away a web site that has pointed its own name at loopback to read the page.
func guarded(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if host := (&url.URL{Host: r.Host}).Hostname(); host != "localhost" && !net.ParseIP(host).IsLoopback() {
			http.Error(w, "open the dashboard as localhost or 127.0.0.1", http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Security-Policy", "default-src 'self'; img-src data:; style-src 'self' 'unsafe-inline'") // a report has its styles within it
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

// snapshot serves the board's state. It holds no lock while it writes, so a browser that does not read holds up nothing.
type snapshot struct {
	board   *Board
	mu      sync.Mutex
	encoded map[int][]byte // by the place of the part that was asked for
	at      time.Time
}

func (s *snapshot) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	part, err := strconv.Atoi(r.URL.Query().Get("part"))
	if err != nil || part < 0 || part >= len(s.board.Parts()) {
		part = -1
	}
	s.mu.Lock()
	if time.Since(s.at) > freshFor {
		s.encoded, s.at = map[int][]byte{}, time.Now()
	}
	if s.encoded[part] == nil {
		s.encoded[part], _ = json.Marshal(s.board.state(part)) // a page that gets nothing asks again
	}
	encoded := s.encoded[part]
	s.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(encoded) // the browser may have gone
}
