// What counting adds to a tool call, and how long a report on a full ledger takes.

import { startHost } from '../e2e/support/host.mjs'
import { privateDir, writeFiles } from '../e2e/support/system.mjs'
import { goBench, median, runProcess, timeEach } from './support.mjs'

const FULL_BYTES = 1 << 20
const ROUNDS = 30
const feature = 'savings'

function homeWithFullLedger() {
  let text = ''
  let entries = 0
  for (; text.length < FULL_BYTES; entries++) {
    const session = `session-${String(entries >> 6).padStart(36, '0')}`
    text += `${JSON.stringify({ v: 1, time: new Date(entries * 6e5), session, tool: 'bash', program: `program${entries % 40}`, before: entries, after: entries >> 2 })}\n`
  }
  return { entries, home: writeFiles(privateDir(), { 'shell-sidecar/savings.jsonl': text }) }
}

async function stats() {
  const { entries, home } = homeWithFullLedger()
  const statsIn = (DSH_HOME) => () => runProcess(process.env.DSH_SIDECAR_BIN, ['stats'], { env: { ...process.env, DSH_HOME } })
  const [ours, baseline] = await timeEach(ROUNDS, statsIn(home), statsIn(privateDir()))
  return { feature, via: 'cli', input: `stats, full ledger (${entries} entries)`, ours, baseline, baselineName: 'empty ledger', unit: 'ms' }
}

async function smallResult(scope) {
  const options = { probe: true, files: { 'small.txt': 'one line\n'.repeat(20) } }
  const hosts = [await startHost(scope, options), await startHost(scope, { ...options, patch: [{ id: 'sidecar-savings', disabled: true }] })]
  const times = [[], []]
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, host] of hosts.entries()) {
      times[index].push(await host.probe(async ({ call }) => {
        const [calls, began] = [20, performance.now()]
        for (let made = 0; made < calls; made++) await call('read', { file_path: 'small.txt' })
        return (performance.now() - began) / calls
      }))
    }
  }
  return { feature, via: 'host', input: 'read of a small file', ours: median(times[0]), baseline: median(times[1]), baselineName: 'row disabled', unit: 'ms' }
}

export default async function (scope) {
  const append = goBench('./handlers/savings/ledger', 'Append').Append['ns/op'] / 1000
  return [await stats(), await smallResult(scope), { feature, via: 'go', input: 'append one entry, folding included', ours: append, unit: 'µs' }]
}
