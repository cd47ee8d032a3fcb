// Listing presets, and opening ones that cannot be opened.

export const world = {
  portable: true,
  env: { PATH: '/usr/bin:/bin' },
  files: {
    'home/custom.d/box.json': '{"id": "box", "transport": "ssh", "host": "me@box"}',
    'home/custom.d/broken.json': '{"id": "broken", "transport": "local"}',
  },
  // The built-in presets are those of the machine.
  volatile: ['(?m)(^[\\w-]+: .*\\n)+', 'or a base(\\nNot installed: .*)?', 'usable: .*'],
  volatileKeys: ['presets'],
}

export async function play(host) {
  await host.call('shellhost_terminal_list', {})
  await host.call('shell_open', { preset: 'broken' })
  await host.call('shell_open', { preset: 'unknown' })
}
