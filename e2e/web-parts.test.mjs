// The page's parts that need no browser, and stand-ins for hosts that cannot be installed.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { mount } from '../bundle/client/mount.js'
import { toDefinition, toTexts } from '../bundle/client/preset-fields.js'
import { en } from '../bundle/client/text-en.js'
import { zh } from '../bundle/client/text-zh.js'
import { apply } from '../bundle/rows/page.js'

test('a preset comes back from the form as it went in', () => {
  for (const definition of [
    { id: 'a', transport: 'local', base: 'bash', argv: [], cwd: 'C:\\Program Files\\x' },
    { id: 'b', transport: 'local', executable: ['/bin/sh'], argv: ['', ' ', '[]', '"quoted"', 'two\nlines', ' padded '], env: { A: 'b=c', EMPTY: '', LINES: '1\n2' } },
    { id: 'c', transport: 'ssh', host: 'box', port: 22, jump: 'a,b', shell: 'fish -l', options: ['Compression=yes', { key: 'SetEnv', value: 'A=b C=d' }] },
  ]) assert.deepEqual(toDefinition(toTexts(definition)), definition)
})

test('both languages have the same texts, with the same blanks', () => {
  const blanks = (texts) => Object.entries(texts).map(([key, text]) => [key, text.match(/\{\w+\}/g)?.sort()])
  assert.deepEqual(blanks(zh), blanks(en))
})

/** Mounts the page in a browser host that declares the given slots, and returns what was registered. */
function mountIn(slots, connection = { rpc: { call() {} } }) {
  const registered = {}
  const scope = {
    connection,
    effect() {},
    locale: { bind: () => (key) => en[key] },
    slots: { inject: (name, fill) => slots.includes(name) && fill(), register: ({ key }, component) => (registered[key] = component) },
  }
  mount({ inject: (_, use) => use(scope) }, () => ({ createElement: (_, props) => props }))
  return registered
}

test('0.1.7 gets a page for the bundle and for its rows', () => {
  const pages = mountIn(['plugins.bundle.config', 'plugins.row.config'])
  assert.equal(pages['dsh-shell-sidecar']({ view: 'summary' }), en.summary)
  assert.deepEqual(pages['dsh-shell-sidecar#sidecar-terminal']({ view: 'page' }), { firstTab: 'presets' })
  assert.ok(!('shell-sidecar' in pages))
})

test('a host with no channel for plugins gets no page, and one warning', (t) => {
  const warn = t.mock.method(console, 'warn', () => {})
  assert.deepEqual(mountIn(['settings.plugin.item'], {}), {})
  assert.equal(warn.mock.callCount(), 1)
})

test('the code is needed unless the host signs browsers in, or the row says otherwise', async () => {
  async function isUnlocked(connection, config) {
    let answer
    const scope = { connection: { ...connection, rpc: { handle: (_, handler) => (answer = handler) } }, effect() {}, inject() {} }
    await apply({ effect() {}, inject: (_, use) => use(scope) }, config)
    return (await answer('unlock', {})).value.result
  }
  assert.equal(await isUnlocked({}), false)
  assert.equal(await isUnlocked({}, { requireCode: 'no' }), false)
  assert.equal(await isUnlocked({}, { requireCode: false }), true)
  assert.equal(await isUnlocked({ authenticatedUrl() {} }), true)
})
