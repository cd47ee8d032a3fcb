// Terminal and remote calls in the conversation of the real web UI.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { dismissWelcome, openWebUi, startBrowser } from './support/browser.mjs'
import { startHost } from './support/host.mjs'
import { startSshd } from './support/sshd.mjs'
import { needs, writeFiles } from './support/system.mjs'

test("calls are shown in the host's own cards", needs('chromium', 'ssh', 'bash'), async (t) => {
  const sshd = await startSshd(t)
  const root = writeFiles(sshd.root(), { 'sum.sh': 'echo $((2 - 3))\n' })
  const [host, browser] = await Promise.all([startHost(t, { profile: 'web', mode: 'danger-full-access', env: sshd.env }), startBrowser(t)])
  /** Each call, with the kind of card that it gets and a text that only the card's body has. */
  const calls = [
    ['shell_open', { preset: 'bash' }, 'terminal', 'pty-1'],
    ['pty_send', { id: 'pty-1', data: 'echo $((6 * 7)); false' }, 'terminal', '42'],
    ['pty_open', { command: 'expr 100 + 23' }, 'terminal', '123'],
    ['ssh_start', { host: 'box' }, 'terminal', 'pty-3'],
    ['remote_open', { host: 'box', root }, 'terminal', 'ready'],
    ['remote_list', {}, 'terminal', 'ready'],
    ['remote_status', {}, 'terminal', '0 reconnects'],
    ['remote_exec', { command: 'sh sum.sh' }, 'terminal', '-1'],
    ['remote_grep', { pattern: 'echo' }, 'search', '2 - 3'],
    ['remote_read', { file_path: 'sum.sh' }, 'read', '2 - 3'],
    ['remote_edit', { file_path: 'sum.sh', old_string: '-', new_string: '+' }, 'diff', '2 + 3'],
    ['remote_write', { file_path: 'new.txt', content: 'fresh\n' }, 'diff', 'fresh'],
    ['remote_ls', {}, 'terminal', 'new.txt'],
    ['remote_close_workspace', { workspaceId: 'box' }, 'terminal', 'closed'],
  ]
  for (const [name, args] of calls) await host.call(name, args)
  await host.agent.finish()

  const page = await openWebUi(browser, host)
  await dismissWelcome(page)
  await page.getByRole('treeitem', { name: 'Ungrouped' }).click()
  await page.getByRole('treeitem').last().click()
  for (const [index, [name, , kind, text]] of calls.entries()) {
    await t.test(`${name}: ${kind}`, async () => {
      const call = page.locator(`[data-chat-call-id="call_${index + 1}"]`)
      await call.locator('[aria-expanded]').first().click()
      const shown = await call.locator(`[data-${kind}]`).innerText()
      assert.ok(shown.includes(text), shown)
    })
  }

  await t.test('/squeeze answers in the conversation', async () => {
    await page.getByRole('textbox').last().fill('/squeeze off')
    await page.keyboard.press('Enter')
    await page.getByText('Compression is off for this session.').waitFor()
  })
})
