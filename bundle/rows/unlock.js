// A host without browser sign-in cannot tell the person's browser from a sandboxed command that calls its port.
// The person can see the host's console and the command cannot, so a code printed there tells them apart.
// It stays in this process: a file, a variable or the sidecar's transcript could be read from the sandbox.

import { randomInt, timingSafeEqual } from 'node:crypto'

const ALPHABET = '23456789ABCDEFGHJKLMNPQRSTUVWXYZ'
/** 60 bits, which no rate of guessing over HTTP can search. */
const LENGTH = 12
const REPEAT_AFTER_MS = 10_000

export class UnlockCode {
  #code = Array.from({ length: LENGTH }, () => ALPHABET[randomInt(ALPHABET.length)]).join('')
  #announcedAt = -Infinity

  announce() {
    if (performance.now() - this.#announcedAt < REPEAT_AFTER_MS) return
    this.#announcedAt = performance.now()
    console.error(`[dsh-shell-sidecar] unlock code for the web page: ${this.#code.replace(/(.{4})\B/g, '$1-')}`)
  }

  /** @param {unknown} typed */
  matches(typed) {
    const given = Buffer.from(typeof typed === 'string' ? typed.replace(/[\s-]/g, '').toUpperCase() : '')
    return given.length === LENGTH && timingSafeEqual(given, Buffer.from(this.#code))
  }
}
