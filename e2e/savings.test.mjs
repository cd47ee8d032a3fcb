// The ledger, /squeeze and `stats`, in the real host.

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { startHost } from './support/host.mjs'
import { slash } from './support/page.mjs'
import { installRtk } from './support/rtk.mjs'
import { waitFor } from './support/system.mjs'

const NOISY = 'seq -f "compiling module %g of hunter2" 30000'

test('savings', async (t) => {
  const host = await startHost(t, { probe: true, env: installRtk().env })
  const file = join(host.home, 'shell-sidecar/savings.jsonl')
  const entries = () => (existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1).map((line) => JSON.parse(line)) : [])
  const entry = (what, matches) => waitFor(`an entry for ${what}`, () => entries().find(matches))
  const stats = (...args) => execFileSync(process.env.DSH_SIDECAR_BIN, ['stats', ...args], { env: host.env, encoding: 'utf8' })

  const squeezed = await host.bash(NOISY)
  const saving = await entry('the compressed result', ({ processor }) => processor)

  await t.test('an entry names the session, tool and program', () => {
    assert.deepEqual([saving.session, saving.tool, saving.program], [host.agent.id, 'bash', 'seq'])
    assert.ok(saving.after < saving.before / 10)
  })

  await t.test('"before" is what the host sends while compression is off', async () => {
    assert.equal((await slash(host, '/squeeze off')).text, 'Compression is off for this session.')
    const stock = await host.bash(NOISY)
    assert.doesNotMatch(stock, /dsh-tool-squeeze/)
    const { before, after } = await entry('the unchanged result', ({ program, processor }) => program === 'seq' && !processor)
    assert.equal(before, after)
    assert.ok(Math.abs(saving.before / before - 1) < 0.05, `${saving.before} tokens were claimed, and the host sent ${before}`)
    await slash(host, '/squeeze on')
    assert.match(await host.bash(NOISY), /^\[dsh-tool-squeeze\]/)
  })

  await t.test('going back to an original is counted against its program', async () => {
    await host.call('read', { file_path: /Original: (\S+)/.exec(squeezed)[1], offset: 100, limit: 5 })
    assert.equal((await entry('the read', ({ tool }) => tool === 'read')).revisits, 'seq')
  })

  await t.test('/squeeze and stats agree, and only /squeeze knows the rewrites', async () => {
    await host.bash('ls -d hunter2')
    assert.equal((await entry('the rewrite', ({ rewritten }) => rewritten)).program, 'ls')
    const { kind, text } = await slash(host, '/squeeze')
    const { allTime, programs } = JSON.parse(stats('--json'))
    assert.equal(kind, 'success')
    assert.ok(text.startsWith(`Saved about ${allTime.saved.toLocaleString('en-US')} tokens in this session`), text)
    assert.match(text, /Recent rewrites:\n {2}ls -d hunter2 -> rtk ls -d hunter2/)
    assert.deepEqual([programs[0].name, allTime.squeezed, allTime.rewritten, allTime.revisits], ['seq', 2, 1, 1])
    assert.doesNotMatch(readFileSync(file, 'utf8'), /hunter2/)
  })

  await t.test('the last result before the host exits is counted', async () => {
    await host.bash('uname')
    await host.agent.finish()
    await host.exited
    assert.equal(entries().at(-1).program, 'uname')
  })
})

test('a ledger that cannot be written changes no result', async (t) => {
  const host = await startHost(t, { homeFiles: { 'shell-sidecar': 'a file in place of the folder' } })
  assert.match(await host.bash(NOISY), /^\[dsh-tool-squeeze\]/)
  await host.waitForLog(/savings are not being recorded/)
  assert.equal((await host.bash('echo fine')).trim(), 'fine')
})

test('saved settings hold in a profile without a web UI', async (t) => {
  const saved = { version: 1, rows: { 'sidecar-squeeze': { enabled: false }, 'sidecar-bash': { rewrite: false } } }
  const host = await startHost(t, {
    env: installRtk().env,
    patch: [{ id: 'sidecar-squeeze', config: { enabled: true } }],
    homeFiles: { 'shell-sidecar/settings.json': JSON.stringify(saved) },
  })
  assert.doesNotMatch(await host.bash(NOISY), /dsh-tool-squeeze/)
  assert.equal((await host.bash('ls -d .')).trim(), '.')
})
