package check

import (
	"slices"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/load/probe/refusal"
	"wealdsim/sim/internal/protocol/wire"
)

// tried is a cell of the table of refusals that counts for a check, and has just come out so.
func tried(check results.CheckName, change func(*history, *refusal.Outcome)) func(*history) {
	return func(h *history) {
		h.wait(time.Second)
		o := refusal.Outcome{Cell: results.RefusalCell{Name: "a/cell", Check: check}, Group: h.Keys.Groups[0], Began: h.Now(), Story: []step{{At: h.Now(), What: "sends"}}}
		change(h, &o)
		emit(h, o)
	}
}

// volley is frames of which so many are delivered, and the rest refused with a budget stated.
func volley(delivered, refused, stated int) *refusal.Exchange {
	return &refusal.Exchange{
		Want: refusal.Want{Refusals: []wire.Error{wire.RateLimited}, Forwarded: true},
		Sent: delivered + refused, PassedOn: delivered, Errors: slices.Repeat([]wire.Error{wire.RateLimited.Stating(stated)}, refused),
	}
}

func TestLimitsHold(t *testing.T) {
	// probed is a relay with a budget of 60, but for the change.
	probed := func(change func(*refusal.Budget)) func(*history) {
		return tried(results.LimitsHold, func(_ *history, o *refusal.Outcome) {
			o.Budget = &refusal.Budget{
				Allowance: refusal.Allowance{Of: "beats", Figure: 60, Cost: 1, Window: time.Minute},
				Burst:     volley(60, 4, 60), Took: 100 * ms, Paced: volley(0, 0, 0), Afterwards: volley(1, 0, 0),
			}
			change(o.Budget)
		})
	}
	burst := func(delivered, refused, stated int) func(*history) {
		return probed(func(b *refusal.Budget) { b.Burst = volley(delivered, refused, stated) })
	}
	bucket := func(paced int) func(*history) {
		return probed(func(b *refusal.Budget) { b.Burst, b.Paced = volley(10, 54, 60), volley(paced, 59-paced, 60) })
	}
	media := func(delivered, refusals int) func(*history) {
		return probed(func(b *refusal.Budget) {
			b.Window, b.Sparing, b.Burst = time.Second, true, volley(delivered, refusals, 60)
			b.Burst.Sent = 240
		})
	}
	judgeProbe(t, results.LimitsHold, []story{
		{"as published", pass, "1 of 1", burst(60, 4, 60)},
		{"a larger budget", pass, "", burst(900, 1, 900)},
		{"a smaller budget", fail, "states 59", burst(59, 1, 59)},
		{"not the stated budget", fail, "61 beats passed", burst(61, 3, 60)},
		{"one less than is stated", fail, "only 899", burst(899, 1, 900)},
		{"the refusal states nothing", fail, "states 0", burst(60, 4, 0)},
		{"more than was declared", fail, "60 are promised", probed(func(b *refusal.Budget) { b.Declared, b.Burst = true, volley(120, 1, 120) })},
		{"the relay's minute ends meanwhile", pass, "", probed(func(b *refusal.Budget) { b.Straddled, b.Burst = true, volley(100, 1, 60) })},
		{"a small bucket", pass, "", bucket(59)},
		{"a bucket that refills too slowly", fail, "only 40", bucket(30)},
		{"a bucket that refills while it is emptied", pass, "", probed(func(b *refusal.Budget) { b.Took, b.Burst = 3*time.Second, volley(63, 1, 60) })},
		{"a small bucket in a short run", untested, "none of its cells", probed(func(b *refusal.Budget) { b.Burst, b.Paced, b.Afterwards = volley(10, 54, 60), nil, nil })},
		{"no budget", fail, "no budget of beats", burst(3600, 0, 0)},
		{"we were too slow to spend it", untested, "too slow", probed(func(b *refusal.Budget) { b.Took, b.Burst = time.Minute, volley(128, 0, 0) })},
		{"the budget does not return", fail, "not returned", probed(func(b *refusal.Budget) { b.Afterwards = volley(0, 1, 60) })},
		{"no answer", untested, "did not answer", probed(func(b *refusal.Budget) { b.Burst.Unanswered = true })},
		{"the relay hangs up", fail, "closed a connection", probed(func(b *refusal.Budget) { b.Burst.Closed = true })},
		{"beats 21 to 60 vanish", fail, "40 of the 60", probed(func(b *refusal.Budget) { b.Burst.PassedOn = 20 })},
		{"refused beats are forwarded", fail, "4 of 64 frames were refused", probed(func(b *refusal.Budget) { b.Burst.PassedOn = 64 })},

		{"media, as published", pass, "", media(60, 1)},
		{"its burst straddles two seconds", pass, "", media(120, 2)},
		{"too little of it passes", fail, "only 59", media(59, 1)},
		{"all of it passes", fail, "no budget", media(240, 0)},
		{"each frame of it draws an error", fail, "only once a second", media(60, 180)},

		{"an ordinary beat is forwarded, then refused", fail, "forwarded too", func(h *history) {
			h.reaches(61)
			h.refusesBeat(ann, wire.RateLimited.Stating(60))
		}},
		{"it is refused, then forwarded", fail, "forwarded too", func(h *history) {
			h.reaches(60)
			b := h.beats(ann)
			h.refusesBeat(ann, wire.RateLimited.Stating(60))
			h.forwards(b, bob)
		}},
		{"4,097 bytes are forwarded", fail, "4097 bytes was forwarded", func(h *history) {
			h.forwards(h.seals(ann, h.claim(ann), wire.MaxBeat+1, false), bob)
		}},
	})
}
