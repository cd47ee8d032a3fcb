// Every method of the web page.

import { unlockedPage } from '../../support/page.mjs'
import { world as savings } from './savings.mjs'

export const world = {
  env: savings.env,
  files: { ...savings.files, 'workspace/login': '#!/bin/sh\nstty -echo\nprintf "Password: "\nread -r typed\nread -r more\n' },
  // The built-in presets are those of the machine.
  volatileKeys: ['presets'],
}

export const options = { profile: 'web', mode: 'danger-full-access' }

export async function play(host) {
  const page = await unlockedPage(host)
  await page('savings')
  await page('rewrites')

  const edit = { revision: (await page('settings')).revision, changes: [{ row: 'sidecar-squeeze', key: 'preserve.headLines', value: 40 }] }
  await page('saveSettings', edit)
  await page('saveSettings', edit).catch(() => {})

  const draft = { id: 'plain', transport: 'local', executable: ['/bin/sh'], argv: ['-i'] }
  await page('presets')
  await page('previewPreset', { draft: { ...draft, cwd: 'relative' } })
  await page('deletePreset', { id: draft.id, revision: (await page('savePreset', { draft })).revision })

  await host.call('pty_open', { command: './login' })
  const [{ id }] = await page('terminals')
  await page('typeSecret', { id, secret: 'never recorded' })
  await page('closeTerminal', { id })
}
