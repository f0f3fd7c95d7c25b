package terminal

import (
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"
)

// logEvery is how often progress is written to something that is not a terminal, such as a CI log.
const logEvery = 5 * time.Second

// Progress shows on standard error how far a run has come. The zero value is ready.
type Progress struct {
	stage  string
	logged time.Time
	bars   *mpb.Progress
	bar    *mpb.Bar
	label  atomic.Value
}

// Status is how far a run has come, and how it is doing.
type Status struct {
	Stage string
	// Done and Of are in that Unit. Of is zero for a stage that cannot be counted.
	Done, Of int
	Unit     string
	// Part says which part of the command is on, and Failed names the checks that have failed so far. Each may be empty, as may Health.
	Part, Health, Failed string
}

func (s Status) String() string {
	text := s.Stage
	if s.Of > 0 {
		text += fmt.Sprintf(": %d of %d %s", s.Done, s.Of, s.Unit)
	}
	if s.Failed != "" {
		text += "; FAILED: " + s.Failed
	}
	if s.Part != "" {
		text += "; " + s.Part
	}
	if s.Health != "" {
		text += "; " + s.Health
	}
	return text
}

// Show shows a status. Without a terminal it writes a line every few seconds, and at once for a new stage or failure.
func (p *Progress) Show(s Status) {
	text, changed := s.String(), s.Stage+s.Failed != p.stage
	p.stage = s.Stage + s.Failed
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		if changed || time.Since(p.logged) >= logEvery {
			fmt.Fprintln(os.Stderr, text)
			p.logged = time.Now()
		}
		return
	}
	p.label.Store(text)
	if p.bars == nil {
		p.bars = mpb.New(mpb.WithOutput(os.Stderr), mpb.WithWidth(12))
		p.bar = p.bars.AddBar(0, mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return p.label.Load().(string) })))
	}
	p.bar.SetTotal(int64(max(s.Of, 1)), false)
	p.bar.SetCurrent(int64(s.Done))
}

// Clear takes the bar away. Show may follow.
func (p *Progress) Clear() {
	p.stage = ""
	if p.bars != nil {
		p.bar.Abort(true)
		p.bars.Wait()
		p.bars = nil
	}
}
