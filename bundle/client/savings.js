// The Savings tab.

import { useData } from './calls.js'
import { byDay, byProgram, legend, share, short } from './charts.js'
import { empty, hint, pending, problem, row } from './controls.js'
import { h, t } from './host.js'

const REFRESH_MS = 5000
const DAYS = 30
const PROGRAMS = 8
const REWRITES = 5

/** @param {{ unlocked: boolean }} props */
export function Savings({ unlocked }) {
  const { data, error } = useData('savings', REFRESH_MS)
  if (!data) return pending(error)
  /** @type {{ allTime: Figures, days: Figures[], programs: Figures[] }} */
  const { allTime, days, programs } = data
  if (allTime.results === 0) return empty(t('savings.none'))
  return h('div', { className: 'dss-stack' },
    problem(error?.message),
    h('dl', { className: 'dss-tiles' },
      tile('saved', allTime.saved, { share: share(allTime), before: short(allTime.before) }),
      tile('squeezed', allTime.squeezed, { results: short(allTime.results) }),
      tile('rewritten', allTime.rewritten),
      tile('revisits', allTime.revisits, { tokens: short(allTime.revisitTokens) })),
    h('section', null, row(h('h4', null, t('savings.days', { count: DAYS })), legend()), byDay(days, DAYS)),
    byProgram(programs.slice(0, PROGRAMS)),
    unlocked && h(Rewrites),
    hint(t('savings.note')))
}

/** @param {string} key @param {number} value @param {object} [detail] */
const tile = (key, value, detail) =>
  h('div', null, h('dt', null, t(`savings.${key}`)), h('dd', { className: 'dss-figure' }, short(value)), h('dd', null, t(`savings.${key}.detail`, detail)))

function Rewrites() {
  /** @type {{ command: string, ranAs: string }[]} */
  const rewrites = useData('rewrites', REFRESH_MS).data ?? []
  return rewrites.length > 0 && h('section', null,
    h('h4', null, t('savings.rewrites')),
    rewrites.slice(0, REWRITES).map(({ command, ranAs }, key) => h('code', { key, className: 'dss-line', title: `${command}\n${ranAs}` }, `${command} → ${ranAs}`)))
}
