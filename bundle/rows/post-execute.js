// The row `sidecar-squeeze`: hands large tool results to the sidecar.
// A listener that throws would replace the tool's output with an error, so every failure passes the result on.

import { sidecar } from '../../shim.js'
import { manifest } from '../link/manifest.js'
import { attempt } from '../link/messages.js'
import { onBehalfOf } from './caller.js'
import { mountRow } from './declared.js'

const ROW = 'sidecar-squeeze'
const DEADLINE_MS = 15_000

export const name = ROW

/**
 * @param {HostContext} ctx
 * @param {Json} config
 */
export async function apply(ctx, config) {
  await mountRow(ctx, ROW, config)
  await attempt('results are not compressed', () => ctx.on('tools/post-execute', async (/** @type {HostExec} */ exec, /** @type {Json} */ result, /** @type {() => Json} */ next) => {
    const decision = await next()
    return (await squeeze(ctx, exec, result, decision).catch(() => undefined)) ?? decision
  }))
}

/**
 * @param {HostContext} ctx
 * @param {HostExec} exec
 * @param {Json} result
 * @param {Json} decision
 */
async function squeeze(ctx, exec, result, decision) {
  if (decision.kind !== 'accept' || 'value' in decision || exec.parent) return
  /** @type {Json[]} */
  const blocks = decision.content ?? result.content
  if (blocks.some((block) => block.type !== 'text')) return
  const text = blocks.map((block) => block.text).join('')
  if (Buffer.byteLength(text) < (manifest.rows[ROW]?.facts?.floorBytes ?? Infinity)) return
  const squeezed = await sidecar.call('tools/post-execute', { tool: exec.name, text }, { ...onBehalfOf(ctx, { exec }), deadlineMs: DEADLINE_MS })
  return squeezed?.text && { ...decision, content: [{ type: 'text', text: squeezed.text }] }
}
