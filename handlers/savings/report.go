package savings

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"dsh-shell-sidecar/handlers/savings/ledger"
)

const tablePrograms = 10

// Report is the ledger as people see it.
type Report struct {
	AllTime Figures `json:"allTime"`
	// Session is named by its id.
	Session Figures `json:"session"`
	// Days is oldest first, and has only days with results. Programs is by tokens saved.
	Days     []Figures `json:"days"`
	Programs []Figures `json:"programs"`
	// UnreadableLines of the ledger are in none of the figures.
	UnreadableLines int `json:"unreadableLines,omitempty"`
}

// Figures is one row of a report.
type Figures struct {
	Name string `json:"name,omitempty"`
	ledger.Totals
	Saved int64 `json:"saved"`
}

func figures(name string, totals ledger.Totals) Figures { return Figures{name, totals, totals.Saved()} }

// Read reports on the ledger of a DSH home, and on one session: the latest, if session is "".
func Read(home, session string) (Report, error) {
	summary, err := ledger.In(home).Read()
	if err != nil {
		return Report{}, fmt.Errorf("cannot read the savings ledger: %w", err)
	}
	if session == "" && len(summary.Sessions) > 0 {
		session = slices.MaxFunc(slices.Collect(maps.Keys(summary.Sessions)), func(a, b string) int {
			return cmp.Or(summary.Sessions[a].Last.Compare(summary.Sessions[b].Last), cmp.Compare(a, b))
		})
	}
	report := Report{figures("", summary.Total), figures(session, summary.Sessions[session].Totals), []Figures{}, []Figures{}, summary.Unreadable}
	for _, day := range slices.Sorted(maps.Keys(summary.Days)) {
		report.Days = append(report.Days, figures(day, summary.Days[day]))
	}
	for _, program := range summary.RankedPrograms() {
		report.Programs = append(report.Programs, figures(program, summary.Programs[program]))
	}
	return report, nil
}

// Table renders the totals and the top programs. sessionLabel heads the session's row.
func (r Report) Table(sessionLabel string) string {
	if r.AllTime.Results == 0 {
		return "No tool results have been counted yet.\n" + r.notes()
	}
	rows := append([]Figures{figures(sessionLabel, r.Session.Totals), figures("All time", r.AllTime.Totals)}, r.Programs[:min(len(r.Programs), tablePrograms)]...)
	const heading = "Est. tokens"
	width := len(heading)
	for i := range rows {
		if i >= 2 {
			rows[i].Name = "  " + printable(rows[i].Name)
		}
		width = max(width, len(rows[i].Name))
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 0, ' ', tabwriter.AlignRight)
	writeRow := func(name string, cells ...string) {
		fmt.Fprintf(table, "%-*s\t  %s\t\n", width, name, strings.Join(cells, "\t  "))
	}
	writeRow(heading, "Before", "After", "Saved", "%", "Results", "Squeezed", "rtk", "Revisits")
	for _, row := range rows {
		writeRow(row.Name, grouped(row.Before), grouped(row.After), grouped(row.Saved), row.share(),
			grouped(row.Results), grouped(row.Squeezed), grouped(row.Rewritten), grouped(row.Revisits))
	}
	_ = table.Flush() // a Builder cannot fail
	return text.String() + r.notes()
}

func (r Report) notes() (text string) {
	if r.AllTime.Revisits > 0 {
		text += fmt.Sprintf("\nGoing back to originals (revisits) cost %s tokens in all.\n", grouped(r.AllTime.RevisitTokens))
	}
	if r.UnreadableLines > 0 {
		text += fmt.Sprintf("\nLines of savings.jsonl that are not valid entries, and are left out: %d.\n", r.UnreadableLines)
	}
	return text
}

func (f Figures) share() string { return fmt.Sprintf("%d%%", 100*f.Saved/max(1, f.Before)) }

func grouped(n int64) string {
	if -1000 < n && n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), max(n%1000, -(n%1000)))
}

// printable keeps foreign text on one line, and from controlling a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if strconv.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}
