// Describes a call's origin to the sidecar, as Go's `handlers.Call`.

import { sidecar } from '../../shim.js'

const GATE_SERVICES = ['sandboxPolicy', 'approval']

/** @type {WeakSet<object>} */
const watched = new WeakSet()

/** The row that a context belongs to. @param {HostContext} ctx */
export const rowIdOf = (ctx) => ctx.fiber?.entry?.options?.id

/**
 * Options for `sidecar.call`. The policy is resolved afresh, since the user can switch modes at any time.
 * @param {HostContext} ctx
 * @param {{ agent?: any, exec?: HostExec, signal?: AbortSignal }} origin
 * @returns {CallOptions}
 */
export function onBehalfOf(ctx, { exec, agent = exec?.agent, signal = exec?.signal }) {
  const policy = ctx.get('sandboxPolicy')?.resolve(agent?.session ? { session: agent.session } : {})
  const missing = GATE_SERVICES.filter((name) => !ctx.get(name))
  const caller = {
    owner: agent?.id,
    callId: exec?.callId,
    // From 0.2 a session can move away from where it began.
    cwd: agent?.session && (ctx.get('workingDirectory')?.get?.(agent.session) ?? agent.session.header.cwd),
    policy: policy && { mode: policy.mode, workspaceRoot: policy.workspaceRoot },
    missing: missing.length > 0 ? missing : undefined,
  }
  return { ctx, agent, exec, signal, caller }
}

/** Tells the sidecar when an agent is disposed, so that what it held is released. @param {any} agent */
export function watchOwner(agent) {
  if (!agent?.ctx || watched.has(agent)) return
  watched.add(agent)
  agent.ctx.effect(() => () => sidecar.notify('ownerGone', undefined, { owner: agent.id }))
}
