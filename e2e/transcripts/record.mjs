// Records the RPC transcripts that `go test` replays, from the real host: `npm run record [-- NAME...]`.
//
// A scenario in `scenarios/` exports `play(host, vars)`, and optionally `options` for
// `startHost` and a `world`. The replay builds the same world, so it is plain data:
//
//   files     { 'workspace/a.txt': text } below the root, which also holds home (DSH's), user (HOME) and bin (first on PATH)
//   programs  { name: './go/package' } built into bin
//   daemon    ['./go/package', ...args] run in the root until its stdin closes; prints one line of JSON, { NAME: value }, when ready
//   env       the sidecar's environment
//   needs     programs that must be installed
//   volatile  regular expressions (RE2) for text that differs from run to run
//   volatileKeys  keys whose values do
//   portable  true if it also replays on Windows
//
// In the world and in the transcript, <root> and the daemon's <NAME>s stand for their values.

import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, delimiter, join } from 'node:path'
import { createProfile, startHost } from '../support/host.mjs'
import { buildGo, ROOT, startDaemon, withScope, writeFiles } from '../support/system.mjs'

const SCENARIOS = join(import.meta.dirname, 'scenarios')
const TRANSCRIPTS = join(ROOT, 'sidecar/transcripts/testdata')

const expand = (value, vars) => JSON.parse(JSON.stringify(value).replace(/<(\w+)>/g, (whole, name) => vars[name] ?? whole))

async function buildWorld(scope, world, { root, env }) {
  const vars = { root, sidecar: process.env.DSH_SIDECAR_BIN }
  for (const folder of ['user', 'bin']) mkdirSync(join(root, folder))
  if (world.daemon) Object.assign(vars, (await startDaemon(scope, expand(world.daemon, vars), root)).facts)
  for (const [name, pkg] of Object.entries(world.programs ?? {})) buildGo(pkg, name, join(root, 'bin'))
  writeFiles(root, expand(world.files ?? {}, vars))
  Object.assign(env, { HOME: join(root, 'user'), PATH: join(root, 'bin') + delimiter + env.PATH }, expand(world.env ?? {}, vars))
  return vars
}

/** Replaces what belongs to this machine and this run, and takes along the host's stream files. */
function portable(text, world, vars, spillDir) {
  const files = { ...world.files }
  const streamFiles = new Set(text.match(new RegExp(`${tmpdir()}/dsh-subprocess-[\\w./-]+\\w`, 'g')))
  for (const [index, path] of [...streamFiles].filter((file) => existsSync(file) && statSync(file).isFile()).entries()) {
    files[`streams/${index}`] = readFileSync(path, 'utf8').replaceAll(vars.root, '<root>')
    text = text.replaceAll(path, `<root>/streams/${index}`)
  }
  const known = { ...vars, run: /"runtimeDir":"([^"]+)"/.exec(text)[1], spill: spillDir }
  for (const [name, value] of Object.entries(known).sort(([, a], [, b]) => b.length - a.length)) text = text.replaceAll(value, `<${name}>`)
  text = text.replace(/(Installed shell_open presets: )[^"]*/g, '$1<volatile>')
  const sessions = [...new Set(text.match(/session-[0-9a-f-]{36}/g))]
  for (const [index, id] of sessions.entries()) text = text.replaceAll(id, `session-${index + 1}`)
  // The host's name for a session's log spells out the workspace's path.
  const withoutLogPath = (key, value) => (key === 'DSH_SESSION_JSONL' ? undefined : value)
  const withoutVolatile = (key, value) => (world.volatileKeys?.includes(key) ? '<volatile>' : value)
  const parse = (line) => JSON.parse(line, line.startsWith('{"from":"sidecar"') ? withoutVolatile : withoutLogPath)
  return [{ world: { ...world, files } }, ...text.trim().split('\n').map(parse)]
}

async function record(name) {
  const { world = {}, options = {}, play } = await import(join(SCENARIOS, `${name}.mjs`))
  await withScope(async (scope) => {
    const installed = await createProfile(options)
    const vars = await buildWorld(scope, world, installed)
    if (options.patch) installed.setPatch(expand(options.patch, vars))
    installed.env.DSH_SIDECAR_RECORD = join(installed.root, 'transcript.jsonl')
    const host = await startHost(scope, { ...options, installed })
    await play(host, vars)
    const lines = portable(readFileSync(installed.env.DSH_SIDECAR_RECORD, 'utf8'), world, vars, host.spillDir)
    writeFileSync(join(TRANSCRIPTS, `${name}.jsonl`), lines.map((line) => `${JSON.stringify(line)}\n`).join(''))
    console.log(`${name}: ${lines.length - 1} messages`)
  })
}

const chosen = process.argv.slice(2)
for (const name of chosen.length > 0 ? chosen : readdirSync(SCENARIOS).map((file) => basename(file, '.mjs'))) await record(name)
