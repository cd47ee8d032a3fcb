// The module of every row that only declares things: tools, services, a prompt entry.

import { rowIdOf } from './caller.js'
import { mountRow } from './declared.js'

export const name = 'sidecar-tools'

/**
 * @param {HostContext} ctx
 * @param {Json} config
 */
export const apply = (ctx, config) => mountRow(ctx, rowIdOf(ctx), config)
