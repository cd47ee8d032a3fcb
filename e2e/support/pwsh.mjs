/** A patch that gives any platform the shell rows that Windows has by default. */
export const PWSH_ROWS = [
  { id: 'sidecar-bash', disabled: true },
  { id: 'sidecar-pwsh', disabled: false },
  { id: 'tool-bash', disabled: true },
  { id: 'tool-pwsh', disabled: false },
]
