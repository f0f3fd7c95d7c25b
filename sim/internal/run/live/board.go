package live

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"wealdsim/internal/display"
	"wealdsim/results"
)

// chartsKept is how many of the parts that began last keep their charts, so that a long command's memory stays flat.
const chartsKept = 40

// Board is the list of a command's parts. The zero value is ready, and any goroutine may call its methods and those of its parts.
type Board struct {
	mu    sync.Mutex
	parts []*Part
	begun []*Part // the last chartsKept of them, in the order in which they began
	// purpose is set for a command in which a part may fail without failing the whole, and which adds parts as it goes.
	purpose *Purpose
	// telling lets one part at a time report its progress.
	telling sync.Mutex
}

// Purpose describes a command that draws its verdict from its parts only at its end.
type Purpose struct {
	// Doing is a word such as "searching", and Text a sentence for the page.
	Doing, Text string
}

// Part is one entry of a board.
type Part struct {
	board *Board
	entry results.CommandPart
	// run is set while the part's record is open, and last is what the run looked like at its end.
	run  *Run
	last *view
	// family are the parts that one Split made, this one among them.
	family []*Part
}

// Explain says that the parts' failures do not decide the command's verdict by themselves.
func (b *Board) Explain(p Purpose) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.purpose = &p
}

// Part returns the part of that name. If there is none, it adds one that waits to the end of the list.
func (b *Board) Part(name string) *Part {
	b.mu.Lock()
	defer b.mu.Unlock()
	if i := slices.IndexFunc(b.parts, func(p *Part) bool { return p.entry.Name == name }); i >= 0 {
		return b.parts[i]
	}
	b.parts = append(b.parts, &Part{board: b, entry: results.CommandPart{Name: name, State: results.PartWaiting}})
	return b.parts[len(b.parts)-1]
}

// Parts is the list as it stands.
func (b *Board) Parts() []results.CommandPart {
	b.mu.Lock()
	defer b.mu.Unlock()
	return entries(b.parts)
}

func entries(parts []*Part) (list []results.CommandPart) {
	for _, p := range parts {
		e := p.entry
		if p.run != nil {
			e.Failed = p.run.failed()
			e.Failure = results.FailureOf(e.Failed)
		}
		list = append(list, e)
	}
	return list
}

// Split puts parts of those names in this one's place.
func (p *Part) Split(names []string) (family []*Part) {
	b := p.board
	b.mu.Lock()
	defer b.mu.Unlock()
	family = make([]*Part, len(names))
	for i, name := range names {
		if p.entry.Name != "" {
			name = p.entry.Name + ": " + name
		}
		family[i] = &Part{board: b, entry: results.CommandPart{Name: name, State: results.PartWaiting}, family: family}
	}
	at := slices.Index(b.parts, p)
	b.parts = slices.Replace(b.parts, at, at+1, family...)
	return family
}

// Family is the list of the parts that were split off together with this one. It is nil for any other part.
func (p *Part) Family() []results.CommandPart {
	p.board.mu.Lock()
	defer p.board.mu.Unlock()
	return entries(p.family)
}

// Amend changes the part's entry, for a caller who knows more of it than its run does. It does nothing on a nil part.
func (p *Part) Amend(change func(*results.CommandPart)) {
	if p != nil {
		p.board.mu.Lock()
		defer p.board.mu.Unlock()
		change(&p.entry)
	}
}

// Follow gives the part its run, in place of any earlier one. The part waits until it reports a stage.
func (p *Part) Follow(r *Run) {
	p.Amend(func(e *results.CommandPart) {
		p.run, *e = r, results.CommandPart{Name: e.Name, Note: e.Note, State: results.PartWaiting}
	})
}

// End takes the verdicts of the part's run, which replace what was seen on the way.
func (p *Part) End(s results.Summary) {
	p.Amend(func(e *results.CommandPart) {
		note := e.Note
		*e = p.run.end(s).AsPart(e.Name)
		e.Note, p.last, p.run = note, p.run.view(), nil
		p.last.Verdict = e.Verdict
	})
}

