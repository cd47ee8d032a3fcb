package tokens

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
)

// The counts are those of the DeepSeek V3 tokenizer.
var counted = map[string]struct {
	text   string
	tokens int
}{
	"log":     {"2026-03-01T10:37:02Z WARN  pool.go:118 retrying request 7f3a9c to 10.0.4.17:5432 after 250ms (attempt 3/5)\n", 53},
	"JSON":    {"{\"id\":9007199254740993,\"queue\":\"email\",\"state\":\"done\",\"attempts\":1,\"payload\":{\"tenant\":\"t-864\",\"tags\":[\"a\",\"b\"]}}", 39},
	"prose":   {"The harbour closed early that winter, and the ferries stayed in port until the ice had broken up in the second week of March.", 27},
	"Chinese": {"同步任务在处理第三批订单时失败，原因是数据库连接超时。系统将在三十秒后自动重试，请检查网络配置和访问权限。", 32},
	"code":    {"func (s *Server) handle(w http.ResponseWriter, r *http.Request) {\n\tif err := s.store.Save(r.Context(), item); err != nil {\n\t\treturn\n\t}\n}\n", 39},
}

func TestEstimateIsWithinAFifth(t *testing.T) {
	for name, c := range counted {
		assert.InEpsilon(t, c.tokens, Estimate([]byte(c.text)), 0.2, name)
	}
}

func TestSampleAgreesWithEstimate(t *testing.T) {
	var text []byte
	for _, name := range []string{"log", "Chinese", "JSON"} {
		text = append(text, bytes.Repeat([]byte(counted[name].text), 3000)...)
	}
	assert.InEpsilon(t, Estimate(text), Sample(text), 0.03)
}

// The adapter's byte floor relies on this.
func TestNoTextHasMoreTokensThanBytes(t *testing.T) {
	assert.Zero(t, Estimate(nil))
	for pair := range 1 << 16 {
		text := bytes.Repeat([]byte{byte(pair), byte(pair >> 8)}, 4)
		if Estimate(text) > len(text) {
			t.Fatalf("%q", text)
		}
	}
}

func BenchmarkEstimate(b *testing.B) {
	text := bytes.Repeat([]byte(counted["log"].text), 1000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		Estimate(text)
	}
}
