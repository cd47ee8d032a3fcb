// The small parts that every tab is made of.

import { h, React, t } from './host.js'

/**
 * @param {string} label
 * @param {{ kind?: 'primary' | 'danger' | 'link', type?: string, disabled?: boolean, onClick?: () => void }} props
 */
export const button = (label, { kind, ...props }) => h('button', { type: 'button', className: 'dss-button', 'data-kind': kind, ...props }, label)

/** @param {string} label @param {'good' | 'warn' | 'bad'} [tone] */
export const badge = (label, tone) => h('span', { className: 'dss-badge', 'data-tone': tone }, label)

/** @param {View} text */
export const hint = (text) => h('p', { className: 'dss-hint' }, text)

/** @param {string | undefined} message */
export const problem = (message) => message && h('p', { className: 'dss-problem', role: 'alert' }, message)

/** @param {string} text */
export const empty = (text) => h('p', { className: 'dss-empty' }, text)

/** @param {...View} children */
export const row = (...children) => h('div', { className: 'dss-row' }, ...children)

/** What stands in for data that has not arrived. @param {Failure | undefined} error */
export const pending = (error) => problem(error?.message) || empty(t('loading'))

/** @param {object} props @param {() => void} submit @param {...View} children */
export function form(props, submit, ...children) {
  const onSubmit = (/** @type {Event} */ event) => {
    event.preventDefault()
    submit()
  }
  return h('form', { noValidate: true, onSubmit, ...props }, ...children)
}

/** @param {string} tag @param {{ onChange: (text: string) => void } & Record<string, unknown>} props @param {...View} children */
export const input = (tag, { onChange, ...props }, ...children) =>
  h(tag, { className: 'dss-input', spellCheck: false, autoComplete: 'off', onChange: (/** @type {Json} */ event) => onChange(event.target.value), ...props }, ...children)

/** A button that asks once more before it acts. @param {{ label: string, question: string, onConfirm: () => void }} props */
export function Confirmed({ label, question, onConfirm }) {
  const [asking, setAsking] = React.useState(false)
  if (!asking) return button(label, { onClick: () => setAsking(true) })
  const confirm = () => {
    setAsking(false)
    onConfirm()
  }
  return row(button(t('cancel'), { onClick: () => setAsking(false) }), button(question, { kind: 'danger', onClick: confirm }))
}
