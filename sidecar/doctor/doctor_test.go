package doctor

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHostRangeIsThePackages(t *testing.T) {
	text, err := os.ReadFile("../../package.json")
	require.NoError(t, err)
	var pkg struct{ PeerDependencies map[string]string }
	require.NoError(t, json.Unmarshal(text, &pkg))
	assert.Equal(t, ">="+oldestHost+" <"+tooNewHost, pkg.PeerDependencies[hostPackage])
}
