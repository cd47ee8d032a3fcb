// Calls to the sidecar, as hooks, and the unlock code that goes with them.

import { React, request } from './host.js'

/** Held in memory only: a sandboxed command can read the files that a browser stores things in. */
let code = ''
/** @type {boolean | undefined} undefined until the host has been asked */
let unlocked
/** @type {Set<() => void>} */
const listeners = new Set()

/** @param {boolean} now */
function setUnlocked(now) {
  unlocked = now
  for (const listener of listeners) listener()
}

/** @param {() => void} listener */
function subscribe(listener) {
  listeners.add(listener)
  return () => void listeners.delete(listener)
}

export const useUnlocked = () => React.useSyncExternalStore(subscribe, () => unlocked)

/** Resolves to whether the host accepts the code, or needs none. @param {string} [typed] */
export async function unlock(typed = code) {
  const accepted = await request('unlock', {}, typed)
  if (accepted) code = typed
  setUnlocked(accepted)
  return accepted
}

/** Makes the host print its code. */
export const announceCode = () => request('unlock', { announce: true }, '')

/** @param {string} endpoint @param {Json} [args] */
export function call(endpoint, args) {
  return request(endpoint, args, code).catch((/** @type {Failure} */ error) => {
    if (error.code === 'LOCKED') setUnlocked(false)
    throw error
  })
}

/**
 * Loads now, and again `everyMs` after each answer while the tab is in view. A failure keeps the last data.
 * @param {string} endpoint
 * @param {number} [everyMs]
 */
export function useData(endpoint, everyMs) {
  const [state, setState] = React.useState(/** @type {{ data?: Json, error?: Failure }} */ ({}))
  const [round, setRound] = React.useState(0)
  React.useEffect(() => {
    let current = true
    /** @type {number | undefined} */
    let timer
    const later = () => (timer = window.setTimeout(() => (document.hidden ? later() : load()), everyMs))
    async function load() {
      const outcome = await call(endpoint).then((data) => ({ data, error: undefined }), (error) => ({ error }))
      if (!current) return
      setState((previous) => ({ ...previous, ...outcome }))
      if (everyMs) later()
    }
    void load()
    return () => {
      current = false
      clearTimeout(timer)
    }
  }, [endpoint, everyMs, round])
  return { ...state, reload: () => setRound((previous) => previous + 1), replace: (/** @type {Json} */ data) => setState({ data }) }
}

/** Tracks something that the person started. */
export function useAction() {
  const [state, setState] = React.useState(/** @type {{ busy?: boolean, done?: boolean, error?: Failure }} */ ({}))
  return {
    ...state,
    clear: () => setState({}),
    /** @param {() => Promise<unknown>} action */
    run(action) {
      setState({ busy: true })
      action().then(() => setState({ done: true }), (error) => setState({ error }))
    },
  }
}
