package display

import (
	"fmt"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// Files is the operator's answer about files. It is empty unless the relay has old files, a list filled up, or the janitor was tested.
func Files(s results.Summary) Block {
	b, f := Block{ID: "files", Title: "Files and their manifests"}, s.Files
	if f == nil || (f.Busiest == 0 && f.Refused == 0 && f.Janitor == nil) {
		return b
	}
	add := func(format string, figures ...any) { b.Lines = append(b.Lines, fmt.Sprintf(format, figures...)) }
	var costs []string
	for i, c := range f.Costs {
		if i == 0 || i >= len(f.Costs)-2 {
			costs = append(costs, fmt.Sprintf("%s for a list of about %s", words.Millis(c.P50), words.Count(c.Files)))
		}
	}
	if len(costs) > 0 {
		add("Each upload publishes its group's whole list of files. That took %s, while the sender's other frames waited.", words.List(costs))
	}
	if f.FullInMonth > 0 {
		add("A list holds %s files. At this scenario's rates the busiest group's is full in month %d; that group has been sent %s.",
			words.Count(f.Limit), f.FullInMonth, words.Count(f.Busiest))
	}
	if f.Refused > 0 {
		add("Files that were refused a place in a full list: %s. That is the protocol's limit, and breaks no promise. "+
			"An app cannot share such a file, so people need a new channel.", words.Count(f.Refused))
	}
	switch j := f.Janitor; {
	case j == nil:
	case j.Outlasted:
		add("The janitor, set to run every %g s, took an unclaimed upload and left a claimed file. Beside it, 99%% of acks came within %s.",
			j.Interval, words.Millis(s.Latency[results.Ack].P99))
	case j.Collected:
		add("The janitor took an unclaimed upload, and a claimed file was not read back after that.")
	default:
		add("The janitor, set to run every %g s, was not seen to take an unclaimed upload.", j.Interval)
	}
	return b
}
