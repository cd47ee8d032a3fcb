// `npm test`: the Go tests with the transcript replays, then the tests in the real host.

import { run } from './run.mjs'

const FILE_LIMIT_MS = 600_000

run('go', ['test', '-race', './...'])
run(process.execPath, ['--test', '--test-reporter=spec', '--test-concurrency=2', `--test-timeout=${FILE_LIMIT_MS}`, 'e2e/**/*.test.mjs'])
