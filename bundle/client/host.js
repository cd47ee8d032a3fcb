// What the page borrows from the host: React, the locale, and the channel to the plugin.

export const NAMESPACE = 'shell-sidecar'
const CHANNEL = '/shell-sidecar'

/** @type {HostReact} */
export let React
/** @type {HostContext} */
let host

/**
 * @param {HostContext} scope
 * @param {HostReact} react
 */
export function borrow(scope, react) {
  host = scope
  React = react
}

/** React puts strings in as text, which is what keeps a command or a screen from becoming markup. @type {HostReact['createElement']} */
export const h = (type, props, ...children) => React.createElement(type, props, ...children)

/** @param {string} key @param {object} [values] @returns {string} */
export const t = (key, values) => host.locale.bind(NAMESPACE)(key, values)

/** The host keeps this attribute at the language that it shows. */
export const language = () => document.documentElement.lang || 'en'

/**
 * @param {string} endpoint
 * @param {Json} args
 * @param {string} code the unlock code, if the person has given one
 * @returns {Promise<Json>}
 */
export async function request(endpoint, args, code) {
  const reply = await host.connection.rpc.call(CHANNEL, endpoint, { args, code })
  const failure = reply.ok ? reply.value.error : reply.error
  if (failure) throw Object.assign(new Error(failure.message.replace(`${failure.code}: `, '')), { code: failure.code })
  return reply.value.result
}
