// `npm run lint`: every linter and type checker. Needs golangci-lint on the PATH.

import { run } from './run.mjs'

for (const GOOS of ['linux', 'windows', 'darwin']) {
  console.log(`go vet and golangci-lint for ${GOOS}`)
  const env = { ...process.env, GOOS, CGO_ENABLED: '0' }
  run('go', ['vet', './...'], { env })
  run('golangci-lint', ['run', './...'], { env })
}
console.log('eslint and tsc')
run(process.execPath, ['node_modules/eslint/bin/eslint.js', '.'])
run(process.execPath, ['node_modules/typescript/bin/tsc', '--checkJs'])
