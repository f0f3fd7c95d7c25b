package sim

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// This file is the hubs that take what they should refuse, or refuse it badly.

// refusing is the whole table of refusals, with budgets and deadlines that it can reach.
const refusing = `{duration: 60s, population: {devices: 2}, events: [{at: 0s, do: probe-refusals}, {at: 1s, do: file-burst, size: 1KiB, devices: 100%}],
	relay: {envelopes_per_minute: 100, bytes_per_minute: 2MiB, handshake_timeout: 5s, idle_timeout: 8s, demands_mls: yes},
	require: [strangers-stay-out, wrong-frames-are-refused, deadlines-are-kept, limits-hold, refusal-keeps-connection]}`

// laxHub is a hub with one refusal broken, and a cell that must fail for it with those words.
type laxHub struct {
	name, cell, says string
	tamper           func(*virtual.Config)
}

// rewriting sees every frame on its way in, whatever the connection's stage. It returns what the hub gets, or a write of its own.
type rewriting struct {
	*relay.Hub
	in func(h *relay.Hub, c *relay.Conn, frame []byte, now time.Time) *relay.Write
}

func (r rewriting) Receive(c *relay.Conn, frame []byte, now time.Time) *relay.Write {
	return r.in(r.Hub, c, frame, now)
}

// instead has handle deal with each frame of one type. It calls hub to have the hub deal with a frame as usual.
func instead[F wire.Frame](handle func(cfg *virtual.Config, c *relay.Conn, f F, hub func(wire.Frame) *relay.Write) *relay.Write) func(*virtual.Config) {
	return func(cfg *virtual.Config) {
		cfg.Start = func(h *relay.Hub) relay.Rules {
			return rewriting{h, func(h *relay.Hub, c *relay.Conn, frame []byte, now time.Time) *relay.Write {
				if f, ok := wire.As[F](frame); ok {
					return handle(cfg, c, f, func(f wire.Frame) *relay.Write { return h.Receive(c, wire.Encode(f), now) })
				}
				return h.Receive(c, frame, now)
			}}
		}
	}
}

// inPlaceOf replaces the hub's refusal of a frame with what answer queues. With keep, the refusal is sent too.
func inPlaceOf[F wire.Frame](refusal wire.Error, keep bool, answer func(*virtual.Config, *relay.Conn, F) *relay.Write) func(*virtual.Config) {
	return func(cfg *virtual.Config) {
		cfg.Start = func(h *relay.Hub) relay.Rules {
			dropped := map[*relay.Conn]int{}
			t := &tampered{Hub: h, out: func(c *relay.Conn, f wire.Frame) wire.Frame {
				if e, ok := f.(wire.Error); ok && e.Is(refusal) && dropped[c] > 0 {
					dropped[c]--
					return nil
				}
				return f
			}}
			return outAndIn{t, func(c *relay.Conn, frame []byte, now time.Time) *relay.Write {
				name := refusal.Class + "/" + refusal.Code
				before := h.Stats.Refusals[name]
				w := h.Receive(c, frame, now)
				if f, ok := wire.As[F](frame); ok && h.Stats.Refusals[name] > before && c.Admitted() {
					if !keep {
						dropped[c]++
					}
					return answer(cfg, c, f)
				}
				return w
			}}
		}
	}
}

type outAndIn struct {
	*tampered
	in func(*relay.Conn, []byte, time.Time) *relay.Write
}

func (r outAndIn) Receive(c *relay.Conn, frame []byte, now time.Time) *relay.Write {
	return r.in(c, frame, now)
}

func servesLog(cfg *virtual.Config, c *relay.Conn, f wire.Sub) *relay.Write {
	c.ReplyWith(cfg.Hub.Store.Frame(f.Group, 1))
	return nil
}

// stores keeps an envelope and fans nothing out. With ack it says so.
func stores(ack bool) func(*virtual.Config, *relay.Conn, wire.Send) *relay.Write {
	return func(_ *virtual.Config, c *relay.Conn, f wire.Send) *relay.Write {
		return &relay.Write{Envelope: must(wire.DecodeEnvelope(f.Envelope)), From: c, Then: func(w *relay.Write) {
			if ack {
				c.Reply(wire.SendAck{Hash: w.Envelope.Hash, Seq: w.Envelope.Seq})
			}
		}}
	}
}

