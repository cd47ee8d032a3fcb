import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { startHost } from './support/host.mjs'
import { startSshd } from './support/sshd.mjs'
import { needs, ROOT, writeFiles } from './support/system.mjs'

test('another plugin builds on our services', needs('ssh'), async (t) => {
  const sshd = await startSshd(t)
  const root = writeFiles(sshd.root(), { BUILD: '41\n', '../BUILD': '7\n', 'large.txt': '测试\n'.repeat(500_000) })
  const host = await startHost(t, { env: sshd.env, plugins: [ROOT, join(import.meta.dirname, 'neighbour')] })
  const call = async (name, args) => JSON.parse(await host.call(name, args))
  const workspace = { host: 'box', root, anchor: join(host.workspace, 'box') }

  await t.test('ctx.pty runs a terminal that only its owner can use', async () => {
    assert.deepEqual(await call('calculate', { sum: '6 * 7' }), { answer: '42', stranger: 'NO_SESSION', listed: ['pty-1'], closed: true })
  })

  await t.test('ctx.remote and ctx.remoteFs change a file and run a command', async () => {
    assert.deepEqual(await call('release', { ...workspace, file: 'BUILD' }), { exitCode: 4, stdout: '42\n', again: 'FS_STALE_VERSION' })
    assert.match(await host.call('remote_read', { file_path: 'BUILD' }), /^1: 42$/m)
  })

  await t.test('ctx.remoteFs keeps to the agent\'s policy', async () => {
    assert.deepEqual(await call('release', { ...workspace, file: '../BUILD' }), { code: 'FS_SANDBOX_DENIED' })
    assert.equal(readFileSync(join(root, '../BUILD'), 'utf8'), '7\n')
  })

  await t.test('ctx.remoteFs streams text and returns bytes', async () => {
    assert.deepEqual(await call('fetch', { file: 'large.txt' }), { pieces: 2, same: true, size: 3_500_000 })
  })
})
