// Real OpenSSH servers on loopback, with throwaway keys.

import { delimiter, join } from 'node:path'
import { privateDir, startDaemon } from './system.mjs'

/**
 * Starts one server for each alias. Give `env` to the host, whose `ssh` then knows these servers and no others.
 * @param {import('./system.mjs').Scope} scope
 * @param {Record<string, object>} hosts Go's `sshd.Options`, such as `{ box: { shell: 'fish', roundTrip: 50e6 } }`
 */
export async function startSshd(scope, hosts = { box: {} }) {
  const dir = privateDir()
  const specs = Object.entries(hosts).map(([alias, options]) => `${alias}=${JSON.stringify(options)}`)
  const { facts, stdin } = await startDaemon(scope, ['./internal/testkit/sshd/cmd', ...specs], dir)
  return {
    env: { PATH: join(dir, 'bin') + delimiter + process.env.PATH },
    /** An empty remote folder, on this machine's disk. */
    root: (alias = 'box') => facts[`${alias}_ROOT`],
    /** @param {'cut' | 'down' | 'stall' | 'restore'} verb */
    link: (verb, alias = 'box') => void stdin.write(`${verb} ${alias}\n`),
  }
}
