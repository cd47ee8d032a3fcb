// The callbacks against small stand-ins for hosts that cannot be installed, written from their source.

import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { test } from 'node:test'
import { callbacks } from '../bundle/rows/callbacks.js'
import { onBehalfOf } from '../bundle/rows/caller.js'
import { mountRow } from '../bundle/rows/declared.js'
import { failJobs } from '../bundle/rows/jobs.js'

const agent = { id: 'session-1', session: { header: { id: 'session-1', cwd: '/work' } } }
const exec = { name: 'pty_send', callId: 'call-2', rootCallId: 'call-1', signal: new AbortController().signal }
const sandboxPolicy = { resolve: ({ session }) => ({ mode: 'read-only', workspaceRoot: '/work', sessionId: session.header.id }) }
const hostWith = (services) => ({ agent, exec, ctx: { get: (name) => ({ sandboxPolicy, ...services })[name] } })

test('0.1.7 jobs are owned by a session id, and their output is pushed', async () => {
  const appended = []
  let spec, hooks
  const origin = hostWith({
    jobs: {
      readAt() {},
      start(given) {
        spec = given
        hooks = given.run({ append: (text) => appended.push(text) })
        return 'pty-send-a1b2'
      },
    },
  })
  const jobId = callbacks['host/jobStart']({ kind: 'pty-send', label: 'pty-1: make' }, origin)
  assert.deepEqual([spec.owner, spec.toolCall, hooks.readOutput], ['session-1', { callId: 'call-2', rootCallId: 'call-1' }, undefined])

  callbacks['host/jobOutput']({ jobId, text: 'built\n' })
  assert.deepEqual(appended, ['built\n'])
  hooks.cancel()
  assert.equal(await callbacks['host/jobKilled']({ jobId }), true)
  failJobs(new Error('the sidecar exited'))
  assert.deepEqual(await hooks.done, { status: 'failed', detail: 'the sidecar exited' })
})

test('without a jobs service the error names what to load', () => {
  assert.throws(() => callbacks['host/jobStart']({}, hostWith({})), /dsh-jobs and .*dsh-tool-jobs/)
})

test('0.1.7 confines asynchronously, with a signal', async () => {
  const confine = async (argv, policy, signal) => ({ argv: ['jail', policy.mode, policy.sessionId, String(signal === exec.signal), ...argv], denialSignatures: [] })
  const { argv } = await callbacks['host/confine']({ argv: ['sh'], policy: { mode: 'workspace-write' } }, hostWith({ sandbox: { confine } }))
  assert.deepEqual(argv, ['jail', 'workspace-write', 'session-1', 'true', 'sh'])
  await assert.rejects(callbacks['host/confine']({ argv: ['sh'], policy: {} }, hostWith({})), /no sandbox service/)
})

test('0.1.7 wants to know the kind of a spill', async () => {
  const saveText = async ({ source, owner, content }) => ({ locator: [source.kind, source.toolName, owner.sessionId, content].join() })
  const { locator } = await callbacks['host/saveSpill']({ name: 'a.txt', text: 'text' }, hostWith({ spillStore: { saveText } }))
  assert.equal(locator, 'tool,pty_send,session-1,text')
})

test('0.1.7 runs a command through a handle', async () => {
  const shell = { resolve: (request) => request, execute: async (spec) => ({ result: async () => ({ ran: spec.command, mode: spec.sandboxPolicy.mode }) }) }
  const result = await callbacks['host/runShell']({ command: 'ls', sandboxPolicy: { mode: 'workspace-write' } }, hostWith({ shell }))
  assert.deepEqual(result, { ran: 'ls', mode: 'workspace-write' })
})

test('0.2 has a service that says where a session is now', () => {
  const cwdWith = (services) => onBehalfOf(hostWith(services).ctx, { agent }).caller.cwd
  assert.equal(cwdWith({}), '/work')
  assert.equal(cwdWith({ workingDirectory: { get: (session) => `${session.header.cwd}/tree` } }), '/work/tree')
})

test('a host that we do not recognise gets a warning and no error', async (t) => {
  const warn = t.mock.method(console, 'error', () => {})
  await mountRow({}, 'sidecar-pty', undefined)
  const refuse = () => assert.fail('the API has changed')
  await mountRow({ effect() {}, provide: refuse, inject: (_, use) => use({ tools: { register: refuse } }) }, 'sidecar-pty', undefined)
  const said = warn.mock.calls.map((call) => call.arguments[0]).join('\n')
  assert.match(said, /row sidecar-pty is off/)
  assert.match(said, /pty_open is not offered: the API has changed/)
})

test('both version gates admit 0.1.0-rc.8 to 0.2.x, prereleases included', () => {
  const { engines, peerDependencies } = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'))
  assert.deepEqual([engines.dsh, ...Object.values(peerDependencies)], ['>=0.1.0-rc.8 <0.3.0-0', '>=0.1.0-rc.8 <0.3.0-0'])
})
