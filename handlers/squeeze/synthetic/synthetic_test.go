package synthetic_test

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh-shell-sidecar/handlers/squeeze"
	"dsh-shell-sidecar/handlers/squeeze/pipeline"
	"dsh-shell-sidecar/handlers/squeeze/synthetic"
	"dsh-shell-sidecar/handlers/squeeze/tokens"
)

// With -v this prints the figures in docs/squeeze.md.
func TestEvidenceSurvivesInNoMoreTokensThanQuoted(t *testing.T) {
	config := squeeze.DefaultConfig()
	config.Report.Enabled = false // so that the notice is one line
	for _, c := range synthetic.Cases() {
		t.Run(c.Name, func(t *testing.T) {
			in := pipeline.Input{Command: c.Command, ExitCode: c.ExitCode, Parts: []pipeline.Part{{Stream: &pipeline.Stream{Data: c.Output}}}}
			out, err := pipeline.Squeeze(config, in, func(string, func(io.Writer) error) (string, error) { return "original", nil })
			require.NoError(t, err)
			require.NotNil(t, out)
			_, body, _ := strings.Cut(out.Text, "\n")

			for _, evidence := range c.Evidence {
				assert.Contains(t, body, evidence)
			}
			before, after := tokens.Estimate(c.Output), tokens.Estimate([]byte(body))
			assert.InEpsilon(t, c.QuotedBefore, before, 0.2, "the input should be about as large as the quoted one")
			assert.LessOrEqual(t, after, c.QuotedAfter, body)
			t.Logf("%d → %d estimated tokens; quoted: %d → %d", before, after, c.QuotedBefore, c.QuotedAfter)
		})
	}
}
