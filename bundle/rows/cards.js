// The host asks for cards synchronously, also when it replays a session, so
// they come from templates in the manifest and from what the result stored.

/**
 * Fills `{name}` with arguments, and drops the members that come out empty.
 * @param {Json} template
 * @param {Json} args
 * @returns {Json}
 */
export function fillCard(template, args) {
  if (typeof template === 'string') return template.replace(/\{(\w+)\}/g, (_, name) => String(args?.[name] ?? '')).trim()
  if (Array.isArray(template)) return template.map((item) => fillCard(item, args))
  if (template === null || typeof template !== 'object') return template
  const members = Object.entries(template).map(([key, value]) => [key, fillCard(value, args)])
  return Object.fromEntries(members.filter(([key, value]) => value !== '' || REQUIRED.has(key)))
}

const REQUIRED = new Set(['title', 'path', 'oldText', 'newText'])

/**
 * @param {{ isError: boolean, content: Json[], meta?: Json }} result
 * @param {Json} [pendingCard]
 */
export function resultCard({ isError, content, meta }, pendingCard) {
  if (isError) return undefined
  const card = meta?.card
  // The host drops the pending card of a finished call, but a new file's diff is only there.
  if (!card) return pendingCard?.card === 'diff' ? pendingCard : undefined
  // File and search cards take their members from the meta, so that the session log holds them once.
  if (card.card !== 'terminal') return Object.keys(card).length > 1 ? card : { ...meta, ...card }
  if (card.output !== undefined) return card
  const text = content.map((block) => block.text ?? '').join('')
  // The card shows the exit status by itself.
  return { ...card, output: text.replace(/(^|\n)\[(exit code|killed by signal): [^\]\n]+\]$/, '') }
}
