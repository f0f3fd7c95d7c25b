package display

import (
	"fmt"
	"slices"
	"strings"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// upkeep is an operator's answers about an upgrade, or about files, a restore and a compaction, a sentence or two each. The blocks of each have the rest.
// It is empty for a run that had no upgrade, restore or compaction.
func upkeep(s results.Summary) Block {
	b := Block{ID: "upkeep", Prose: true, Modelled: s.Modelled()}
	if u := s.Upgrade; u != nil {
		for _, row := range u.Rows()[3:] { // The first rows only say what was upgraded.
			b.Add(words.Capital(row[0]), row[1]+".")
		}
	}
	if len(s.Restores) == 0 && s.Compaction == nil {
		return b
	}
	add := func(name string, sentences ...string) {
		if text := strings.Join(slices.DeleteFunc(sentences, func(s string) bool { return s == "" }), " "); text != "" {
			b.Add(name, text)
		}
	}
	if f := s.Files; f != nil && len(f.Costs) > 0 {
		longest := f.Costs[len(f.Costs)-1]
		add("Files", fmt.Sprintf("An upload holds up its sender for %s in a group of about %s files.", words.Millis(longest.P50), words.Count(longest.Files)),
			sayIf(f.FullInMonth > 0, "The busiest group can take no more files from month %d on.", f.FullInMonth))
	}
	if n := len(s.Backups); n > 0 && s.Backups[n-1].Took != nil {
		last := s.Backups[n-1]
		add("Backup", "It "+copyText(last.Copying)+".", gaveUp(last.Copying),
			sayIf(last.During[results.Ack].Count > 0, "The slowest ack meanwhile took %s.", words.Millis(last.During[results.Ack].Max)))
	}
	if n := len(s.Restores); n > 0 {
		add("Restore", restoreText(s, s.Restores[n-1])...)
	}
	if c := s.Compaction; c != nil {
		add("Compaction", fmt.Sprintf("It freed %s in %s.", words.Bytes(c.Bytes), words.Plural(c.Groups, "group")), sayIf(!s.Modelled(), "That took %.3g s.", c.Seconds),
			sayIf(c.TimedOut > 0, "It timed out in %s, where %s envelopes stay.", words.Plural(c.TimedOut, "group"), words.Count(c.Left)))
	}
	return b
}

func restoreText(s results.Summary, r results.Restore) (sentences []string) {
	if i := slices.IndexFunc(s.Restarts, func(seen results.Restart) bool { return seen.Event == r.Event }); i >= 0 {
		sentences = append(sentences, "Devices saw "+s.Restarts[i].String()+".")
	}
	kind := results.Kinds()[slices.IndexFunc(results.Kinds(), func(k results.Kind) bool { return k.Name == "restores" })]
	return append(sentences, gaveUp(r.Copying), sayIf(Had(s, kind), "%s.", line(s, kind)))
}

func gaveUp(c results.Copying) string {
	if c.FirstTry == nil {
		return ""
	}
	return fmt.Sprintf("Before that, %s %s.", c.FirstTry.With, strings.TrimSuffix(c.FirstTry.Why, "."))
}

func sayIf(holds bool, format string, figures ...any) string {
	if !holds {
		return ""
	}
	return fmt.Sprintf(format, figures...)
}
