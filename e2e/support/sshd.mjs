// Real OpenSSH servers on loopback, with throwaway keys.

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { delimiter, join } from 'node:path'
import { createInterface } from 'node:readline'
import { buildGo, privateDir } from './system.mjs'

/**
 * Starts one server for each alias. Give `env` to the host, whose `ssh` then knows these servers and no others.
 * @param {import('./system.mjs').Scope} scope
 * @param {Record<string, object>} hosts Go's `sshd.Options`, such as `{ box: { shell: 'fish', roundTrip: 50e6 } }`
 */
export async function startSshd(scope, hosts = { box: {} }) {
  const dir = privateDir()
  const specs = Object.entries(hosts).map(([alias, options]) => `${alias}=${JSON.stringify(options)}`)
  const daemon = spawn(buildGo('./internal/testkit/sshd/cmd', 'daemon', dir), specs, { cwd: dir, stdio: ['pipe', 'pipe', 'inherit'] })
  const exited = once(daemon, 'exit')
  scope.after(() => (daemon.stdin.end(), exited))
  const failed = exited.then(([code]) => [JSON.stringify({ failed: code })])
  const facts = JSON.parse((await Promise.race([once(createInterface(daemon.stdout), 'line'), failed]))[0])
  if ('failed' in facts) throw new Error(`the sshd fixture exited with ${facts.failed}`)
  return {
    env: { PATH: join(dir, 'bin') + delimiter + process.env.PATH },
    /** An empty remote folder, on this machine's disk. */
    root: (alias = 'box') => facts[`${alias}_ROOT`],
    /** @param {'cut' | 'down' | 'stall' | 'restore'} verb */
    link: (verb, alias = 'box') => void daemon.stdin.write(`${verb} ${alias}\n`),
  }
}