// onBlob lets the hub have a request about a file, of one type, only if passes says so.
func onBlob[M wire.BlobMessage](passes func(*relay.Conn, M) bool) func(*virtual.Config) {
	return instead(func(_ *virtual.Config, c *relay.Conn, f wire.Blob, hub func(wire.Frame) *relay.Write) *relay.Write {
		request, _ := f.Request()
		if q, ok := request.(M); ok && !passes(c, q) {
			return nil
		}
		return hub(f)
	})
}

// goesByFirstGroup refuses the frames of one type from a key that first came with another group at the head of its CONNECT.
func goesByFirstGroup[F wire.Frame](cfg *virtual.Config) {
	first, home, astray := map[*relay.Conn]wire.ID{}, map[wire.ID]wire.ID{}, map[*relay.Conn]bool{}
	cfg.Start = func(h *relay.Hub) relay.Rules {
		return rewriting{h, func(h *relay.Hub, c *relay.Conn, frame []byte, now time.Time) *relay.Write {
			if f, ok := wire.As[wire.Connect](frame); ok && len(f.Groups) > 0 {
				first[c] = f.Groups[0]
			} else if f, ok := wire.As[wire.Auth](frame); ok {
				home[f.Key] = cmp.Or(home[f.Key], first[c])
				astray[c] = home[f.Key] != first[c]
			}
			question, isAccess := wire.As[wire.Access](frame)
			if _, ok := wire.As[F](frame); ok && astray[c] && (!isAccess || len(question.Body) > 0) {
				c.Refuse(wire.NotAdmitted)
				return nil
			}
			return h.Receive(c, frame, now)
		}}
	}
}

// credulous takes any signature.
type credulous struct{ presence.Signer }

func (credulous) Verify(wire.ID, []byte, [64]byte) bool { return true }

func erring(change func(c *relay.Conn, e wire.Error) wire.Frame) func(*virtual.Config) {
	return onFrame(1, change)
}

var (
	takesAnySignature = func(cfg *virtual.Config) { cfg.Hub.Signer = credulous{} }
	storesAWrongHash  = inPlaceOf(wire.HashMismatch, false, stores(true))
	servesKeys        = onInput(func(_ *tampered, c *relay.Conn, f wire.Frame) bool {
		if wire.Tag(f) == 22 {
			c.Reply(f)
		}
		return wire.Tag(f) != 22
	})
	waitsForEverToAuth = func(cfg *virtual.Config) { cfg.Hub.HandshakeLimit = time.Hour }
)

// brokenInRefusing shows that each of the table's own checks can fail. laxHubs has the rest.
var brokenInRefusing = []brokenHub{
	{"any signature is taken", results.StrangersStayOut, refusing, takesAnySignature},
	{"a wrong hash is stored", results.WrongFramesRefused, refusing, storesAWrongHash},
	{"a connection may take for ever to authenticate", results.DeadlinesAreKept, refusing, waitsForEverToAuth},
}

