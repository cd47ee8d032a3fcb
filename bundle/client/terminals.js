// The Terminals tab: every agent's open terminals, and the place to answer a password prompt.

import { call, useAction, useData } from './calls.js'
import { badge, button, Confirmed, empty, form, hint, input, pending, problem, row } from './controls.js'
import { h, React, t } from './host.js'

const REFRESH_MS = 1000
/** Far below the size at which a message travels to the sidecar as a file. */
const MAX_SECRET_CHARS = 16_000

export function Terminals() {
  const { data, error, reload } = useData('terminals', REFRESH_MS)
  if (!data) return pending(error)
  /** @type {Terminal[]} */
  const terminals = data
  return h('div', { className: 'dss-stack' },
    problem(error?.message),
    terminals.length === 0
      ? empty(t('terminals.none'))
      : h('ul', { className: 'dss-list' }, terminals.map((terminal) => h(Item, { key: terminal.id, terminal, reload }))))
}

/** @param {{ terminal: Terminal, reload: () => void }} props */
function Item({ terminal: { id, owner, command, state, screen }, reload }) {
  const acting = useAction()
  /** @param {string} endpoint @param {object} [args] */
  const act = (endpoint, args) => acting.run(() => call(endpoint, { id, ...args }).finally(reload))
  return h('li', { className: 'dss-box', 'aria-label': id },
    row(
      row(h('strong', { title: owner }, id), badge(t(`state.${state}`), state === 'secret' ? 'warn' : state === 'running' ? 'good' : undefined)),
      h(Confirmed, { label: t('terminals.close'), question: t('terminals.confirmClose'), onConfirm: () => act('closeTerminal') })),
    h('code', { className: 'dss-line', title: command }, command),
    h('div', { className: 'dss-screen', tabIndex: 0 }, h('pre', null, screen || ' ')),
    state === 'secret' && h(SecretForm, { busy: acting.busy, onSend: (/** @type {string} */ secret) => act('typeSecret', { secret }) }),
    problem(acting.error?.message))
}

/** @param {{ busy?: boolean, onSend: (secret: string) => void }} props */
function SecretForm({ busy, onSend }) {
  const field = React.useRef(/** @type {HTMLInputElement | null} */ (null))
  // The control is not bound to state, because React would copy the secret into the element's attributes.
  const send = () => {
    if (!field.current) return
    onSend(field.current.value)
    field.current.value = ''
  }
  return form({ className: 'dss-secret' }, send,
    row(
      input('input', { ref: field, type: 'password', maxLength: MAX_SECRET_CHARS, 'aria-label': t('terminals.secret'), placeholder: t('terminals.secret'), onChange: () => {} }),
      button(t('terminals.send'), { kind: 'primary', type: 'submit', disabled: busy })),
    hint(t('terminals.secret.hint')))
}
