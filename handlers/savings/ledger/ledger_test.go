package ledger

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var noon = time.Date(2026, 1, 31, 12, 0, 0, 0, time.Local)

func build(session string) Entry {
	return Entry{Time: noon, Session: session, Tool: "bash", Program: "go", Processor: "log", Before: 1000, After: 100}
}

func fileWith(t testing.TB, text []byte) File {
	path := filepath.Join(t.TempDir(), "savings.jsonl")
	require.NoError(t, os.WriteFile(path, text, 0o600))
	return File(path)
}

func read(t testing.TB, f File) *Summary {
	summary, err := f.Read()
	require.NoError(t, err)
	return summary
}

func contents(t testing.TB, f File) []byte {
	text, err := os.ReadFile(string(f))
	require.NoError(t, err)
	return text
}

// firstFormat is a ledger of format 1, which every later release must read.
const firstFormat = `{"v":1,"summary":{"total":{"results":2,"squeezed":1,"rewritten":1,"before":900,"after":400,"revisits":0,"revisitTokens":0},"days":{"2026-01-01":{"results":2,"before":900,"after":400}},"programs":{"go":{"results":2,"before":900,"after":400}},"sessions":{"a":{"results":2,"before":900,"after":400,"last":"2026-01-01T12:00:00Z"}}}}
{"v":1,"time":"2026-01-31T12:00:00Z","session":"a","tool":"bash","program":"go","processor":"log","before":1000,"after":100,"later":"ignored"}
{"v":1,"time":"2026-01-31T12:00:01Z","session":"b","tool":"read","before":70,"after":70,"revisits":"go"}
`

func TestReadsTheFirstFormatHoweverItWasSaved(t *testing.T) {
	for _, text := range []string{firstFormat, "\uFEFF" + strings.ReplaceAll(firstFormat, "\n", "\r\n"), strings.TrimSpace(firstFormat)} {
		summary := read(t, fileWith(t, []byte(text)))
		assert.Equal(t, Totals{Results: 4, Squeezed: 2, Rewritten: 1, Before: 1970, After: 570, Revisits: 1, RevisitTokens: 70}, summary.Total)
		assert.Equal(t, Totals{Results: 3, Squeezed: 1, Before: 1900, After: 500, Revisits: 1, RevisitTokens: 70}, summary.Programs["go"])
		assert.EqualValues(t, 1400, summary.Sessions["a"].Saved())
		assert.Equal(t, []string{"go", "read"}, summary.RankedPrograms())
	}
}

func TestATornWriteLosesOnlyItself(t *testing.T) {
	whole := In(t.TempDir())
	require.NoError(t, whole.Append(build("a")))
	line := contents(t, whole)
	for cut := range len(line) - 1 {
		torn := fileWith(t, append(bytes.Clone(line), line[:cut]...))
		require.NoError(t, torn.Append(build("a")))
		require.EqualValues(t, 2, read(t, torn).Total.Results, "cut after %d bytes", cut)
	}
}

func TestStaysBoundedAndKeepsItsTotals(t *testing.T) {
	f, random := In(t.TempDir()), rand.New(rand.NewPCG(1, 2))
	expected := newSummary()
	long := strings.Repeat("长", 100)
	for round := range 30 {
		batch := make([]Entry, 400)
		for i := range batch {
			batch[i] = Entry{
				Time: noon.AddDate(0, 0, round*len(batch)+i), Session: fmt.Sprint(round, i, long), Tool: long,
				Program: fmt.Sprint(random.IntN(2000), long), Before: 500 + random.Int64N(9000), After: random.Int64N(500),
			}
			expected.add(batch[i])
		}
		require.NoError(t, f.Append(batch...))
		require.Less(t, len(contents(t, f)), FoldAtBytes*5/4)
	}
	summary := read(t, f)
	assert.Equal(t, expected.Total, summary.Total)
	var byProgram Totals
	for _, totals := range summary.Programs {
		byProgram = byProgram.Plus(totals)
	}
	assert.Equal(t, expected.Total, byProgram)
	assert.Contains(t, summary.Programs, Other)
	assert.NotContains(t, summary.Days, "2026-01-31")
}

const writerVariable, writerEntries = "LEDGER_TEST_FILE", 4000

func TestSeveralProcessesLoseNothing(t *testing.T) {
	if path := os.Getenv(writerVariable); path != "" {
		batch := slices.Repeat([]Entry{build(fmt.Sprint(os.Getpid()))}, 20)
		for range writerEntries / len(batch) {
			require.NoError(t, File(path).Append(batch...))
		}
		return
	}
	const processes = 4
	f := In(t.TempDir())
	var writers sync.WaitGroup
	for range processes {
		writer := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		writer.Env = append(os.Environ(), writerVariable+"="+string(f))
		writers.Go(func() {
			output, err := writer.CombinedOutput()
			assert.NoError(t, err, "%s", output)
		})
	}
	writers.Wait()
	summary := read(t, f)
	assert.EqualValues(t, processes*writerEntries, summary.Total.Results)
	assert.Len(t, summary.Sessions, processes)
	assert.Contains(t, string(contents(t, f)[:20]), "summary", "the writers should have crossed a fold")
}

func TestANewerFormatIsNeitherMisreadNorFolded(t *testing.T) {
	newer := []byte(`{"v":2,"before":{"tokens":1}}` + "\n")
	full := bytes.Repeat(newer, maxBytes/len(newer)+1)
	f := fileWith(t, full)
	_, err := f.Read()
	assert.ErrorContains(t, err, "needs a newer dsh-shell-sidecar")
	assert.Error(t, f.Append(build("a")))
	assert.Len(t, contents(t, f), len(full))
}

func FuzzAppendAfterAnyBytes(f *testing.F) {
	f.Add([]byte(firstFormat))
	f.Add([]byte("{\"v\":1,\"summary\":{\"days\":null}}\n\x00\x00"))
	f.Fuzz(func(t *testing.T, text []byte) {
		file := fileWith(t, text)
		before, err := file.Read()
		if err != nil {
			return
		}
		require.NoError(t, file.Append(build("a")))
		assert.Equal(t, before.Total.Results+1, read(t, file).Total.Results)
	})
}

func BenchmarkAppend(b *testing.B) {
	f := In(b.TempDir())
	for b.Loop() {
		require.NoError(b, f.Append(build("session-0b6f6b9e-7d0e-4a55-9d55-3f1c2a7e9c11")))
	}
}
