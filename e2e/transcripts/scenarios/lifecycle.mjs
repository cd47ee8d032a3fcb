// What happens around calls: an abort, a long silence, a disposed agent, a row that is switched off.

import { readFileSync } from 'node:fs'
import { waitFor } from '../../support/system.mjs'

const OFF = ['squeeze', 'savings', 'page', 'ssh', 'terminal', 'remote', 'remote-fs'].map((name) => ({ id: `sidecar-${name}`, disabled: true }))

export const world = { needs: ['sh', 'sleep'] }

export const options = { profile: 'web', probe: true, patch: OFF }

export async function play(host) {
  const recorded = (method) => waitFor(method, () => readFileSync(host.env.DSH_SIDECAR_RECORD, 'utf8').includes(`"method":"${method}"`))
  await host.probe(async ({ ctx, agent, call }) => {
    const { sessionId } = (await call('pty_open', { command: 'sleep 600', waitMs: 0 })).value
    // Long enough for the shim to send one ping.
    await call('pty_tail', { id: sessionId, waitMs: 600_000 }, { signal: AbortSignal.timeout(800) })
    const scope = await ctx.plugin(() => {})
    await ctx.get('pty').list({ id: 'short-lived', session: agent.session, ctx: scope.ctx })
    await scope.dispose()
  })
  await recorded('ownerGone')
  host.setPatch([...OFF, { id: 'sidecar-pty', disabled: true }])
  await recorded('unload')
}
