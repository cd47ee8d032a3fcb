// The web page, in Chromium, against the real `dsh --profile web`.

import assert from 'node:assert/strict'
import { createHash, randomUUID } from 'node:crypto'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { zstdDecompressSync } from 'node:zlib'
import { en } from '../bundle/client/text-en.js'
import { dismissWelcome, openCard, openPlugins, openWebUi, startBrowser, unlockCard } from './support/browser.mjs'
import { createProfile, startHost } from './support/host.mjs'
import { callPage, pageRequest, unlockedPage } from './support/page.mjs'
import { installRtk } from './support/rtk.mjs'
import { needs, waitFor, writeFiles } from './support/system.mjs'

const NOISY = 'seq -f "compiling module %g of the project" 3000'
// rtk declines a command with a `>` in it.
const OPEN_TAG = '<img src=x onerror=document.title=42 '
const MARKUP = `${OPEN_TAG}>`
const LOGIN = `#!/bin/bash
echo '${MARKUP}'
read -rsp 'Password: ' typed
echo
printf %s "$typed" | node -p "crypto.hash('sha256', fs.readFileSync(0))"
read -r
`

/** The text of every file below a folder. The host compresses its session logs, one frame for each write. */
function filesBelow(folder) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    // Links are not followed: the profile's lead to all of the host's code.
    if (!entry.isFile()) return entry.isDirectory() ? filesBelow(join(folder, entry.name)) : []
    let bytes = readFileSync(join(folder, entry.name))
    if (!entry.name.endsWith('.zstd')) return bytes.toString()
    let text = ''
    while (bytes.length > 0) {
      const { buffer, engine } = zstdDecompressSync(bytes, { info: true })
      text += buffer
      bytes = bytes.subarray(engine.bytesWritten)
    }
    return text
  })
}

