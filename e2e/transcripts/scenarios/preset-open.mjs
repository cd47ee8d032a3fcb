// Opening a custom preset.

export const world = {
  files: {
    'bin/ask': '#!/bin/sh\nprintf "%s? [y/n] " "$QUESTION"\nread answer\n',
    'home/custom.d/ask.json': '{"id": "ask", "transport": "local", "executable": ["<root>/bin/ask"], "env": {"QUESTION": "Ready"}}',
  },
}

export const options = { mode: 'danger-full-access' }

export async function play(host) {
  await host.call('shell_open', { preset: 'ask' })
  await host.call('pty_close', { id: 'pty-1' })
}
