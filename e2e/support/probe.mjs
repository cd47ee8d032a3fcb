// A plugin whose one tool runs a test's function inside the host. See `host.probe`.

import { writeFileSync } from 'node:fs'

export const inject = ['tools']

export function apply(ctx) {
  let calls = 0
  ctx.tools.register({
    name: 'probe',
    description: 'Run code in the host.',
    parameters: { type: 'object', properties: {} },
    output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
    async execute({ source, input, file }, { agent, signal }) {
      /** Runs a tool as the agent loop does, and adds `text` to the host's result. */
      async function call(name, args, options) {
        const result = await ctx.tools.execute({ name, arguments: args, callId: `probe_${++calls}`, agent, signal, ...options })
        return { ...result, text: result.content.map((block) => block.text).join('') }
      }
      const output = await (0, eval)(`(${source})`)({ ctx, agent, call }, input)
      // A file, because a large result would be compressed.
      writeFileSync(file, JSON.stringify({ output }))
      return 'done'
    },
  })
}
