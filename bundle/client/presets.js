// The Presets tab: what `shell_open` can launch.

import { call, useAction, useData } from './calls.js'
import { badge, button, Confirmed, hint, pending, problem, row } from './controls.js'
import { h, React, t } from './host.js'
import { PresetEditor } from './preset-editor.js'

/** @param {{ shown: boolean }} props */
export function Presets({ shown }) {
  const { data, error, reload } = useData('presets')
  const [editing, setEditing] = React.useState(/** @type {{ start: Json, revision?: string } | undefined} */ (undefined))
  const deleting = useAction()
  // A file may have been edited by hand meanwhile.
  React.useEffect(() => void (shown && data && reload()), [shown])
  if (!data) return pending(error)
  /** @type {Preset[]} */
  const presets = data.presets

  if (editing) {
    const onClose = () => {
      setEditing(undefined)
      deleting.clear()
      reload()
    }
    return h(PresetEditor, { ...editing, presets, onClose })
  }

  /** @param {Preset} preset */
  const actionsOn = ({ id, source, revision, definition, reasons }) => (source === 'builtin'
    ? [!reasons && button(t('presets.extend'), { onClick: () => setEditing({ start: { base: id } }) })]
    : [
        button(t('edit'), { onClick: () => setEditing({ start: { ...definition, id }, revision }) }),
        h(Confirmed, { label: t('delete'), question: t('presets.delete'), onConfirm: () => deleting.run(() => call('deletePreset', { id, revision }).finally(reload)) }),
      ])

  return h('div', { className: 'dss-stack' },
    row(hint(t('presets.intro')), button(t('presets.new'), { kind: 'primary', onClick: () => setEditing({ start: {} }) })),
    problem(deleting.error?.code === 'PRESET_CONFLICT' ? t('presets.notDeleted') : ((deleting.error ?? error)?.message ?? data.problem)),
    h('ul', { className: 'dss-list' }, ['custom', 'builtin'].flatMap((source) => presets.filter((preset) => preset.source === source)).map((preset) =>
      h('li', { key: preset.file ?? preset.id, className: 'dss-box', 'aria-label': preset.id }, ...describe(preset, actionsOn(preset))))))
}

/** @param {Preset} preset @param {View[]} actions */
function describe({ id, source, file, definition, command, reasons = [] }, actions) {
  const builtin = source === 'builtin'
  return [
    row(
      row(
        h('strong', null, id),
        badge(t(`presets.${source}`)),
        definition.transport === 'ssh' && badge('ssh'),
        reasons.length > 0 && (builtin ? badge(t('presets.absent')) : badge(t('presets.disabled'), 'bad'))),
      row(...actions)),
    command && h('code', { className: 'dss-line', title: command }, command),
    ...reasons.map(builtin ? hint : problem),
    file && hint(file),
  ]
}
