package handlers_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh-shell-sidecar/handlers"
)

type bounds struct {
	Low  int `json:"low" default:"1"`
	High int `json:"high" default:"9"`
}

func (b bounds) Validate() error {
	if b.Low > b.High {
		return errors.New("low is above high")
	}
	return nil
}

func TestAConfigIsReplacedWholeAndRecoversFromABadOne(t *testing.T) {
	config := handlers.NewConfig[bounds]("my-row")
	require.NoError(t, config.Set([]byte(`{"low":5}`)))
	assert.Equal(t, bounds{5, 9}, config.Get())

	require.EqualError(t, config.Set([]byte(`{"low":10}`)), "row my-row: config low is above high")
	assert.Equal(t, handlers.CodeInvalidConfig, handlers.CodeOf(config.Err()))
	assert.Equal(t, bounds{1, 9}, config.Get())

	require.NoError(t, config.Set([]byte(`{"high":3}`)))
	require.NoError(t, config.Err())
	assert.Equal(t, bounds{1, 3}, config.Get())
}

func TestOnlyAnOpenConfigTakesUnknownKeys(t *testing.T) {
	assert.ErrorContains(t, handlers.NewConfig[bounds]("my-row").Check([]byte(`{"lo":1}`)), `row my-row: config "lo" is not a known key`)
	assert.NoError(t, handlers.NewOpenConfig[bounds]("my-row").Check([]byte(`{"lo":1}`)))
}