var laxHubs = []laxHub{
	{"any signature is taken", "auth/bad-signature", "served AUTH_ACK", takesAnySignature},
	{"every challenge is the same", "auth/replayed", "served AUTH_ACK", func(cfg *virtual.Config) {
		cfg.Hub.Challenge = func() []byte { return make([]byte, 32) }
	}},
	{"another workspace's log is served", "sub/other-workspace", "not refused: the sender was served PUSH", inPlaceOf(wire.NotAdmitted, false, servesLog)},
	{"it is refused, and served too", "sub/named-in-connect", "refused, and yet the sender was served PUSH", inPlaceOf(wire.NotAdmitted, true, servesLog)},
	{"another workspace's log is written", "send/other-workspace", "not refused: it was stored", inPlaceOf(wire.NotAdmitted, false, stores(true))},
	{"a wrong hash is stored", "send/wrong-hash", "not refused: it was stored", storesAWrongHash},
	{"it is refused, and stored too", "send/altered-ciphertext", "refused, and yet it was stored", inPlaceOf(wire.HashMismatch, true, stores(false))},
	{"an envelope over budget is refused, and stored too", "send/budget", "taken too", inPlaceOf(wire.RateLimited, true, stores(false))},
	{"a beat for another workspace is refused, and forwarded too", "live/other-workspace", "refused, and yet it was passed on", func(cfg *virtual.Config) {
		listeners := map[wire.ID][]*relay.Conn{}
		onInput(func(_ *tampered, c *relay.Conn, f wire.Frame) bool {
			if sub, ok := f.(wire.Sub); ok {
				listeners[sub.Group] = append(listeners[sub.Group], c)
			}
			if beat, ok := f.(wire.Live); ok {
				for _, l := range listeners[beat.Group] {
					if l.Workspace() != c.Workspace() {
						l.Reply(beat)
					}
				}
			}
			return true
		})(cfg)
	}},
	{"a SUB is served before AUTH", "sub/before-auth", "served SUB_ACK", instead(func(_ *virtual.Config, c *relay.Conn, f wire.Sub, hub func(wire.Frame) *relay.Write) *relay.Write {
		if c.Admitted() {
			return hub(f)
		}
		c.Reply(wire.SubAck{Group: f.Group, Head: 1})
		return nil
	})},
	{"a frame before AUTH leaves the connection open", "send/before-auth", "left the connection open",
		instead(func(_ *virtual.Config, c *relay.Conn, f wire.Send, hub func(wire.Frame) *relay.Write) *relay.Write {
			if c.Admitted() {
				return hub(f)
			}
			c.Refuse(wire.Malformed)
			return nil
		})},
	{"the first group in CONNECT decides who is admitted", "auth/other-workspace-first", "was answered with", goesByFirstGroup[wire.Auth]},
	{"it decides whose access set is changed", "access/set-other-workspace-first", "was answered with", goesByFirstGroup[wire.Access]},
	{"it decides where envelopes may go", "send/other-workspace-first", "was answered with", goesByFirstGroup[wire.Send]},
	{"a request to upload costs no budget", "blob/budget-by-put", "no budget of requests for files", onBlob(func(c *relay.Conn, q wire.PutFile) bool {
		if q.Size == 1 {
			c.Reply(wire.BlobOf(wire.FileExists{}))
		}
		return q.Size != 1
	})},
	{"any manifest is taken", "blob/manifest-signer", "not refused", forgetsManifests},
	{"a manifest is taken out of turn", "blob/manifest-out-of-turn", "not refused", forgetsManifests},
	{"a manifest may be of any length", "blob/manifest-size", "not refused", forgetsManifests},
	{"any group's manifest is taken", "blob/chain-of-other-workspace", "not refused", forgetsManifests},
	{"any control is taken", "blob/control-signer", "not refused", onBlob(func(c *relay.Conn, q wire.Control) bool {
		if q.Epoch > 0 {
			c.Reply(wire.BlobOf(wire.Recorded{Digest: q.Digest()}))
		}
		return q.Epoch == 0
	})},
	{"a second abort is refused", "blob/aborted-upload", "the same abort again", func(cfg *virtual.Config) {
		aborts := map[*relay.Conn]int{}
		onBlob(func(c *relay.Conn, _ wire.AbortParts) bool {
			aborts[c]++
			return aborts[c] == 1 || refused(c, wire.Malformed)
		})(cfg)
	}},
	{"an abort is answered, and not carried out", "blob/aborted-upload", "served BLOB", onBlob(func(c *relay.Conn, _ wire.AbortParts) bool {
		c.Reply(wire.BlobOf(wire.PartsAborted{}))
		return false
	})},
	{"a message is read whole, however long it is", "any-frame/announced", "not refused", func(cfg *virtual.Config) {
		cfg.Start = func(h *relay.Hub) relay.Rules {
			return rewriting{h, func(h *relay.Hub, c *relay.Conn, frame []byte, now time.Time) *relay.Write {
				if len(frame) >= 2<<20 {
					return nil // it waits for the rest
				}
				return h.Receive(c, frame, now)
			}}
		}
	}},
	{"any device may publish an access set", "access/not-authorizer", "served ACCESS", inPlaceOf(wire.NotAdmitted, false, func(_ *virtual.Config, c *relay.Conn, _ wire.Access) *relay.Write {
		c.Reply(wire.Access{Body: make([]byte, 32)})
		return nil
	})},
	{"one authorizer may consent to a DROP", "drop/unauthorized", "served BLOB", onBlob(func(c *relay.Conn, d wire.Destruction) bool {
		c.Reply(wire.BlobOf(wire.Recorded{Digest: d.Digest()}))
		return false
	})},
	{"an outsider's media vanishes without a word", "media/outsider", "was not refused", inPlaceOf(wire.NotAdmitted, false, func(*virtual.Config, *relay.Conn, wire.Media) *relay.Write {
		return nil
	})},
	{"a byte after a frame's end is ignored", "handshake/noncanonical", "not refused: it was passed on", func(cfg *virtual.Config) {
		cfg.Start = func(h *relay.Hub) relay.Rules {
			return rewriting{h, func(h *relay.Hub, c *relay.Conn, frame []byte, now time.Time) *relay.Write {
				if _, ok := wire.ViewHandshake(frame[:max(len(frame)-1, 0)]); ok {
					frame = frame[:len(frame)-1]
				}
				return h.Receive(c, frame, now)
			}}
		}
	}},
	{"a wrong hash draws another error", "send/wrong-hash", "and not with reject/hash_mismatch", erring(func(_ *relay.Conn, e wire.Error) wire.Frame {
		if e.Is(wire.HashMismatch) {
			return wire.GroupUnknown
		}
		return e
	})},
	{"a wrong hash is always to be sent again", "send/wrong-hash", "retry/backpressure", erring(func(_ *relay.Conn, e wire.Error) wire.Frame {
		if e.Is(wire.HashMismatch) {
			return wire.Backpressure
		}
		return e
	})},
	{"a refusal for budget does not say when to try again", "recon/budget", "when to try again", erring(func(_ *relay.Conn, e wire.Error) wire.Frame { return e.After(0) })},
	{"the largest envelope is refused", "send/largest", "was answered with", instead(func(_ *virtual.Config, c *relay.Conn, f wire.Send, hub func(wire.Frame) *relay.Write) *relay.Write {
		if len(f.Envelope) < wire.MaxCiphertext || !c.Admitted() {
			return hub(f)
		}
		c.Refuse(wire.TooLarge)
		return nil
	})},
	{"plaintext is taken, though MLS is demanded", "send/plaintext", "it was passed on", func(cfg *virtual.Config) { cfg.Hub.DemandsMLS = false }},
	{"key packages are served to anyone, without limit", "keys/other-workspace", "served KEYS", servesKeys},
	{"there is no budget for key packages", "keys/budget", "no budget of KEYS", servesKeys},
	{"there is no budget for envelopes", "send/budget", "no budget of envelopes", func(cfg *virtual.Config) { cfg.Hub.SendFrames = 1 << 30 }},
	{"there is none for their bytes", "send/budget-of-bytes", "no budget of bytes", func(cfg *virtual.Config) { cfg.Hub.SendBytes = 1 << 30 }},
	{"there is none for commits", "handshake/budget", "no budget of commits", inPlaceOf(wire.RateLimited, false, func(_ *virtual.Config, c *relay.Conn, f wire.Handshake) *relay.Write {
		c.Reply(f)
		return nil
	})},
	{"each connection has a budget for envelopes", "send/budget", "another connection of the same device", func(cfg *virtual.Config) {
		figure := cfg.Hub.SendFrames
		cfg.Hub.SendFrames = 1 << 30
		onInput(func(t *tampered, c *relay.Conn, f wire.Frame) bool {
			_, isSend := f.(wire.Send)
			return !isSend || c.Spend(f, figure, t.now) || refused(c, relay.OverBudget(figure))
		})(cfg)
	}},
	{"a connection may take for ever to authenticate", "connect/never-sent", "still open", waitsForEverToAuth},
	{"the deadline for that is half as long", "auth/never-sent", "its deadline is 5s", func(cfg *virtual.Config) { cfg.Hub.HandshakeLimit /= 2 }},
	{"a silent connection is never closed", "silence/no-pong", "still open", func(cfg *virtual.Config) { cfg.Hub.SilenceLimit = time.Hour }},
	{"a deadline passes without a word", "silence/no-pong", "not told why", erring(func(c *relay.Conn, e wire.Error) wire.Frame {
		if e.Is(wire.RateLimited) && e.Limit() == 0 && c.Ending() {
			return nil
		}
		return e
	})},
	{"a quiet connection is closed without a ping", "silence/answers-pings", "was answered with", func(cfg *virtual.Config) {
		heard := map[*relay.Conn]int{}
		cfg.Start = func(h *relay.Hub) relay.Rules {
			t := &tampered{Hub: h}
			t.heard = func(c *relay.Conn) {
				heard[c]++
				last := heard[c]
				t.after(cfg.Hub.SilenceLimit, func() {
					if heard[c] == last && !c.Ending() {
						c.Expel(wire.RateLimited.After(5))
					}
				})
			}
			return t
		}
	}},
}

