// The rows `sidecar-bash` and `sidecar-pwsh`: the stock executor, with the command text replaced by the sidecar's plan.

import { AsyncLocalStorage } from 'node:async_hooks'
import { sidecar } from '../../shim.js'
import { attempt, messageOf, warnOnce } from '../link/messages.js'
import { onBehalfOf, rowIdOf } from './caller.js'
import { mountRow } from './declared.js'

const SHELLS = process.platform === 'win32' ? ['pwsh', 'bash'] : ['bash', 'pwsh']
/** rtk itself gets 5 s. */
const PLAN_DEADLINE_MS = 5500

/** A spec names no call, so the call is carried beside it. @type {AsyncLocalStorage<HostExec>} */
const currentCall = new AsyncLocalStorage()

export const name = 'sidecar-executor'
export const inject = ['loader']

/**
 * @param {HostContext} ctx
 * @param {Json} config
 */
export function apply(ctx, config) {
  return attempt('the shell executor was not mounted', async () => {
    const shell = SHELLS.find((name) => rowIdOf(ctx) === `sidecar-${name}`) ?? SHELLS[0]
    const stockRows = [...ctx.loader.entries()].filter((entry) => SHELLS.some((name) => entry.options.id === `${name}-sandbox`))
    if (stockRows.some((entry) => !entry.disabled)) return warnOnce(`row sidecar-${shell} is off while a stock executor row is on`)

    const { default: Stock } = await ctx.loader.import(`@deepseek-ai/dsh-${shell}-sandbox`)
    const stockConfig = configOf(stockRows.find((entry) => entry.options.id === `${shell}-sandbox`))
    const { rewrite: _, ...overrides } = config ?? {}
    await mountRow(ctx, `sidecar-${shell}`, config)
    await attempt('commands are not rewritten', () => ctx.on('tools/execute', (/** @type {HostExec} */ exec, /** @type {() => unknown} */ next) => currentCall.run(exec, next)))

    // The host cannot boot without a shell, so each attempt asks for less than the one before.
    for (const mount of [
      () => ctx.plugin(subclass(Stock, (spec) => planned(ctx, shell, spec)), { ...stockConfig, ...overrides }),
      () => ctx.plugin(Stock, stockConfig),
      () => ctx.plugin(Stock, {}),
    ]) {
      let fiber
      try {
        return void (await (fiber = mount()))
      } catch (error) {
        warnOnce(`row sidecar-${shell}: ${messageOf(error)}. The stock executor runs in its place`)
        await fiber?.dispose()
      }
    }
  })
}

/** The config of a disabled row, which the host would drop. @param {Json} entry */
function configOf(entry) {
  return Object.fromEntries(Object.entries(entry?.options.config ?? {}).map(([key, value]) => [key, value?.__jsExpr ? entry.evaluate(value.__jsExpr) : value]))
}

/**
 * Overrides only what the loaded class has: `run` before 0.1.7, `execute` since. Background jobs are never rewritten, so `start` stays.
 * @param {any} Stock
 * @param {(spec: Json) => Promise<Json>} plan
 */
function subclass(Stock, plan) {
  class Rewriting extends Stock {}
  const method = ['execute', 'run'].find((name) => typeof Stock.prototype[name] === 'function')
  if (!method) throw new Error('the executor has neither execute nor run')
  Rewriting.prototype[method] = async function (/** @type {Json} */ spec, /** @type {unknown[]} */ ...rest) {
    return Stock.prototype[method].call(this, await plan(spec).catch(() => spec), ...rest)
  }
  return Rewriting
}

/**
 * @param {HostContext} ctx
 * @param {string} shell
 * @param {Json} spec
 */
async function planned(ctx, shell, spec) {
  const exec = spec.dshEnv ? currentCall.getStore() : undefined
  const plan = await sidecar.call('shell.execute', {
    shell,
    command: spec.command,
    workdir: spec.workdir,
    workspaceRoot: spec.sandboxPolicy?.workspaceRoot,
    mode: spec.sandboxPolicy?.mode,
    tool: exec?.name ?? '',
    background: exec?.arguments?.run_in_background === true,
    subCall: exec?.parent !== undefined,
    env: spec.env,
  }, { ...onBehalfOf(ctx, { exec, signal: spec.signal }), deadlineMs: PLAN_DEADLINE_MS, skipBuild: true })
  if (plan.warning) warnOnce(plan.warning)
  if (plan.log) console.error(plan.log)
  return { ...spec, command: plan.command }
}
