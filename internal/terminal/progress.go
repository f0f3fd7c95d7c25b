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
const logEvery = 10 * time.Second

// Progress shows on standard error how far a run has come. The zero value is ready.
type Progress struct {
	stage  string
	logged time.Time
	bars   *mpb.Progress
	bar    *mpb.Bar
	label  atomic.Value
}

// Show takes the stage and, if of is not zero, how much of it is done.
func (p *Progress) Show(stage string, done, of int, unit string) {
	text := stage
	if of > 0 {
		text = fmt.Sprintf("%s: %d of %d %s", stage, done, of, unit)
	}
	changed := stage != p.stage
	p.stage = stage
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		if changed || time.Since(p.logged) >= logEvery {
			fmt.Fprintln(os.Stderr, text)
			p.logged = time.Now()
		}
		return
	}
	p.label.Store(text)
	if p.bars == nil {
		p.bars = mpb.New(mpb.WithOutput(os.Stderr), mpb.WithWidth(30))
		p.bar = p.bars.AddBar(0, mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return p.label.Load().(string) })))
	}
	p.bar.SetTotal(int64(max(of, 1)), false)
	p.bar.SetCurrent(int64(done))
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
