package plots

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"os"
	"path/filepath"
	"strings"

	"wealdsim/internal/display"
	"wealdsim/internal/words"
)

//go:embed page
var pageFiles embed.FS

// page is the data that every report's template takes. A run's report embeds it and adds more.
type page struct {
	display.Answer
	Plots []exhibit
}

// leadingReasons is how many reasons are shown unfolded.
const leadingReasons = 4

// Leading are the reasons that are shown at once.
func (p page) Leading() []string { return p.Reasons[:min(len(p.Reasons), leadingReasons)] }

// More are the reasons that stay folded until the reader asks for them.
func (p page) More() []string { return p.Reasons[len(p.Leading()):] }

// Answer writes report.html into dir, for an answer that has no plots.
func Answer(dir string, a display.Answer) error {
	return writePage(dir, "answer.html", page{Answer: a})
}

func writeAnswer(dir string, a display.Answer, pictures ...picture) error {
	g, err := newGallery(dir, a.Modelled)
	if err != nil {
		return err
	}
	plots, err := g.saveAll(pictures...)
	if err != nil {
		return err
	}
	return writePage(dir, "answer.html", page{a, plots})
}

// writePage writes report.html from one of the templates in page/, which may use the parts in frame.html.
func writePage[T any](dir, name string, data T) error {
	t, err := template.New(name).ParseFS(pageFiles, "page/"+name, "page/frame.html", "page/style.css")
	if err == nil {
		_, err = t.New("theme.css").Parse(display.Theme)
	}
	if err != nil {
		return err
	}
	var html bytes.Buffer
	if err := t.Execute(&html, data); err != nil {
		return err
	}
	// The templates escape markup but let control characters through. No field can miss this pass.
	lines := strings.Split(html.String(), "\n")
	for i, line := range lines {
		lines[i] = words.Plain(line)
	}
	if err := os.WriteFile(filepath.Join(dir, "report.html"), []byte(strings.Join(lines, "\n")), 0o644); err != nil {
		return fmt.Errorf("cannot write the report: %w", err)
	}
	return nil
}
