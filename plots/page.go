package plots

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"os"
	"strings"

	"wealdsim/internal/display"
	"wealdsim/internal/words"
)

//go:embed page
var pageFiles embed.FS

var wording = template.FuncMap{"account": display.Account, "ledgerColumns": func() string { return display.LedgerColumns }}

// table is figures as a page shows them. The first cell of a row names it.
type table struct {
	Title    string
	Modelled bool
	Prose    bool // its cells are text that may wrap, not figures
	Note     string
	Head     []string
	Rows     [][]string
}

// writePage fills in one of the templates in page/, which may use the parts in frame.html.
func writePage[T any](path, name string, data T) error {
	t, err := template.New(name).Funcs(wording).ParseFS(pageFiles, "page/"+name, "page/frame.html", "page/style.css")
	if err != nil {
		return err
	}
	var page bytes.Buffer
	if err := t.Execute(&page, data); err != nil {
		return err
	}
	// The templates escape markup but let control characters through. No field can miss this pass.
	lines := strings.Split(page.String(), "\n")
	for i, line := range lines {
		lines[i] = words.Plain(line)
	}
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o644); err != nil {
		return fmt.Errorf("cannot write the report: %w", err)
	}
	return nil
}
