// The stand-in rtk of internal/testkit/rtk, installed for a host.

import { existsSync, readFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { buildGo, privateDir, writeFiles } from './system.mjs'

/** PATH without any rtk that the machine has. */
export const PATH_WITHOUT_RTK = process.env.PATH.split(delimiter).filter((dir) => !['rtk', 'rtk.exe', 'rtk.cmd'].some((name) => existsSync(join(dir, name)))).join(delimiter)

/** Output that went through it starts with the line `[rtk] PROGRAM`. */
export function installRtk(dir = privateDir()) {
  writeFiles(dir, { 'rtk.calls': '' })
  return {
    dir,
    path: buildGo('./internal/testkit/rtk/cmd', 'rtk', dir),
    env: { PATH: dir + delimiter + PATH_WITHOUT_RTK },
    setMode: (mode) => writeFiles(dir, { 'rtk.mode': mode }),
    /** The commands that it has been asked about, from where it could write. */
    questions: () => readFileSync(join(dir, 'rtk.calls'), 'utf8').split('\n').filter(Boolean).map((line) => JSON.parse(line)).filter(([verb]) => verb === 'rewrite').map((args) => args.at(-1)),
  }
}
