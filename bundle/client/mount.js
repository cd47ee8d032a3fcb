// Puts the page into whichever of its slots this host declares.

import { borrow, h, NAMESPACE, t } from './host.js'
import { Card, Page } from './page.js'
import { en } from './text-en.js'
import { zh } from './text-zh.js'

const PACKAGE = 'dsh-shell-sidecar'
/** From 0.1.7 each row can have a page, which opens on that row's tab. */
const TAB_OF_ROW = { 'sidecar-savings': 'savings', 'sidecar-squeeze': 'settings', 'sidecar-terminal': 'presets', 'sidecar-pty': 'terminals' }

/**
 * @param {HostContext} ctx
 * @param {(name: string) => any} hostModule
 */
export function mount(ctx, hostModule) {
  const react = hostModule('react')
  ctx.inject(['slots', 'locale', 'connection'], (/** @type {HostContext} */ scope) => guarded(() => {
    if (typeof scope.connection.rpc?.call !== 'function') throw new Error('the host has no channel for plugins')
    borrow(scope, react)
    scope.effect(() => scope.locale.register(NAMESPACE, { en, zh }))
    scope.effect(addStyles)
    /** @type {(name: string, key: string, component: (props: Json) => View) => void} */
    const fill = (name, key, component) => scope.slots.inject(name, () => guarded(() => scope.slots.register({ name, key, locale: NAMESPACE }, component)) ?? (() => {}))
    /** @param {string} firstTab */
    const pageOn = (firstTab) => (/** @type {{ view?: string }} */ { view }) => (view === 'summary' ? t('summary') : h(Page, { firstTab }))

    fill('settings.plugin.item', NAMESPACE, Card)
    fill('plugins.bundle.config', PACKAGE, pageOn('savings'))
    for (const [row, tab] of Object.entries(TAB_OF_ROW)) fill('plugins.row.config', `${PACKAGE}#${row}`, pageOn(tab))
  }))
}

/** @template T @param {() => T} step */
function guarded(step) {
  try {
    return step()
  } catch (error) {
    console.warn('[dsh-shell-sidecar] the page is absent:', error)
  }
}

function addStyles() {
  const link = Object.assign(document.createElement('link'), { rel: 'stylesheet', href: new URL('page.css', import.meta.url).href })
  document.head.append(link)
  return () => link.remove()
}