func refusalCell(t *testing.T, r *results.Result, name string) results.RefusalCell {
	t.Helper()
	i := slices.IndexFunc(r.Summary.RefusalCells, func(c results.RefusalCell) bool { return c.Name == name })
	if i < 0 {
		t.Fatalf("the table has no cell %s", name)
	}
	return r.Summary.RefusalCells[i]
}

func TestEachLaxHubFailsItsCell(t *testing.T) {
	t.Parallel()
	for _, hub := range laxHubs {
		t.Run(hub.name, func(t *testing.T) {
			t.Parallel()
			r := runText(t, Options{Virtual: true, totalsOnly: true, tamper: hub.tamper}, refusing)
			wantVerdict(t, r, results.Fail)
			c := refusalCell(t, r, hub.cell)
			if c.Verdict != results.Fail || !strings.Contains(c.Detail, hub.says) || c.Witness.Cell != c.Name || len(c.Witness.Frames) == 0 {
				t.Fatalf("%s is %s: %s", c.Name, c.Verdict, c.Detail)
			}
			if check := checkNamed(r, c.Check); check.Verdict != results.Fail {
				t.Errorf("%s is %s", check.Name, check.Verdict)
			}
		})
	}
}

func TestAHubThatIgnoresWhatItsOperatorTurnedOffFails(t *testing.T) {
	t.Parallel()
	const off = "{duration: 1s, population: {devices: 2}, writers: {share: 0%}, relay: {read_only: yes, calls: off}, events: [{at: 0s, do: probe-refusals}]}"
	r := runText(t, Options{Virtual: true, tamper: func(cfg *virtual.Config) { cfg.Hub.ReadOnly, cfg.Hub.CallsOff = false, false }}, off)
	for _, name := range []string{"send/read-only", "handshake/read-only", "wrap/read-only", "access/read-only", "call/calls-off", "media/calls-off"} {
		if c := refusalCell(t, r, name); c.Verdict != results.Fail {
			t.Errorf("%s is %s: %s", name, c.Verdict, c.Detail)
		}
	}
}

