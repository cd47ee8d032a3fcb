package patch

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dsh-shell-sidecar/handlers"
	"dsh-shell-sidecar/handlers/schema"
)

const entryKeys = "config disabled group id inject intercept isolate name"

func (c *checker) checkEntry(row handlers.Row, entry *node) {
	for _, key := range slices.Sorted(maps.Keys(entry.children)) {
		if !slices.Contains(strings.Fields(entryKeys), key) {
			c.fail(entry.child(key).at, fmt.Sprintf("row %s: %q is not a key of an entry", row.ID, key),
				"An entry has id, disabled and config. Settings are indented under config.")
		}
	}
	if disabled := entry.children["disabled"]; disabled != nil && disabled.value != nil {
		if _, isBool := disabled.value.(bool); !isBool {
			c.fail(disabled.at, fmt.Sprintf("row %s: disabled must be true or false; any text, even \"no\", turns the row off", row.ID),
				"Write true or false, without quotes.")
		}
	}
	if config := entry.children["config"]; config != nil && config.value != nil {
		for _, problem := range configProblems(row, config) {
			// What an expression gives is known only to the running host.
			if culprit := config.child(problem.Path...); culprit.expression == "" || strings.Contains(problem.Reason, "known key") {
				c.fail(culprit.at, fmt.Sprintf("row %s: config %s", row.ID, problem), "")
			}
		}
	}
}

func configProblems(row handlers.Row, config *node) []*schema.Problem {
	value := config.value
	if isExecutor(row.ID) {
		return executorSchema(row).Check(value)
	}
	if row.Config == nil {
		return (&schema.Schema{Type: "object"}).Check(value)
	}
	if problems := row.Config.Schema().Check(value); len(problems) > 0 || config.hasExpression() {
		return problems
	}
	raw, err := json.Marshal(value)
	if err == nil {
		err = row.Config.Check(raw)
	}
	if problem, ok := errors.AsType[*schema.Problem](err); ok {
		return []*schema.Problem{problem}
	} else if err != nil {
		return []*schema.Problem{{Reason: strings.TrimPrefix(err.Error(), "row "+row.ID+": config ")}}
	}
	return nil
}

func listKeys[V any](set map[string]V) string {
	return strings.Join(slices.Sorted(maps.Keys(set)), ", ")
}
