// Compression: each processor on a small result, the whole process beside grep, and memory on the largest stream.
// SQUEEZE_BENCH_LOG names a log to time in place of the generated one. The target beside grep is set for
// real CI logs (LogDx-CI and LogChunks, joined); grep is faster on the generated log, where few lines match.

import { readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { privateDir, waitFor } from '../e2e/support/system.mjs'
import { SHAPES } from './shapes.mjs'
import { goBench, rawSidecar, runProcess, timeEach } from './support.mjs'

const MB = 1024 * 1024
const KEYWORDS = 'error|failed|failure|traceback|exception|panic'
const WAYS_IN = { 'as a file': '"$0" squeeze "$1"', 'on stdin': '"$0" squeeze < "$1"', 'through a pipe': 'cat "$1" | "$0" squeeze' }

function smallResults() {
  return Object.entries(goBench('./handlers/squeeze/pipeline', 'Ordinary/./100KB', '300ms')).map(([name, figures]) => {
    const ours = figures['ns/op'] / 1e6
    return { feature: 'Squeeze one result', via: 'go', input: `100 KB of ${name.split('/')[1]}`, ours, unit: 'ms', target: 'under 5 ms', met: ours < 5 }
  })
}

async function wholeProcess(dir) {
  const log = process.env.SQUEEZE_BENCH_LOG ?? join(dir, 'joined.log')
  if (!process.env.SQUEEZE_BENCH_LOG) writeFileSync(log, SHAPES['a log'](19e6))
  const shell = (script) => () => runProcess('sh', ['-c', `${script} > "$TMPDIR/out"`, process.env.DSH_SIDECAR_BIN, log], { env: { ...process.env, TMPDIR: dir } })
  const [baseline, ...times] = await timeEach(15, shell(`grep -aiE '${KEYWORDS}' "$1"`), ...Object.values(WAYS_IN).map(shell))
  const size = `${Math.round(statSync(log).size / 1e6)} MB of ${process.env.SQUEEZE_BENCH_LOG ? 'given' : 'generated'} logs`
  return Object.keys(WAYS_IN).map((way, index) => {
    const ours = times[index]
    const target = process.env.SQUEEZE_BENCH_LOG && { target: 'at most 4.5 times as long', met: ours <= 4.5 * baseline }
    return { feature: '`squeeze`, whole process', via: 'cli', input: `${size}, ${way}`, ours, baseline, baselineName: '`grep -aiE`', unit: 'ms', ...target }
  })
}

async function largestStream(scope, dir, kind, text) {
  const spillPath = join(dir, 'stream')
  writeFileSync(spillPath, text)
  const sidecar = await rawSidecar(scope, { callbacks: { 'host/saveSpill': () => ({ locator: spillPath }) } })
  const memoryMB = (field) => Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${sidecar.pid}/status`, 'utf8'))[1]) / 1024
  const stdout = { text: text.slice(-64_000), truncated: true, spillPath }
  const [time] = await timeEach(1, async () => {
    if (!(await sidecar.call('tools/post-execute', { tool: 'bash', text: stdout.text, shell: { exitCode: 0, stdout } })).text) throw new Error(`${kind} was not compressed`)
  })
  const peak = memoryMB('VmHWM')
  await waitFor('the memory to be given back', () => memoryMB('VmRSS') < 40)
  const row = { via: 'rpc', input: `64 MB of ${kind}` }
  return [
    { ...row, feature: 'Squeeze one result', ours: time, unit: 'ms' },
    { ...row, feature: 'Squeeze, peak memory', ours: peak, unit: 'MB', target: 'under 150 MB', met: peak < 150 },
    { ...row, feature: 'Squeeze, memory afterwards', ours: memoryMB('VmRSS'), unit: 'MB' },
  ]
}

export default async function (scope) {
  const dir = privateDir()
  const rows = [...smallResults(), ...await wholeProcess(dir)]
  if (process.platform !== 'linux') return rows
  for (const shape of ['a log', 'one-line JSON']) rows.push(...await largestStream(scope, dir, shape, SHAPES[shape](64 * MB)))
  return rows
}
