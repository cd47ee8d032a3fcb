// Each win_ tool. The commands are the host's to run, so a replay needs no stand-in.

import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from '../../support/system.mjs'

const STAND_INS = join(ROOT, 'handlers/wsl/testdata/bin')

export const world = {
  files: {
    ...Object.fromEntries(readdirSync(STAND_INS).map((name) => [`bin/${name}`, readFileSync(join(STAND_INS, name), 'utf8')])),
    'workspace/c/notes.txt': 'first\r\nsecond\r\n',
  },
  env: { WIN_DRIVES: '<root>/workspace' },
  volatile: ['win-[A-Z2-7]{26}'],
}

export const options = { patch: [{ id: 'sidecar-wsl', disabled: false }, { id: 'sidecar-terminal', disabled: true }] }

export async function play(host) {
  await host.call('win_drives', {})
  await host.call('win_path', { path: 'C:\\notes.txt' })
  await host.call('win_ls', { path: 'C:\\', long: false })
  await host.call('win_read', { path: 'C:\\notes.txt', limit: 1 })
  await host.call('win_write', { path: 'C:\\notes.txt', content: 'third\r\n', append: true })
  await host.call('win_open', { path: 'C:\\notes.txt' })
  await host.call('win_run', { command: 'exit /b 3' })
}