test('the web page', needs('chromium', 'bash'), async (t) => {
  const installed = await createProfile({ profile: 'web', env: installRtk().env, files: { 'login.sh': LOGIN }, homeFiles: { 'custom.d/broken.json': '{"id":' } })
  const transcript = (installed.env.DSH_SIDECAR_RECORD = join(installed.root, 'transcript.jsonl'))
  const [host, browser] = await Promise.all([startHost(t, { installed }), startBrowser(t)])
  const page = await openWebUi(browser, host)
  await dismissWelcome(page)
  assert.match(await host.bash(NOISY), /^\[dsh-tool-squeeze\]/)
  await host.bash(`ls -d '${OPEN_TAG}'`)
  const { allTime } = await waitFor('both results to be counted', async () => {
    const { result } = await callPage(host, 'savings')
    return result.allTime.results === 2 && result
  })
  const card = await openCard(page)
  const open = (name) => card.getByRole('tab', { name }).click()
  const press = (name, within = card) => within.getByRole('button', { name, exact: true }).click()
  const sees = (text, within = card) => within.getByText(text).first().waitFor()
  const item = (name) => card.getByRole('listitem', { name, exact: true })

  await t.test('shows the savings of a run, by day and by program', async () => {
    const figures = `saved ${allTime.saved.toLocaleString('en')} of ${allTime.before.toLocaleString('en')} tokens`
    assert.ok(allTime.saved > 5000)
    await card.getByRole('img', { name: figures }).waitFor()
    assert.match(await card.getByRole('row').filter({ hasText: 'seq' }).innerText(), /^seq\s+[\d.]+K\s+9\d%/)
  })

  await t.test('without the code, nothing is changed and no terminal is shown', async () => {
    for (const endpoint of ['saveSettings', 'rewrites', 'presets', 'previewPreset', 'savePreset', 'deletePreset', 'terminals', 'closeTerminal', 'typeSecret']) {
      assert.equal((await callPage(host, endpoint, {}, 'AAAA-AAAA-AAAA')).error.code, 'LOCKED', endpoint)
    }
    const fromSandbox = `fetch('${host.origin}/shell-sidecar/terminals', { method: 'POST', headers: { 'content-type': 'application/json' }, body: ${JSON.stringify(pageRequest('terminals'))} })`
    writeFiles(host.workspace, { 'ask.mjs': `console.log(await (await ${fromSandbox}).text())` })
    assert.match(await host.bash('node ask.mjs'), /LOCKED/)

    await open('Settings')
    assert.ok(await card.getByLabel('Minimum tokens').isDisabled())
    await card.getByLabel('Unlock code').fill('AAAA-AAAA-AAAA')
    await press('Unlock')
    await sees('That is not the code')
    await unlockCard(card, host)
    await open('Savings')
    await sees(`rtk ls -d '${OPEN_TAG}'`)
  })

  await t.test('a saved setting takes effect at once, until it is reset', async () => {
    await open('Settings')
    await card.getByLabel('Minimum tokens').fill('many')
    await sees('Enter a whole number')
    await card.getByLabel('Minimum tokens').fill('900000')
    await card.getByLabel('Rewrite commands').uncheck()
    await press('Save')
    await sees('in effect now')
    assert.doesNotMatch(await host.bash(NOISY), /dsh-tool-squeeze/)
    assert.equal((await host.bash('ls -d .')).trim(), '.')

    await card.getByLabel('Minimum tokens').fill('100')
    await press('Save')
    await sees('in effect now')
    assert.match(await host.bash(NOISY.replace('3000', '50')), /^\[dsh-tool-squeeze\]/)

    await card.getByRole('button', { name: 'Reset' }).last().click()
    await press('Save')
    await sees('in effect now')
    assert.equal(await card.getByLabel('Minimum tokens').inputValue(), '4000')
    assert.doesNotMatch(await host.bash(NOISY.replace('3000', '50')), /dsh-tool-squeeze/)
  })

  await t.test('a conflicting save keeps the draft and the other change', async () => {
    const elsewhere = await unlockedPage(host)
    await card.getByLabel('First lines').fill('7')
    await elsewhere('saveSettings', { revision: (await elsewhere('settings')).revision, changes: [{ row: 'sidecar-squeeze', key: 'preserve.tailLines', value: 9 }] })
    await press('Save')
    await sees('changed elsewhere')
    await press('Refresh')
    await waitFor('the other change', async () => (await card.getByLabel('Last lines').inputValue()) === '9')
    await press('Save')
    await sees('in effect now')
    const { rows } = JSON.parse(readFileSync(join(host.home, 'shell-sidecar/settings.json'), 'utf8'))
    assert.deepEqual(rows['sidecar-squeeze'], { 'preserve.headLines': 7, 'preserve.tailLines': 9 })
  })

  const presetFile = join(host.home, 'custom.d/greeter.json')
  await t.test('a new preset is checked, previewed, and launched by shell_open', async () => {
    await open('Presets')
    await sees('Built in', item('bash'))
    await sees('invalid JSON', item('broken'))
    await press('New preset')
    await card.getByLabel('Name', { exact: true }).fill('greeter')
    await card.getByLabel('Executable').fill('sh')
    await sees('is not an absolute path')
    assert.ok(await card.getByRole('button', { name: 'Save' }).isDisabled())
    await card.getByLabel('Executable').fill('/bin/sh')
    await card.getByLabel('Arguments').fill('-c\necho "$GREETING, $0"\n""')
    await card.getByLabel('Environment').fill('GREETING=hello = there')
    await sees(/\/bin\/sh -c /, card.getByRole('region', { name: 'Launch command' }))
    await press('Save')
    await item('greeter').waitFor()
    assert.deepEqual(JSON.parse(readFileSync(presetFile, 'utf8')).argv, ['-c', 'echo "$GREETING, $0"', ''])
    assert.match(await host.call('shell_open', { preset: 'greeter' }), /hello = there, /)
  })

  await t.test('an edit by hand is not overwritten unseen, and the audit ledger has every step', async () => {
    await press('Edit', item('greeter'))
    await card.getByLabel('Transport').selectOption('ssh')
    await card.getByLabel('Host', { exact: true }).fill('deploy@box.invalid')
    await card.getByLabel('Port', { exact: true }).fill('2222')
    await card.getByLabel('ssh options').fill('ServerAliveInterval=30')
    writeFiles(host.home, { 'custom.d/greeter.json': '{"id": "greeter", "transport": "local", "base": "bash"}' })
    await press('Save')
    await sees('changed elsewhere')
    await press('Refresh')
    await sees('"base": "bash"')
    await press('Save')
    await sees(/ServerAliveInterval=30/, item('greeter'))
    assert.equal(JSON.parse(readFileSync(presetFile, 'utf8')).port, 2222)

    await press('Delete', item('greeter'))
    await press('Delete the file')
    await item('greeter').waitFor({ state: 'detached' })
    assert.ok(!existsSync(presetFile))
    const audit = readFileSync(join(host.home, 'custom.d/audit.jsonl'), 'utf8').trim().split('\n').map((line) => JSON.parse(line))
    assert.deepEqual(audit.filter(({ id }) => id === 'greeter').map(({ kind }) => kind), ['registered', 'changed', 'removed'])
  })

  await t.test('a password reaches its program, and no request or file', async () => {
    const secret = `s3cret ${randomUUID()}`
    const digest = createHash('sha256').update(secret).digest('hex')
    const [id] = /pty-\d+/.exec(await host.call('pty_open', { command: './login.sh' }))
    await open('Terminals')
    await sees('Waiting for a secret', item(id))
    await sees(MARKUP, item(id))
    await item(id).getByLabel('Password or other secret').fill(secret)
    await press('Send')
    await sees(digest, item(id))
    assert.match(await host.call('pty_tail', { id }), new RegExp(digest))

    await waitFor('the session log to have the answer', () => filesBelow(join(host.home, 'sessions')).some((text) => text.includes(digest)))
    assert.match(readFileSync(transcript, 'utf8'), /page\.typeSecret/)
    const { runtimeDir } = JSON.parse(/\{"runtimeDir":"[^"]+"\}/.exec(readFileSync(transcript, 'utf8'))[0])
    const everything = [...host.model.requests, host.stdout, host.stderr, await page.content(), ...[host.root, host.spillDir, runtimeDir].flatMap(filesBelow)]
    assert.ok(everything.every((text) => !text.includes(secret)))

    const late = (await unlockedPage(host))('typeSecret', { id, secret: 'too late' })
    await assert.rejects(late, /not waiting for a secret/)
    await press('Close', item(id))
    await press('End its programs')
    await item(id).waitFor({ state: 'detached' })
    assert.doesNotMatch(await host.call('pty_list'), new RegExp(id))
  })

  await t.test('text from commands and terminals stayed text', async () => {
    assert.notEqual(await page.title(), '42')
    assert.deepEqual(page.errors, [])
  })

  await t.test('every setting has a label', async () => {
    const { fields } = (await callPage(host, 'settings')).result
    assert.deepEqual(fields.map(({ key }) => `field.${key}`).filter((key) => !en[key] || !en[`${key}.hint`]), [])
  })

  await t.test('follows the host into Chinese and the dark theme', async () => {
    const other = await openCard(await openWebUi(browser, host, { locale: 'zh-CN', colorScheme: 'dark' }))
    await sees('已节省 Token', other)
    const brightness = async (shown) => Number(/\d+/.exec(await shown.evaluate((element) => getComputedStyle(element).color))[0])
    assert.ok((await brightness(other)) > 200 && (await brightness(card)) < 60)
  })

  await t.test('if the page cannot load, the rest of the web UI works', async () => {
    const broken = await openWebUi(browser, host, {
      prepare: (fresh) => fresh.route('**/shell-sidecar-page/host.js', (route) => route.fulfill({ contentType: 'text/javascript', body: 'export {}' })),
    })
    await openPlugins(broken)
    await sees('Agent loop', broken)
    assert.equal(await broken.locator('.dss-card').count(), 0)
    assert.deepEqual(broken.errors, [])
  })
})
