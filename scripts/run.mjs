// What the project's scripts share. They must run on Node 20.

import { spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'

export const ROOT = fileURLToPath(new URL('..', import.meta.url))

/**
 * Runs a program with our stdio, and exits with its status if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 */
export function run(program, args, options) {
  const { status, error } = spawnSync(program, args, { cwd: ROOT, stdio: 'inherit', ...options })
  if (error) console.error(`cannot run ${program}: ${error.message}`)
  if (status !== 0) process.exit(status ?? 1)
}

/**
 * On Windows npm is a batch file, so it is started through the script that `npm run` names.
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 */
export function npm(args, options) {
  const script = process.env.npm_execpath
  if (script?.endsWith('npm-cli.js')) run(process.execPath, [script, ...args], options)
  else run('npm', args, options)
}
