// The form for one preset. The sidecar judges the draft as it is typed.

import { call, useAction } from './calls.js'
import { button, form, hint, input, problem } from './controls.js'
import { h, React, t } from './host.js'
import { fieldsOf, toDefinition, toTexts, TRANSPORTS } from './preset-fields.js'

const TYPING_PAUSE_MS = 200

/** @param {Record<string, string>} texts */
function usePreview(texts) {
  const [preview, setPreview] = React.useState(/** @type {{ command?: string, reasons?: string[], of?: object }} */ ({}))
  React.useEffect(() => {
    let current = true
    const judge = async () => (texts.id ? call('previewPreset', { draft: toDefinition(texts) }) : {})
    const timer = setTimeout(async () => {
      const verdict = await judge().catch((error) => ({ reasons: [error.message] }))
      if (current) setPreview({ ...verdict, of: texts })
    }, TYPING_PAUSE_MS)
    return () => {
      current = false
      clearTimeout(timer)
    }
  }, [texts])
  return { ...preview, valid: preview.of === texts && Boolean(preview.command) }
}

/**
 * @param {object} props
 * @param {Json} props.start the definition to start from
 * @param {string} [props.revision] of the file being edited; a new preset has none
 * @param {Preset[]} props.presets
 * @param {() => void} props.onClose
 */
export function PresetEditor({ start, revision: firstRevision, presets, onClose }) {
  const [texts, setTexts] = React.useState(() => toTexts(start))
  const [revision, setRevision] = React.useState(firstRevision)
  const [theirs, setTheirs] = React.useState(/** @type {Preset | undefined} */ (undefined))
  const preview = usePreview(texts)
  const saving = useAction()
  const formId = React.useId()
  const isNew = firstRevision === undefined
  const conflict = saving.error?.code === 'PRESET_CONFLICT'
  const taken = isNew && (conflict || presets.some(({ id, source }) => source === 'custom' && id === texts.id.trim()))

  const save = () => saving.run(() => call('savePreset', { draft: toDefinition(texts), revision }).then(onClose))
  // The draft stays, and the other version is shown beside it before a save can replace that.
  const refresh = () => saving.run(async () => {
    const now = (await call('presets')).presets.find((/** @type {Preset} */ { id, source }) => source === 'custom' && id === texts.id)
    setTheirs(now)
    setRevision(now?.revision)
  })
  const bases = presets.filter(({ id, definition }) => id !== texts.id && definition.transport === texts.transport).map(({ id }) => id)
  /** @type {Record<string, string[]>} */
  const choices = { transport: TRANSPORTS, base: [...new Set(['', ...bases, texts.base])] }

  /** @param {string} name @param {boolean | undefined} multiline */
  function control(name, multiline) {
    const onChange = (/** @type {string} */ typed) => {
      saving.clear()
      setTexts({ ...texts, [name]: typed })
    }
    const props = { id: `${formId}${name}`, value: texts[name], onChange }
    if (name in choices) return input('select', props, choices[name].map((value) => h('option', { key: value, value }, value || t('preset.base.none'))))
    if (multiline) return input('textarea', { ...props, 'data-code': true, wrap: 'off', rows: Math.min(8, texts[name].split('\n').length) })
    return input('input', { ...props, 'data-code': true, disabled: name === 'id' && !isNew })
  }

  return form({ className: 'dss-stack' }, save,
    h('h4', null, isNew ? t('presets.new') : t('presets.editing', { id: texts.id })),
    h('div', { className: 'dss-fields' }, Object.entries(fieldsOf(texts.transport)).map(([name, { multiline }]) =>
      h('div', { key: name, 'data-field': name }, h('label', { htmlFor: `${formId}${name}` }, t(`preset.${name}`)), control(name, multiline), hint(t(`preset.${name}.hint`))))),
    theirs && h('section', null, h('h4', null, t('presets.theirs')), h('pre', { className: 'dss-code' }, JSON.stringify(theirs.definition, null, 2))),
    h('footer', { className: 'dss-footer' },
      h('section', { 'aria-label': t('presets.preview') },
        h('h4', null, t('presets.preview')),
        preview.reasons?.map((reason) => h('div', { key: reason }, problem(reason))) ?? h('pre', { className: 'dss-code' }, preview.command ?? '…')),
      problem(taken ? t('presets.taken') : conflict ? t('conflict') : saving.error?.message) || hint(t('presets.lists')),
      conflict && !isNew && button(t('refresh'), { onClick: refresh }),
      button(t('cancel'), { onClick: onClose }),
      button(t('save'), { kind: 'primary', type: 'submit', disabled: saving.busy || taken || !preview.valid })))
}
