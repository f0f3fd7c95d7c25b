package files

import (
	"cmp"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/zeebo/blake3"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// urlSeconds is how long the hub says that a signed URL lasts. In fact its URLs stay valid until it stops.
const urlSeconds = 15 * 60

// hubRule is what the hub does with files: it signs URLs, and serves them itself. They have no host, so they lead through any proxy.
type hubRule struct {
	hub    *relay.Hub
	store  relay.FileStore
	signer presence.Signer
	secret func() []byte
	drafts uint64
	// sessions are the uploads in parts, by the names of their drafts.
	sessions map[string]*grant
	// These are the janitor's settings, and the time of its newest pass.
	interval, grace time.Duration
	swept           time.Time
	minute          int64
	spent           map[wire.ID]int // requests by device, in that minute
}

// grant is what a URL allows: to read the file of that name, or to write so many bytes at an offset of a draft.
type grant struct {
	Method, Name, Draft string
	At, Size            int64
	group               wire.ID
	aborted             bool
}

func newHubRule(h *relay.Hub, cfg relay.Config) relay.Rule {
	return &hubRule{
		hub: h, store: cfg.Files, signer: cfg.Signer, secret: sync.OnceValue(cfg.Challenge), sessions: map[string]*grant{},
		interval: cmp.Or(cfg.JanitorInterval, scenarios.Relay{}.Janitor()), grace: cmp.Or(cfg.UnclaimedGrace, scenarios.Relay{}.Grace()),
	}
}

func nameOf(group, hash wire.ID) string { return fmt.Sprintf("%x-%x", group, hash) }

func (r *hubRule) seal(text string) string {
	sum := blake3.Sum256(append([]byte(text), r.secret()...))
	return hex.EncodeToString(sum[:16])
}

func (r *hubRule) sign(g grant) wire.SignedURL {
	path := fmt.Sprintf("/blob/%x", wire.Marshal(g))
	return wire.SignedURL{URL: path + "?sig=" + r.seal(path), Seconds: urlSeconds}
}

// Receive implements relay.Rule.
func (r *hubRule) Receive(c *relay.Conn, frame []byte, now time.Time) (_ *relay.Write, taken bool) {
	f, ok := wire.As[wire.Blob](frame)
	if !ok {
		return nil, false
	}
	if minute := now.Unix() / 60; minute != r.minute || r.spent == nil {
		r.minute, r.spent = minute, map[wire.ID]int{}
	}
	r.sweep(now)
	request, err := f.Request()
	if r.record(c, request) {
		return nil, true
	}
	if r.spent[c.Key()]++; err != nil {
		c.Refuse(wire.Malformed)
	} else if r.spent[c.Key()] > wire.BlobBudget {
		c.Refuse(wire.RateLimited.After(60))
	} else if answer := r.answer(c, request, now); answer != nil {
		c.Reply(wire.BlobOf(answer))
	}
	return nil, true
}

// answer returns nil if it has refused the request.
func (r *hubRule) answer(c *relay.Conn, request wire.BlobMessage, now time.Time) wire.BlobMessage {
	switch q := request.(type) {
	case wire.PutFile:
		if r.hub.Authorize(c, q.Group) != nil {
			return r.put(c, q, now)
		}
	case wire.GetFile:
		switch name := nameOf(q.Group, q.Hash); {
		case r.hub.Authorize(c, q.Group) == nil:
		case r.has(name):
			return wire.DownloadFrom(r.sign(grant{Method: http.MethodGet, Name: name}))
		default:
			return wire.NoSuchFile{}
		}
	case wire.PutPart:
		s, at := r.session(c, q.Session), (int64(q.Number)-1)*wire.FilePart
		if s != nil && at >= 0 && at < s.Size && q.Size == uint64(min(wire.FilePart, s.Size-at)) {
			return wire.UploadPartTo(r.sign(grant{Method: http.MethodPut, Draft: s.Draft, At: at, Size: int64(q.Size)}))
		} else if s != nil {
			c.Refuse(wire.Malformed)
		}
	case wire.JoinParts:
		if s := r.session(c, q.Session); s != nil && r.store.Publish(s.Draft, s.Name, s.Size) == nil {
			delete(r.sessions, s.Draft)
			return wire.PartsJoined{}
		} else if s != nil {
			c.Refuse(wire.HashMismatch)
		}
	case wire.AbortParts:
		if s := r.sessions[string(q.Session)]; (s != nil && s.aborted) || r.session(c, q.Session) != nil {
			s.aborted = true
			return wire.PartsAborted{}
		}
	}
	return nil
}

func (r *hubRule) has(name string) bool {
	body, _, err := r.store.Open(name)
	return err == nil && body.Close() == nil
}

func (r *hubRule) put(c *relay.Conn, q wire.PutFile, now time.Time) wire.BlobMessage {
	r.drafts++
	g := grant{Method: http.MethodPut, Name: nameOf(q.Group, q.Hash), Draft: r.seal(fmt.Sprint(r.drafts)), Size: int64(q.Size), group: q.Group}
	switch {
	case q.Size == 0 || q.Size > wire.MaxFile:
		c.Refuse(wire.TooLarge)
		return nil
	case r.has(g.Name):
		return wire.FileExists{}
	case r.reserve(q, now) != nil:
		c.Refuse(wire.Backpressure)
		return nil
	case q.Size <= wire.FilePart:
		return wire.UploadTo(r.sign(g))
	}
	r.sessions[g.Draft] = &g
	return wire.InParts{Session: []byte(g.Draft), PartSize: wire.FilePart, Seconds: urlSeconds}
}

// session returns an upload in parts that the connection may go on with, or refuses it.
func (r *hubRule) session(c *relay.Conn, id []byte) *grant {
	s := r.sessions[string(id)]
	if s == nil || s.aborted {
		c.Refuse(wire.Malformed)
		return nil
	}
	if r.hub.Authorize(c, s.group) == nil {
		return nil
	}
	return s
}

// Serve implements relay.Web.
func (r *hubRule) Serve(method, uri string, body io.Reader, size int64) (a relay.WebAnswer) {
	var g grant
	path, signature, _ := strings.Cut(uri, "?sig=")
	encoded, _ := hex.DecodeString(strings.TrimPrefix(path, "/blob/")) // a path that is not ours has no valid signature
	if subtle.ConstantTimeCompare([]byte(signature), []byte(r.seal(path))) == 0 || wire.Unmarshal(encoded, &g) != nil ||
		method != g.Method || size != g.Size {
		return relay.WebAnswer{Status: http.StatusForbidden}
	}
	var err error
	if method == http.MethodGet {
		a.Body, a.Size, err = r.store.Open(g.Name)
	} else if err = r.store.Write(g.Draft, g.At, body); err == nil && g.Name != "" {
		err = r.store.Publish(g.Draft, g.Name, g.Size)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return relay.WebAnswer{Status: http.StatusNotFound}
	case err != nil:
		return relay.WebAnswer{Status: http.StatusServiceUnavailable}
	}
	a.Status = http.StatusOK
	return a
}
