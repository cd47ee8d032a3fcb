// A remote command on a warm workspace, beside a fresh `ssh host command`.

import { startSshd } from '../e2e/support/sshd.mjs'
import { rawSidecar, runProcess, timeEach } from './support.mjs'

const ROUND_TRIP_MS = 50

export default async function (scope) {
  const sshd = await startSshd(scope, { near: {}, far: { roundTrip: ROUND_TRIP_MS * 1e6 } })
  const sidecar = await rawSidecar(scope, { env: sshd.env })
  const rows = []
  for (const [host, command, input] of [
    ['near', 'true', '`true`, loopback'],
    ['far', 'true', `\`true\`, ${ROUND_TRIP_MS} ms round trip`],
    ['near', 'head -c 20000000 /dev/zero | tr "\\0" x', '20 MB of output, loopback'],
  ]) {
    await sidecar.call('remote_open', { host, root: sshd.root(host) })
    const [ours, baseline] = await timeEach(5,
      () => sidecar.call('remote_exec', { workspaceId: host, command }),
      () => runProcess('ssh', [host, command], { env: { ...process.env, ...sshd.env } }))
    rows.push({ feature: 'remote_exec', via: 'rpc', input, ours, baseline, baselineName: 'ssh host command', unit: 'ms' })
  }
  return rows
}
