// Host jobs whose work happens in the sidecar. Before 0.1.7 the host pulls a job's
// output and its owner is the agent; since, output is pushed and the owner is an id.

/** What an old host has not read yet is cut to this many characters, the newest kept. */
const UNREAD_LIMIT = 4 * 1024 * 1024

/**
 * @typedef {object} Job
 * @property {(text: string) => void} append
 * @property {(outcome: { status: string, detail?: string }) => void} end
 * @property {Promise<boolean>} killed false once the job has ended by itself
 */

/** @type {Map<string, Job>} */
const running = new Map()

/**
 * @param {Json} spec
 * @param {Origin} origin
 */
function startJob(spec, { ctx, agent, exec }) {
  const jobs = ctx.get('jobs')
  if (!jobs) throw new Error('background jobs are unavailable: load @deepseek-ai/dsh-jobs and @deepseek-ai/dsh-tool-jobs')
  const pushes = typeof jobs.readAt === 'function'
  const done = Promise.withResolvers()
  const killed = Promise.withResolvers()
  /** @type {{ append(text: string): void } | undefined} */
  let handle
  let unread = ''
  let dropped = 0

  /** @param {string} text */
  function keep(text) {
    dropped += Math.max(0, unread.length + text.length - UNREAD_LIMIT)
    unread = (unread + text).slice(-UNREAD_LIMIT)
  }

  function readOutput() {
    const text = dropped ? `[${dropped} earlier characters were dropped from this job's output]\n${unread}` : unread
    unread = ''
    dropped = 0
    return text
  }

  const id = jobs.start({
    ...spec,
    owner: pushes ? agent?.id : agent,
    ...(pushes && exec && { toolCall: { callId: exec.callId, rootCallId: exec.rootCallId } }),
    run(/** @type {typeof handle} */ given) {
      handle = given
      return { cancel: () => killed.resolve(true), done: done.promise, ...(!pushes && { readOutput }) }
    },
  })
  running.set(id, {
    killed: killed.promise,
    append: pushes ? (text) => handle?.append(text) : keep,
    end(outcome) {
      running.delete(id)
      killed.resolve(false)
      done.resolve(outcome)
    },
  })
  return id
}

/** @type {Record<string, (args: Json, origin: Origin) => unknown>} */
export const jobCallbacks = {
  'host/jobStart': startJob,
  'host/jobKilled': ({ jobId }) => running.get(jobId)?.killed ?? false,
  'host/jobOutput': ({ jobId, text }) => running.get(jobId)?.append(text),
  'host/jobEnd': ({ jobId, status, detail }) => running.get(jobId)?.end({ status, ...(detail && { detail }) }),
}

/** @param {Error} cause why the sidecar is gone */
export function failJobs(cause) {
  for (const job of running.values()) job.end({ status: 'failed', detail: cause.message })
}
