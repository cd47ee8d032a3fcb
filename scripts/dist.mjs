// `npm run dist [-- DIR]`: one tarball with a binary for each platform, in dist/ or DIR.
// The same source and Go version give the same bytes.

import { execFileSync } from 'node:child_process'
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { npm, ROOT, run } from './run.mjs'

/** Node's names, which the shim looks for, and Go's. */
const SYSTEMS = { linux: 'linux', darwin: 'darwin', win32: 'windows' }
const PROCESSORS = { x64: 'amd64', arm64: 'arm64' }

/** The binaries contain Go's runtime and our libraries, whose licences must travel with them. */
function linkedLicences() {
  const template = '{{with .Module}}{{if not .Main}}{{.Path}}\t{{.Dir}}{{end}}{{end}}'
  const modules = execFileSync('go', ['list', '-deps', '-f', template, './sidecar'], { cwd: ROOT, encoding: 'utf8' })
  return [...new Set(modules.trim().split('\n'))].sort().flatMap((line) => {
    const [name, folder] = line.split('\t')
    // The golang.org/x modules carry Go's own licence.
    return readdirSync(folder).filter((file) => /^(LICEN[CS]E|COPYING)/i.test(file)).map((file) => `${name}\n\n${readFileSync(join(folder, file), 'utf8')}`)
  }).join('\n\n')
}

const destination = resolve(process.argv[2] ?? join(ROOT, 'dist'))
const { scripts: _scripts, devDependencies: _tools, ...published } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'))
// Packing a copy keeps the binaries out of the checkout, where they would hide its source from the shim.
const staging = mkdtempSync(join(tmpdir(), 'dsh-shell-sidecar-dist-'))
process.on('exit', () => rmSync(staging, { recursive: true, force: true }))

for (const entry of ['README.md', 'LICENSE', ...published.files.map((/** @type {string} */ pattern) => pattern.split('/')[0])]) {
  if (existsSync(join(ROOT, entry))) cpSync(join(ROOT, entry), join(staging, entry), { recursive: true })
}
writeFileSync(join(staging, 'package.json'), `${JSON.stringify(published, null, 2)}\n`)

for (const [platform, GOOS] of Object.entries(SYSTEMS)) {
  for (const [arch, GOARCH] of Object.entries(PROCESSORS)) {
    console.error(`Building for ${platform}-${arch}`)
    const binary = join(staging, 'prebuilt', `${platform}-${arch}`, `dsh-shell-sidecar${platform === 'win32' ? '.exe' : ''}`)
    run('go', ['build', '-trimpath', '-buildvcs=false', '-ldflags=-s -w -buildid=', '-o', binary, './sidecar'], {
      env: { ...process.env, GOOS, GOARCH, CGO_ENABLED: '0' },
    })
  }
}
writeFileSync(join(staging, 'prebuilt/LICENSES'), linkedLicences())
mkdirSync(destination, { recursive: true })
npm(['pack', '--loglevel=warn', '--pack-destination', destination], { cwd: staging })
