// Whatever happens to the sidecar, the host stays up; whatever happens to the host, nothing of ours does.

import assert from 'node:assert/strict'
import { existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { BURIED_ERROR, FAILING_BUILD } from './support/build-log.mjs'
import { startHost } from './support/host.mjs'
import { descendantsOf, privateDir, processes, waitFor, writeFiles } from './support/system.mjs'

const COMMANDS = ['echo out; echo err >&2; exit 3', 'seq 9000']
const fakeSidecar = (script) => join(writeFiles(privateDir(), { sidecar: `#!/bin/sh\n${script}\n` }), 'sidecar')
const openShell = async (host) => /pty-\d+/.exec(await host.call('pty_open', { shellCommand: 'bash --norc' }))[0]
const allGone = (started) => waitFor(`the end of ${JSON.stringify(started)}`, () => !processes().some(({ pid }) => started.some((one) => one.pid === pid)))

async function outputs(host) {
  const texts = []
  for (const command of COMMANDS) texts.push(await host.bash(command))
  return texts
}

test('with a broken binary, commands return what the stock host returns', async (t) => {
  const stock = await outputs(await startHost(t, { plugins: [] }))
  for (const [name, binary, cause] of [
    ['missing', join(privateDir(), 'absent'), /could not be started.*ENOENT/],
    ['exiting at once', fakeSidecar('exit 7'), /exited \(code 7\)/],
    ['printing garbage', fakeSidecar('yes "not json"'), /not JSON-RPC/],
    ['printing other JSON', fakeSidecar('echo null; cat >/dev/null'), /not JSON-RPC/],
    ['of another version', fakeSidecar(`sed -u 's/"version":"[^"]*"/"version":"0.0.0"/' | ${process.env.DSH_SIDECAR_BIN} serve`), /binary is version/],
    ['hung', fakeSidecar('sleep 600'), /stopped answering/],
  ]) {
    await t.test(name, async (t) => {
      const host = await startHost(t, { env: { DSH_SIDECAR_BIN: binary } })
      assert.deepEqual(await outputs(host), stock)
      const refusal = await host.call('pty_open')
      assert.match(refusal, cause)
      assert.match(refusal, /doctor/)
      const started = descendantsOf(host.pid)
      await host.agent.finish()
      assert.equal(await host.exited, 0)
      await allGone(started)
    })
  }

  await t.test('frozen for a while', async (t) => {
    const host = await startHost(t)
    const id = await openShell(host)
    const pid = host.sidecarPid()
    process.kill(pid, 'SIGSTOP')
    assert.deepEqual(await outputs(host), stock)
    process.kill(pid, 'SIGCONT')
    assert.match(await host.call('pty_send', { id, data: 'echo thawed' }), /^thawed$/m)
  })
})

for (const profile of ['headless', 'web']) {
  test(`a sidecar that is killed in mid-call is replaced (${profile})`, async (t) => {
    const host = await startHost(t, { profile, files: { 'build.sh': FAILING_BUILD }, patch: [{ id: 'sidecar-pty', config: { maxSessions: 2 } }] })
    const [id, other] = [await openShell(host), await openShell(host)]
    const job = /pty-send-\S*\w/.exec(await host.call('pty_send', { id: other, data: 'sleep 600', run_in_background: true }))[0]
    const sending = host.call('pty_send', { id, data: 'touch started; sleep 600' })
    await waitFor('the command to start', () => existsSync(join(host.workspace, 'started')))
    const started = descendantsOf(host.sidecarPid())
    process.kill(host.sidecarPid(), 'SIGKILL')

    assert.match(await sending, /^Error: .*lost/)
    assert.equal(await host.bash('echo ok'), 'ok\n')
    assert.match(await host.call('job_output', { job_id: job }), /status: failed/)
    assert.ok(![id, other].includes(await openShell(host)), 'ids are not used again')
    assert.match(await host.call('pty_send', { id, data: 'true' }), /lost/)
    await openShell(host)
    assert.match(await host.call('pty_open'), /^Error/, 'the config was sent again')
    assert.ok((await host.bash('./build.sh')).includes(BURIED_ERROR))
    await allGone(started)
  })

  for (const signal of ['SIGTERM', 'SIGKILL']) {
    test(`nothing of ours is left after the ${profile} host gets ${signal}`, async (t) => {
      const record = join(privateDir(), 'transcript.jsonl')
      const host = await startHost(t, { profile, env: { DSH_SIDECAR_RECORD: record } })
      await host.call('pty_send', { id: await openShell(host), data: 'sleep 601 & nohup sleep 602 >/dev/null & (setsid sleep 603 &)' })
      const started = await waitFor('the three children', () => {
        const all = descendantsOf(host.pid)
        return all.filter(({ command }) => /^sleep 60[123]$/.test(command)).length === 3 && all
      })
      const runtimeDir = /"runtimeDir":"([^"]+)"/.exec(readFileSync(record, 'utf8'))[1]
      await host.stop(signal)
      await allGone(started)
      assert.ok(!existsSync(runtimeDir))
    })
  }
}

test('a DSH home that we cannot write, and a deleted workspace', async (t) => {
  // A file in a folder's place is unwritable for root too.
  const host = await startHost(t, { files: { 'build.sh': FAILING_BUILD }, homeFiles: { 'custom.d': '', 'shell-sidecar': '' } })
  assert.ok((await host.bash('./build.sh')).includes(BURIED_ERROR))
  const id = await openShell(host)

  rmSync(host.workspace, { recursive: true })
  assert.ok((await host.call('pty_open')).includes(host.workspace))
  assert.match(await host.call('pty_send', { id, data: 'echo alive' }), /^alive$/m)
})
