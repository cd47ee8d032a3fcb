import assert from 'node:assert/strict'
import { existsSync, readFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { test } from 'node:test'
import { startHost } from './support/host.mjs'
import { findProgram, needs, privateDir, ROOT, writeFiles } from './support/system.mjs'

const patch = [{ id: 'sidecar-wsl', disabled: false }]
const approved = { sandbox_permissions: 'danger-full-access', justification: 'The user asked for it.' }

test('the win_ tools, with stand-ins for Windows', process.platform === 'linux' ? needs('pwsh') : { skip: 'WSL is Linux' }, async (t) => {
  const drives = writeFiles(privateDir(), { 'c/Users/me/notes.txt': '\uFEFF测试\r\nsecond\r\n', 'd/.keep': '' })
  const env = { WIN_DRIVES: drives, PATH: join(ROOT, 'handlers/wsl/testdata/bin') + delimiter + process.env.PATH }
  const host = await startHost(t, { patch, env, approve: 'allow' })

  await t.test('find and read files', async () => {
    assert.equal(await host.call('win_drives', {}), `C:\\  ${drives}/c\nD:\\  ${drives}/d`)
    assert.equal(await host.call('win_path', { path: 'D:\\new' }), `Windows: D:\\new\nWSL: ${drives}/d/new`)
    assert.match(await host.call('win_ls', { path: 'C:\\Users\\me' }), /^-rw\S+ 19 \S+ notes\.txt$/m)
    assert.equal(await host.call('win_read', { path: `${drives}/c/Users/me/notes.txt` }), '测试\r\nsecond\r\n')
    assert.equal(await host.call('win_open', { path: 'C:\\Users' }), 'Opened C:\\Users')
  })

  await t.test('the host\'s sandbox refuses a write to a drive until it is approved', async () => {
    const write = { path: 'D:\\out\\a.txt', content: 'text\r\n'.repeat(60_000) }
    assert.match(await host.call('win_write', write), /^Error: [^]*denied under workspace-write mode[^]*escalation available/)
    assert.ok(!existsSync(join(drives, 'd/out')))
    assert.equal(await host.call('win_write', { ...write, ...approved }), 'Wrote 360000 bytes to D:\\out\\a.txt')
    assert.equal(readFileSync(join(drives, 'd/out/a.txt'), 'utf8'), write.content)
    assert.equal(await host.call('win_write', { ...write, content: '', ...approved }), 'Wrote 0 bytes to D:\\out\\a.txt')
  })

  await t.test('scripts reach their interpreter inside the sandbox', async () => {
    assert.match(await host.call('win_run', { command: 'exit /b 4' }), /^\/d \/c in C:\\\n@echo off\r\nchcp 65001[^]*\[exit code: 4\]$/)
    assert.equal(await host.call('win_run', { command: '"测试 $(6 * 7)"; exit 2', shell: 'powershell' }), '测试 42\n[exit code: 2]')
    assert.equal(await host.call('win_run', { command: 'sleep 60', shell: 'direct', timeoutMs: 200 }), 'Error: timed out after 200ms')
    assert.match(await host.call('win_run', { command: 'seq 1000', shell: 'direct', stdoutMaxBytes: 9 }), /^999\n1000\n\[output truncated/)
  })
})

test('outside WSL a win_ tool says so', { skip: findProgram('wslpath') ? 'this is WSL' : false }, async (t) => {
  const host = await startHost(t, { patch })
  assert.match(await host.call('win_run', { command: 'ver' }), /^Error: the win_ tools work only inside WSL/)
})
