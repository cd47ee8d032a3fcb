// The host's web UI in Chromium.

import { chromium } from 'playwright-core'
import { printedCode } from './page.mjs'
import { findProgram } from './system.mjs'

const OFFLINE = ['--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking', '--disable-component-update', '--disable-sync']

/** @param {import('./system.mjs').Scope} scope */
export async function startBrowser(scope) {
  const browser = await chromium.launch({ executablePath: findProgram('chromium'), args: OFFLINE })
  scope.after(() => browser.close())
  return browser
}

/** Opens the web UI. `page.errors` collects what its scripts throw. */
export async function openWebUi(browser, host, { prepare, ...options } = {}) {
  const page = await browser.newPage({ locale: 'en-US', viewport: { width: 1200, height: 900 }, ...options })
  page.errors = []
  page.on('pageerror', (error) => page.errors.push(error.message))
  await prepare?.(page)
  await page.goto(host.origin)
  return page
}

/** The host greets a new home once, with a dialog that covers the page. */
export const dismissWelcome = (page) => page.getByRole('dialog').getByRole('button', { name: 'Continue' }).click()

/** Goes to Settings, Plugins, in English or Chinese. */
export async function openPlugins(page) {
  await page.getByRole('button', { name: /^(Settings|设置)$/ }).click()
  await page.getByRole('dialog').getByRole('button', { name: /^(Plugins|插件)$/ }).click()
}

/** Opens the bundle's card, and returns it. */
export async function openCard(page) {
  await openPlugins(page)
  const card = page.locator('.dss-card')
  await card.getByRole('button', { expanded: false }).click()
  return card
}

/** Answers the unlock form of the tab that is open. */
export async function unlockCard(card, host) {
  await card.locator('.dss-unlock input').fill(await printedCode(host))
  await card.locator('.dss-unlock button').click()
  await card.locator('.dss-unlock').waitFor({ state: 'detached' })
}
