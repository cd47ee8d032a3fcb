package terminal

import "dsh-shell-sidecar/handlers"

// Row declares the preset tools.
func (p *Presets) Row() handlers.Row {
	return handlers.Row{
		ID:          rowID,
		Summary:     "Opens terminals from built-in and custom presets.",
		Config:      p.config,
		Tools:       []handlers.Tool{p.listTool()},
		Prompt:      environments(),
		OnConfigure: p.mount,
	}
}
