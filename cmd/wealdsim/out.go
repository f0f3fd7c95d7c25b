package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"
)

func addOut(cmd *cobra.Command, dir *string) {
	cmd.Flags().StringVar(dir, "out", "", "the result folder, `DIR`, which must be empty (default results/runs/<name>-<time>)")
}

var unsafeInName = regexp.MustCompile(`[^\pL\pN_-]+`)

// outDir is the folder that was asked for, or else a new one named after what is run. It makes that one at once,
// so that no other run can take the name, and has it removed as the command ends if it is still empty.
func outDir(asked, name string) string {
	if asked != "" {
		return asked
	}
	name = string([]rune(name)[:min(len([]rune(name)), 40)])
	parent := filepath.Join("results", "runs")
	made := slices.DeleteFunc([]string{parent, filepath.Dir(parent)}, func(dir string) bool { _, err := os.Stat(dir); return err == nil })
	base := filepath.Join(parent, unsafeInName.ReplaceAllString(name, "_")+time.Now().Format("-20060102-150405"))
	for dir, n := base, 2; ; dir, n = base+"-"+strconv.Itoa(n), n+1 {
		_ = os.MkdirAll(parent, 0o755) // whoever writes to the folder reports that it cannot be made
		if err := os.Mkdir(dir, 0o755); errors.Is(err, fs.ErrExist) {
			continue
		}
		cobra.OnFinalize(func() {
			for _, empty := range append([]string{dir}, made...) {
				_ = os.Remove(empty)
			}
		})
		return dir
	}
}
