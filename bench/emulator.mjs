// The terminal emulator beside @xterm/headless, on the same bytes in the same 64 KB writes.

import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import headless from '@xterm/headless'
import { privateDir } from '../e2e/support/system.mjs'
import { goBench, timeEach } from './support.mjs'

const LINES = 50_000
const CHUNK = 64 << 10

const SAMPLES = {
  plain: (n) => `   Compiling crate_${n} v1.${n % 97}.0 (${'src/'.repeat(n % 29)}lib.rs)\r\n`,
  coloured: (n) => `\x1b[1;32m   Compiling\x1b[0m crate_${n} \x1b[38;5;${n % 256}mv1.0\x1b[0m \x1b[2m${'src/'.repeat(n % 13)}\x1b[m\x1b[K\r\n`,
  Chinese: (n) => `第 ${n} 行：${'正在编译模块，'.repeat(1 + n % 9)}\r\n`,
}

/** MB/s, with the emulator warmed up by the median of several passes. */
async function xtermSpeed(output) {
  const terminal = new headless.Terminal({ cols: 120, rows: 40 })
  const [milliseconds] = await timeEach(5, () => new Promise((resolve) => {
    for (let at = 0; at < output.length; at += CHUNK) terminal.write(output.subarray(at, at + CHUNK))
    terminal.write('', resolve)
  }))
  terminal.dispose()
  return output.length / milliseconds / 1000
}

export default async function () {
  const dir = privateDir()
  const outputs = Object.entries(SAMPLES).map(([name, line]) => {
    const output = Buffer.from(Array.from({ length: LINES }, (_, n) => line(n)).join(''))
    writeFileSync(join(dir, name), output)
    return [name, output]
  })
  process.env.SCREEN_BENCH_DIR = dir
  const figures = goBench('./handlers/pty/screen', 'Write')
  const results = []
  for (const [name, output] of outputs) {
    const [ours, baseline] = [figures[`Write/${name}`]['MB/s'], await xtermSpeed(output)]
    results.push({
      feature: 'emulator', via: 'go', input: `${name} output, ${(output.length / 1e6).toFixed(1)} MB`,
      ours, baseline, baselineName: '@xterm/headless', unit: 'MB/s', target: 'twice as fast', met: ours >= 2 * baseline,
    })
  }
  return results
}
