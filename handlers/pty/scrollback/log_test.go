package scrollback

import (
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// randomLog fills a log and a plain string alike, with lines of every length around a block.
func randomLog(t *testing.T, random *rand.Rand, capacity int64) (*Log, string) {
	log := New(t.TempDir(), capacity)
	t.Cleanup(log.Close)
	var model strings.Builder
	for model.Len() < 6*blockSize {
		text := strings.Repeat([]string{"a", "测", "b "}[random.IntN(3)], random.IntN(1<<random.IntN(16)))
		continues := random.IntN(4) == 0
		log.Append([]byte(text), continues)
		if model.WriteString(text); !continues {
			model.WriteByte('\n')
		}
	}
	return log, model.String()
}

func TestALogAgreesWithAPlainString(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		log, model := randomLog(t, random, int64(1+seed%8)*blockSize)
		start, end := log.Bounds()
		require.EqualValues(t, len(model), end)
		require.LessOrEqual(t, end-start, int64(2+seed%8)*blockSize)
		require.True(t, model[start:] == string(log.Slice(0, end)))
		require.Equal(t, strings.Count(strings.TrimSuffix(model, "\n"), "\n")+1, log.Lines())
		for range 50 {
			offset := start + random.Int64N(end-start)
			line := log.LineAt(offset)
			require.Equal(t, 1+strings.Count(model[:offset], "\n"), line)
			require.Equal(t, max(start, int64(strings.LastIndexByte(model[:offset], '\n')+1)), log.OffsetOf(line))
		}
	}
}

func TestPagesSkipNothingAndCutNoCharacter(t *testing.T) {
	log, model := randomLog(t, rand.New(rand.NewPCG(1, 0)), 1<<20)
	var paged []byte
	for len(paged) < len(model) {
		page := log.Head(Range{int64(len(paged)), int64(len(model))}, 3, 1000)
		require.True(t, len(page) > 0 && len(page) <= 1000 && utf8.Valid(page))
		paged = append(paged, page...)
		require.True(t, utf8.Valid(log.Tail(Range{0, int64(len(paged))}, 100)))
	}
	assert.True(t, model == string(paged))
}

func TestAMatchIsFoundWhereverBlocksEnd(t *testing.T) {
	needle := regexp.MustCompile("needle")
	for _, before := range []int{0, blockSize - overlap - 3, blockSize - overlap, blockSize - 3, blockSize, 2*blockSize - overlap - 3} {
		log := New(t.TempDir(), 1<<20)
		watcher := Watcher{Log: log, Pattern: needle}
		log.Append([]byte("first"), false)
		log.Append([]byte(strings.Repeat("x", before)+"nee"), true)
		_, end := log.Bounds()
		assert.False(t, watcher.Found(t.Context(), end, nil))
		assert.True(t, watcher.Found(t.Context(), end, []byte("dle")))
		log.Append([]byte("dle"+strings.Repeat("x", blockSize)), false)
		_, end = log.Bounds()
		assert.True(t, (&Watcher{Log: log, Pattern: needle}).Found(t.Context(), end, nil))

		var found []Match
		require.NoError(t, log.Search(t.Context(), Range{0, end}, needle, func(match Match) bool { found = append(found, match); return true }))
		require.Len(t, found, 1, before)
		assert.Equal(t, []int{2, before + 1}, []int{found[0].Line, found[0].Column + strings.Index(found[0].Text, "needle")})
		log.Close()
	}
}

func TestWithoutADiskTheLossIsCounted(t *testing.T) {
	log := New(filepath.Join(t.TempDir(), "missing"), 1<<20)
	for range blockSize {
		log.Append([]byte("ab"), false)
	}
	start, end := log.Bounds()
	assert.Equal(t, []int64{2 * blockSize, 3 * blockSize}, []int64{start, end})
	assert.Equal(t, blockSize, log.Lines())
	_, err := log.ReadAt(make([]byte, 1), 0)
	assert.ErrorIs(t, err, ErrDropped)
}

func BenchmarkSearch(b *testing.B) {
	log := New(b.TempDir(), 1<<30)
	defer log.Close()
	for range 200_000 {
		log.Append([]byte("compiling module number 12345 of the project"), false)
	}
	_, end := log.Bounds()
	for _, pattern := range []string{"error", "(?i)error|fail"} {
		b.Run(pattern, func(b *testing.B) {
			b.SetBytes(end)
			for b.Loop() {
				require.NoError(b, log.Search(b.Context(), Range{0, end}, regexp.MustCompile(pattern), func(Match) bool { return true }))
			}
		})
	}
}
