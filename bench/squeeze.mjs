// Compression: each processor on a small result, the whole process beside grep, and memory on the largest stream.
// SQUEEZE_BENCH_LOG names a log to time in place of the generated one. The target beside grep is set for
// real CI logs (LogDx-CI and LogChunks, joined); grep is faster on the generated log, where few lines match.

import { readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { privateDir, waitFor } from '../e2e/support/system.mjs'
import { goBench, rawSidecar, runProcess, timeEach } from './support.mjs'

const MB = 1024 * 1024
const KEYWORDS = 'error|failed|failure|traceback|exception|panic'
const WAYS_IN = { 'as a file': '"$0" squeeze "$1"', 'on stdin': '"$0" squeeze < "$1"', 'through a pipe': 'cat "$1" | "$0" squeeze' }

/** Repeats `piece(n)` up to `bytes`. */
function fill(bytes, piece) {
  const pieces = []
  for (let size = 0; size < bytes; size += pieces.at(-1).length) pieces.push(piece(pieces.length))
  return pieces.join('')
}

const logLine = (n) => [
  `2026-03-01T10:00:${n % 60}Z INFO GET /orders/${n} 200 ${n % 97} ms\n`,
  `\x1b[32mPASS\x1b[0m tests/suite_${n % 311}.test.js (${n % 13}.2 s)\n`,
  n % 3000 === 2 ? `src/unit_${n}.c:12:5: error: 'limit' undeclared\n` : `Compiling package_${n % 1009} v0.${n % 23}.1\n`,
][n % 3]
const record = (n) => `{"id":${n},"state":"done","path":"/orders/${n}","ms":${n % 97}}`

function smallResults() {
  return Object.entries(goBench('./handlers/squeeze/pipeline', 'Ordinary/./100KB', '300ms')).map(([name, figures]) => {
    const ours = figures['ns/op'] / 1e6
    return { feature: 'Squeeze one result', via: 'go', input: `100 KB of ${name.split('/')[1]}`, ours, unit: 'ms', target: 'under 5 ms', met: ours < 5 }
  })
}

async function wholeProcess(dir) {
  const log = process.env.SQUEEZE_BENCH_LOG ?? join(dir, 'joined.log')
  if (!process.env.SQUEEZE_BENCH_LOG) writeFileSync(log, fill(19e6, logLine))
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
  rows.push(...await largestStream(scope, dir, 'log', fill(64 * MB, logLine)))
  rows.push(...await largestStream(scope, dir, 'one-line JSON', `[${fill(64 * MB, (n) => `${record(n)},`)}{}]`))
  return rows
}