// Stage says what the part is doing. If it is the first of those that are running, tell gets the health of the command.
func (p *Part) Stage(stage string, tell func(Health)) {
	b := p.board
	b.telling.Lock()
	defer b.telling.Unlock()
	b.mu.Lock()
	if p.run != nil && p.entry.State == results.PartWaiting {
		p.entry.State, b.begun = results.PartRunning, append(b.begun, p)
		if len(b.begun) > chartsKept {
			b.begun[0].last, b.begun = nil, b.begun[1:]
		}
	}
	if p.entry.State != results.PartRunning {
		b.mu.Unlock()
		return
	}
	p.entry.Stage = stage
	at, run, list, open := b.lead(), p.run, entries(b.parts), b.purpose != nil
	leads := b.parts[at] == p
	b.mu.Unlock()
	if leads {
		h := run.health()
		h.Part, h.Failed = place(list, at, open), failedNames(list, at, open)
		tell(h)
	}
}

// lead is the place of the first part that is running, or else of the last that began. It is -1 before any has.
func (b *Board) lead() int {
	at := slices.IndexFunc(b.parts, func(p *Part) bool { return p.entry.State == results.PartRunning })
	if at < 0 && len(b.begun) > 0 {
		return slices.Index(b.parts, b.begun[len(b.begun)-1])
	}
	return at
}

// place says which part that is, and how many there are. An open list may still grow.
func place(list []results.CommandPart, at int, open bool) string {
	text := fmt.Sprintf("part %d", at+1)
	switch {
	case len(list) == 1 && !open:
		return list[at].Name
	case !open:
		text += fmt.Sprintf(" of %d", len(list))
	case at+1 < len(list):
		text += fmt.Sprintf(" of at least %d", len(list))
	}
	beside := 0
	for i, p := range list {
		if i != at && p.State == results.PartRunning && list[at].State == results.PartRunning {
			beside++
		}
	}
	if text += " (" + list[at].Name + ")"; beside > 0 {
		text += fmt.Sprintf(", beside %d more", beside)
	}
	return text
}

// failedNames names each check that has failed, with its part unless that is the one at that place. With alone, it names only that part's.
func failedNames(list []results.CommandPart, at int, alone bool) string {
	var names []string
	named := map[results.CheckName]bool{}
	for i, p := range list {
		for _, c := range p.Failed {
			switch {
			case named[c.Name] || (alone && i != at):
				continue
			case i == at:
				names = append(names, string(c.Name))
			default:
				names = append(names, fmt.Sprintf("%s (%s)", c.Name, p.Name))
			}
			named[c.Name] = true
		}
	}
	return strings.Join(names, ", ")
}

// state is the content of state.json, which the page polls.
type state struct {
	Purpose *Purpose              `json:"purpose"`
	Parts   []results.CommandPart `json:"parts"`
	// Table is the parts as the report will show them, and Charted says which of them have charts.
	Table   display.Block `json:"table"`
	Charted []bool        `json:"charted"`
	// Run is that of the part at the place Shown, and Place says which that is.
	Shown int    `json:"shown"`
	Place string `json:"place"`
	Run   *view  `json:"run"`
}

// state shows the part at that place if it has charts, and otherwise the one that leads.
func (b *Board) state(wanted int) state {
	b.mu.Lock()
	s := state{Purpose: b.purpose, Parts: entries(b.parts), Shown: b.lead()}
	for i, p := range b.parts {
		if s.Charted = append(s.Charted, p.last != nil || p.entry.State == results.PartRunning); i == wanted && s.Charted[i] {
			s.Shown = i
		}
	}
	var run *Run
	if s.Shown >= 0 {
		run, s.Run, s.Place = b.parts[s.Shown].run, b.parts[s.Shown].last, place(s.Parts, s.Shown, b.purpose != nil)
	}
	b.mu.Unlock()
	if s.Table = display.Parts(s.Parts, true); run != nil {
		s.Run = run.view()
	}
	return s
}
