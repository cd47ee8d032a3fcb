// `npm run lint`: every linter and type checker. Needs golangci-lint on the PATH.

import { join } from 'node:path'
import { ROOT, run } from './run.mjs'

// Cached findings hold absolute paths, so a cache that checkouts share reports on files that are gone.
const GOLANGCI_LINT_CACHE = join(ROOT, '.cache', 'golangci-lint')

for (const GOOS of ['linux', 'windows', 'darwin']) {
  console.log(`go vet and golangci-lint for ${GOOS}`)
  const env = { ...process.env, GOOS, CGO_ENABLED: '0', GOLANGCI_LINT_CACHE }
  run('go', ['vet', './...'], { env })
  run('golangci-lint', ['run', './...'], { env })
}
console.log('eslint and tsc')
run(process.execPath, ['node_modules/eslint/bin/eslint.js', '.'])
run(process.execPath, ['node_modules/typescript/bin/tsc', '--checkJs'])
