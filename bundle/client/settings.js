// The Settings tab. Edits are staged until they are saved, as in the host's own cards.

import { call, useAction, useData } from './calls.js'
import { badge, button, empty, form, hint, input, pending, problem, row } from './controls.js'
import { h, React, t } from './host.js'

/** What a control holds: a switch's state, or text. null stands for inheriting again. @typedef {boolean | string | null} Edit */

/** @param {Setting} field */
const idOf = (field) => `${field.row}/${field.key}`

/** @param {Setting} field */
const groupOf = ({ key }) => (key === 'rewrite' ? key : (/^(processors|preserve)\./.exec(key)?.[1] ?? 'squeeze'))

/** @param {Json} value @returns {Edit} */
const toEdit = (value) => (typeof value === 'boolean' ? value : [value].flat().join(', '))

/** Returns undefined for text that the field cannot take. @param {Setting} field @param {Edit} edit */
function toValue({ type, min = 0 }, edit) {
  if (typeof edit !== 'string') return edit
  if (type === 'array') return edit.split(/[\s,，]+/).filter(Boolean)
  return /^\d{1,9}$/.test(edit.trim()) && Number(edit) >= min ? Number(edit) : undefined
}

/** @param {{ unlocked: boolean }} props */
export function Settings({ unlocked }) {
  const { data, error, reload, replace } = useData('settings')
  const [edits, setEdits] = React.useState(/** @type {Record<string, Edit>} */ ({}))
  const saving = useAction()
  if (!data) return pending(error)
  /** @type {Setting[]} */
  const fields = data.fields
  if (fields.length === 0) return empty(t('settings.none'))

  const changes = fields.filter((field) => idOf(field) in edits).map((field) => ({ row: field.row, key: field.key, value: toValue(field, edits[idOf(field)]) }))
  const save = () => saving.run(async () => {
    replace(await call('saveSettings', { revision: data.revision, changes }))
    setEdits({})
  })
  /** @param {Record<string, Edit>} next */
  const stage = (next) => {
    saving.clear()
    setEdits(next)
  }
  const refresh = () => {
    saving.clear()
    reload()
  }
  const conflict = saving.error?.code === 'SETTINGS_CONFLICT'

  return form({ className: 'dss-stack' }, save,
    problem(data.problem),
    [...new Set(fields.map(groupOf))].map((group) => h('fieldset', { key: group, disabled: !unlocked || saving.busy },
      h('legend', null, t(`settings.${group}`)),
      fields.filter((field) => groupOf(field) === group).map((field) =>
        h(Field, { key: idOf(field), field, edit: edits[idOf(field)], onEdit: (/** @type {Edit} */ edit) => stage({ ...edits, [idOf(field)]: edit }) })))),
    h('footer', { className: 'dss-footer' },
      problem(conflict ? t('conflict') : saving.error?.message) || hint(h('span', { role: 'status' }, t(saving.done ? 'settings.saved' : 'settings.note'))),
      conflict && button(t('refresh'), { onClick: refresh }),
      button(t('discard'), { disabled: changes.length === 0, onClick: () => stage({}) }),
      button(t('save'), { kind: 'primary', type: 'submit', disabled: saving.busy || changes.length === 0 || changes.some(({ value }) => value === undefined) })))
}

/** @param {{ field: Setting, edit: Edit | undefined, onEdit: (edit: Edit) => void }} props */
function Field({ field, edit, onEdit }) {
  const id = React.useId()
  const own = edit === undefined && field.saved !== null ? toEdit(field.saved) : (edit ?? null)
  const shown = own ?? toEdit(field.inherited)
  const invalid = toValue(field, shown) === undefined
  return h('div', { className: 'dss-setting' },
    h('div', null,
      row(
        h('label', { htmlFor: id }, t(`field.${field.key}`)),
        own !== null && badge(t('settings.overridden')),
        own !== null && button(t('settings.reset'), { kind: 'link', onClick: () => onEdit(null) })),
      invalid ? problem(t('settings.invalid', { min: field.min ?? 0 })) : hint(t(`field.${field.key}.hint`))),
    field.type === 'boolean'
      ? h('input', { id, type: 'checkbox', role: 'switch', className: 'dss-switch', checked: shown === true, onChange: () => onEdit(shown !== true) })
      : input('input', { id, inputMode: field.type === 'array' ? 'text' : 'numeric', 'aria-invalid': invalid, value: shown, onChange: onEdit }))
}
