// /squeeze on an existing ledger, and a result being counted.

import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { slash } from '../../support/page.mjs'
import { waitFor } from '../../support/system.mjs'

const LEDGER = 'home/shell-sidecar/savings.jsonl'

export const world = {
  portable: true,
  env: { RTK_DISABLED: '1', TZ: 'UTC' },
  files: { [LEDGER]: '{"v":1,"time":"2026-01-30T12:00:00Z","session":"earlier","tool":"bash","program":"go","processor":"log","before":12000,"after":900}\n' },
}

export const options = { probe: true }

export async function play(host) {
  await slash(host, '/squeeze')
  await slash(host, '/squeeze off')
  await slash(host, '/squeeze sideways')
  await host.bash('echo hello')
  await waitFor('the result to be counted', () => readFileSync(join(host.root, LEDGER), 'utf8').includes('echo'))
}
