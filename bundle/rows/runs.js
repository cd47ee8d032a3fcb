// What the executor knows about the command of a tool call, for the post-execute listeners.

/**
 * @typedef {{ stdoutSpillPath?: string, stderrSpillPath?: string }} StreamFiles
 * @typedef {object} Run
 * @property {boolean} [rewritten] the output is rtk's
 * @property {string} [ranAs] the rewritten command
 * @property {string} [failureHint] a line for the model, should the command fail
 * @property {() => StreamFiles} [streamFiles] where a job's whole streams are. A path in its text could be forged
 */

/** @type {WeakMap<HostExec, Run>} */
const runs = new WeakMap()

/** @param {HostExec} exec @returns {Run} */
export const runOf = (exec) => runs.get(exec) ?? {}

/** @param {HostExec} exec @param {Run} facts */
export function noteRun(exec, facts) {
  if (exec) runs.set(exec, { ...runOf(exec), ...facts })
}

/**
 * The handle itself must go back to the host, which keys on it.
 * @param {HostExec} exec
 * @param {Json} handle
 */
export function noteHandle(exec, handle) {
  if (handle?.observed) {
    const pathOf = (/** @type {string} */ stream) => handle.observed[stream]?.readFrom(0).spillPath
    noteRun(exec, { streamFiles: () => ({ stdoutSpillPath: pathOf('stdout'), stderrSpillPath: pathOf('stderr') }) })
  } else if (typeof handle?.readOutput === 'function') {
    // Before 0.1.7 a read consumes, so the paths are taken from the host's own reads.
    const { readOutput } = handle
    /** @type {StreamFiles} */
    let files = {}
    Reflect.set(handle, 'readOutput', () => {
      const read = readOutput.call(handle)
      files = { stdoutSpillPath: read.stdoutSpillPath, stderrSpillPath: read.stderrSpillPath }
      return read
    })
    noteRun(exec, { streamFiles: () => files })
  }
  return handle
}