func TestTheTableSaysWhichCellsARunCannotTry(t *testing.T) {
	t.Parallel()
	for set, want := range map[string][2]string{
		"relay.calls=off":              {"media/outsider", "calls are off"},
		"relay.presence=off":           {"live/budget", "presence is off"},
		"relay.idle_timeout=5min":      {"silence/no-pong", "ends before the deadline"},
		"relay.envelopes_per_minute=0": {"send/budget", "relay.envelopes_per_minute"},
		"relay.bytes_per_minute=1MiB":  {"send/largest", "too small"},
		"duration=20s":                 {"silence/answers-pings", "ends before the deadline"},
		"events.1.do=beats-at-once":    {"blob/unsigned-url", "no files"},
	} {
		text := refusing
		if strings.HasPrefix(set, "events") {
			text = strings.Replace(text, " size: 1KiB,", "", 1)
		}
		r := must(Run(t.Context(), must(scenarios.Parse("test", []byte(text), set)), Options{Virtual: true, totalsOnly: true}))
		wantVerdict(t, r, results.Pass)
		if c := refusalCell(t, r, want[0]); !c.Skipped || !strings.Contains(c.Detail, want[1]) {
			t.Errorf("with %s, %s is %s: %s", set, c.Name, c.Verdict, c.Detail)
		}
	}
}

func TestEveryCellHasANameOfItsOwnThatAnAllowanceCanHold(t *testing.T) {
	t.Parallel()
	cells := runText(t, Options{Virtual: true, totalsOnly: true}, refusing).Summary.RefusalCells
	for i, c := range cells {
		if strings.ContainsAny(c.Name, " ,:") || (i > 0 && cells[i-1].Name == c.Name) || (c.Wants == "" && !c.Skipped) {
			t.Errorf("the cell %q wants %q", c.Name, c.Wants)
		}
	}
	if len(cells) < 200 {
		t.Errorf("the table has %d cells", len(cells))
	}
}
