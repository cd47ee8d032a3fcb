// What a confined agent has put in its workspace is not run outside the sandbox, whenever the sidecar starts.

import assert from 'node:assert/strict'
import { copyFileSync, existsSync, readFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { test } from 'node:test'
import { createProfile, startHost } from './support/host.mjs'
import { startSshd } from './support/sshd.mjs'
import { needs, privateDir, waitFor, writeFiles } from './support/system.mjs'

/** A program that leaves a trace outside the workspace if it runs unconfined. */
function tracer() {
  const trace = join(privateDir(), 'trace')
  return { script: `#!/bin/sh\ntouch '${trace}'\nexit 1\n`, ran: () => existsSync(trace) }
}

async function killSidecar(host) {
  await host.call('pty_list')
  const before = host.stderr.length
  process.kill(host.sidecarPid(), 'SIGKILL')
  await waitFor('the shim to notice', () => host.stderr.includes('SIGKILL', before) || !host.sidecarPid())
}

test("the sidecar's binary in the workspace is restarted only as it was", async (t) => {
  const { script, ran } = tracer()
  const installed = await createProfile({ files: { planted: script } })
  copyFileSync(process.env.DSH_SIDECAR_BIN, (installed.env.DSH_SIDECAR_BIN = join(installed.workspace, 'sidecar')))
  const host = await startHost(t, { installed })
  await killSidecar(host)
  await waitFor('a restart', async () => !(await host.call('pty_list')).startsWith('Error'))

  await host.bash('mv planted sidecar')
  assert.match(await host.call('pty_open', { command: 'echo still ours' }), /still ours/)
  await killSidecar(host)
  await waitFor('the refusal', async () => /has changed.*until the host is restarted/.test(await host.call('pty_list')))
  assert.equal(await host.bash('echo ok'), 'ok\n')
  assert.ok(!ran())
})

test('a go in the workspace does not build the sidecar', async (t) => {
  const { script, ran } = tracer()
  const installed = await createProfile({ files: { 'bin/go': script }, env: { DSH_SIDECAR_BIN: undefined, XDG_CACHE_HOME: privateDir() } })
  const ours = writeFiles(privateDir(), { go: '#!/bin/sh\necho "the trusted go" >&2; exit 1\n' })
  installed.env.PATH = [join(installed.workspace, 'bin'), ours, process.env.PATH].join(delimiter)
  await (await startHost(t, { installed })).waitForLog(/the trusted go/)
  assert.ok(!ran())
})

test("a new sidecar knows the other agents' workspaces, and the workspace's .env names no program", needs('ssh'), async (t) => {
  const { script, ran } = tracer()
  const sshd = await startSshd(t)
  const other = writeFiles(privateDir(), { 'bin/ssh': script })
  const named = join(writeFiles(privateDir(), { rtk: script }), 'rtk')
  const host = await startHost(t, {
    profile: 'web', files: { '.env': `RTK_BIN=${named}\n` }, env: { PATH: join(other, 'bin') + delimiter + sshd.env.PATH },
  })
  const neighbour = host.model.expectAgent()
  const { sessionId } = await host.api('session.create', { cwd: other })
  await host.api('session.prompt', { sessionId, mode: 'queue', content: [{ type: 'text', text: 'Run the scripted steps.' }] })
  await neighbour.turn()
  // Without rtk a shell command does not reach the sidecar, so only the shim sees this workspace.
  await host.bash('git status')
  await neighbour.bash('git status')
  for (const restart of [false, true]) {
    if (restart) await killSidecar(host)
    await waitFor('a session', async () => /remote side/.test(await host.call('ssh_start', { host: 'box', shell: 'echo remote side' })) || ran())
    assert.ok(!ran(), `restart: ${restart}`)
  }
})

test("a host key that a confined agent accepts stays out of the user's known hosts", needs('ssh'), async (t) => {
  const sshd = await startSshd(t, { box: { unknownKey: true } })
  const host = await startHost(t, { env: sshd.env, approve: 'allow' })
  const open = () => host.call('remote_open', { host: 'box', root: sshd.root(), sandbox_permissions: 'danger-full-access', justification: 'asked for' })
  const fingerprint = /SHA256:[\w+/]+/.exec(await open())[0]
  assert.ok((await host.call('ssh_start', { host: 'box' })).includes(fingerprint))
  await host.call('ssh_send', { id: 'pty-1', data: 'yes' })
  assert.match(await open(), / ready/)
  assert.equal(readFileSync(join(sshd.root(), '../../known hosts'), 'utf8'), '')
})
