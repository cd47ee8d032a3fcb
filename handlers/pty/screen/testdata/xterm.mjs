// The reference emulator. Reads a JSON array of {cols, rows, chunks} (base64) on
// stdin and writes, for each, what @xterm/headless shows after every chunk.
import { json } from 'node:stream/consumers'
import unicode11 from '@xterm/addon-unicode11'
import headless from '@xterm/headless'

/** @param {import('@xterm/headless').Terminal} terminal */
function view({ buffer: { active }, cols, rows }) {
  const lines = Array.from({ length: rows }, (_, y) =>
    active.getLine(active.baseY + y).translateToString(true).replace(/ +$/, ''))
  return {
    text: lines.join('\n').replace(/\n+$/, ''),
    col: Math.min(active.cursorX, cols - 1),
    row: active.cursorY,
    alternate: active.type === 'alternate',
  }
}

const results = []
for (const { cols, rows, chunks } of await json(process.stdin)) {
  const terminal = new headless.Terminal({ cols, rows, allowProposedApi: true, logLevel: 'off' })
  terminal.loadAddon(new unicode11.Unicode11Addon())
  terminal.unicode.activeVersion = '11'
  results.push(Promise.all(chunks.map((chunk) => new Promise((resolve) => {
    terminal.write(Buffer.from(chunk, 'base64'), () => resolve(view(terminal)))
  }))))
}
process.stdout.write(JSON.stringify(await Promise.all(results)))
