// The web page's channel and slash commands, without a browser.

import { randomUUID } from 'node:crypto'

/** The body of one of the page's requests. */
export const pageRequest = (endpoint, args, code) => JSON.stringify({ type: 'client-request', rpcId: randomUUID(), method: endpoint, payload: { args, code } })

/** Resolves to `{ result }` or `{ error }`. */
export async function callPage(host, endpoint, args, code) {
  const response = await fetch(`${host.origin}/shell-sidecar/${endpoint}`, { method: 'POST', headers: { 'content-type': 'application/json' }, body: pageRequest(endpoint, args, code) })
  return (await response.json()).result.value
}

export const printedCode = async (host) => (await host.waitForLog(/unlock code for the web page: (\S+)/))[1]

/** Returns a function that calls the page's methods with the unlock code, and throws their errors. */
export async function unlockedPage(host) {
  await callPage(host, 'unlock', { announce: true })
  const code = await printedCode(host)
  return async (endpoint, args) => {
    const { result, error } = await callPage(host, endpoint, args, code)
    if (error) throw new Error(error.message)
    return result
  }
}

/** Runs a slash command in a host that has `probe`, and resolves to `{ kind, text }`. */
export const slash = (host, line, agent) =>
  host.probe(async ({ ctx, agent }, line) => (await ctx.get('commands').execute(agent, line, [], new AbortController().signal)).result, line, agent)
