// Command notices prints the licences of all the code and fonts of others that wealdsim's executable holds on one platform.
// It is run from the repository, with the system and the architecture as its arguments.
package main

import (
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: notices GOOS GOARCH")
	}
	if err := write(os.Stdout, os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

// listing has a line for each package: its owner's name and root folder, and then the files that go into the executable from it.
const listing = `{{if .Standard}}Go|{{.Root}}{{else}}{{.Module.Path}} {{.Module.Version}}|{{.Module.Dir}}{{end}}|{{.Dir}}/.` +
	`{{range .EmbedFiles}}|{{$.Dir}}/{{.}}{{end}}`

var licenceName = regexp.MustCompile(`(?i)^((un)?licen[sc]e|copying|notice|patents|ofl|gust-font-license)([-._][\w.-]*)?$`)

func write(w io.Writer, system, architecture string) error {
	list := exec.Command("go", "list", "-deps", "-f", listing, "wealdsim/cmd/wealdsim")
	list.Env, list.Stderr = append(os.Environ(), "GOOS="+system, "GOARCH="+architecture, "CGO_ENABLED=0"), os.Stderr
	out, err := list.Output()
	if err != nil {
		return err
	}
	titles := map[string]string{} // by file
	for line := range strings.Lines(string(out)) {
		fields := strings.Split(strings.TrimSpace(line), "|")
		owner, root, found := strings.TrimSpace(fields[0]), fields[1], 0
		for _, used := range fields[2:] {
			for _, file := range licencesAbove(filepath.Dir(used), root) {
				titles[file], found = owner+": "+filepath.ToSlash(strings.TrimPrefix(file, root)[1:]), found+1
			}
		}
		if found == 0 && owner != "wealdsim" {
			return fmt.Errorf("found no licence for %s", owner)
		}
	}
	fmt.Fprintln(w, "The wealdsim executable holds the following works of others, under these terms.")
	for _, file := range slices.SortedFunc(maps.Keys(titles), func(a, b string) int { return strings.Compare(titles[a], titles[b]) }) {
		text, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(w, "\n======== %s ========\n\n%s", titles[file], text); err != nil {
			return err
		}
	}
	return nil
}

// licencesAbove lists the licence files in a folder and in each that holds it, up to the root.
func licencesAbove(dir, root string) (files []string) {
	for ; len(dir) >= len(root); dir = filepath.Dir(dir) {
		entries, _ := os.ReadDir(dir) // a folder that cannot be read shows as a missing licence
		for _, e := range entries {
			if licenceName.MatchString(e.Name()) && !e.IsDir() && filepath.Ext(e.Name()) != ".go" {
				files = append(files, filepath.Join(dir, e.Name()))
			}
		}
	}
	return files
}
