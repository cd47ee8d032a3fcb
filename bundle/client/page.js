// The page's frame: its card, its tabs, and the form that unlocks it.

import { announceCode, unlock, useAction, useUnlocked } from './calls.js'
import { button, form, hint, input, pending, problem, row } from './controls.js'
import { h, React, t } from './host.js'
import { Presets } from './presets.js'
import { Savings } from './savings.js'
import { Settings } from './settings.js'
import { Terminals } from './terminals.js'

/** A tab that holds a draft stays mounted behind the others. One that polls does not. */
const TABS = [
  { id: 'savings', View: Savings, readable: true },
  { id: 'settings', View: Settings, readable: true, holdsDraft: true },
  { id: 'presets', View: Presets, holdsDraft: true },
  { id: 'terminals', View: Terminals },
]

/** The page as one of the cards in the host's list of plugins. */
export function Card() {
  const [open, setOpen] = React.useState(/** @type {boolean | undefined} */ (undefined))
  return h('li', { className: 'dss-card', 'data-open': open },
    h('button', { type: 'button', className: 'dss-card-head', 'aria-expanded': open === true, onClick: () => setOpen(!open) },
      h('span', null, h('strong', null, t('title')), h('span', null, t('summary'))),
      h('svg', { width: 14, height: 14, viewBox: '0 0 14 14', 'aria-hidden': true }, h('path', { d: 'M2.5 5 7 9.5 11.5 5' }))),
    open !== undefined && h('div', { className: 'dss-card-body', hidden: !open }, h(Page, { firstTab: 'savings', hidden: !open })))
}

/** @param {{ firstTab: string, hidden?: boolean }} props */
export function Page({ firstTab, hidden }) {
  const [active, setActive] = React.useState(firstTab)
  const unlocked = useUnlocked()
  const asking = useAction()
  React.useEffect(() => asking.run(unlock), [])
  if (unlocked === undefined) return h('div', { className: 'dss-page' }, pending(asking.error))

  return h('div', { className: 'dss-page' },
    h('div', { className: 'dss-tabs', role: 'tablist' }, TABS.map(({ id }) =>
      h('button', { key: id, type: 'button', role: 'tab', 'aria-selected': id === active, onClick: () => setActive(id) }, t(`tab.${id}`)))),
    !unlocked && active !== 'savings' && h(Unlock),
    TABS.map(({ id, View, readable, holdsDraft }) => {
      const shown = id === active && !hidden
      return (readable || unlocked) && (shown || holdsDraft) &&
        h('div', { key: id, role: 'tabpanel', 'aria-label': t(`tab.${id}`), hidden: !shown }, h(View, { unlocked, shown }))
    }))
}

function Unlock() {
  const [typed, setTyped] = React.useState('')
  const trying = useAction()
  React.useEffect(() => void announceCode().catch(() => {}), [])
  return form({ className: 'dss-box dss-unlock' }, () => trying.run(() => unlock(typed)),
    h('h4', null, t('unlock.title')),
    hint(t('unlock.why')),
    row(
      input('input', { 'aria-label': t('unlock.code'), placeholder: 'XXXX-XXXX-XXXX', 'data-code': true, value: typed, onChange: setTyped }),
      button(t('unlock.submit'), { kind: 'primary', type: 'submit', disabled: !typed || trying.busy })),
    problem(trying.done ? t('unlock.wrong') : trying.error?.message))
}
