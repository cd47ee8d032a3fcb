// Tools built on ctx.pty, ctx.remote and ctx.remoteFs alone.

export const inject = ['tools', 'sandboxPolicy', 'pty', 'remote', 'remoteFs']

export function apply(ctx) {
  const tool = (name, run) => ctx.tools.register({
    name,
    description: name,
    parameters: { type: 'object', properties: {} },
    output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
    execute: async (args, exec) => JSON.stringify(await run(args, exec).catch(({ code }) => ({ code }))),
  })

  tool('calculate', async ({ sum }, { agent, signal }) => {
    const { sessionId } = await ctx.pty.open(agent, { command: 'bash --norc', shell: true }, signal)
    const { delta } = await ctx.pty.send(agent, sessionId, { data: `echo $((${sum}))`, signal })
    const stranger = await ctx.pty.send({ id: 'stranger' }, sessionId, { data: 'exit' }).catch(({ code }) => code)
    const listed = (await ctx.pty.list(agent)).map(({ id }) => id)
    return { answer: delta.trim(), stranger, listed, closed: await ctx.pty.close(agent, sessionId) }
  })

  tool('release', async ({ host, root, anchor, file }, { agent, signal }) => {
    const { workspaceId } = await ctx.remote.open({ host, root, anchor })
    const target = await ctx.remoteFs.resolve(file, { workspaceId, signal })
    const { version } = await ctx.remoteFs.stat(target, signal)
    const next = `${Number(await ctx.remoteFs.readText(target, signal)) + 1}\n`
    const policy = ctx.sandboxPolicy.resolve({ session: agent.session })
    const write = () => ctx.remoteFs.writeText(target, next, { kind: 'replaceIfVersion', version }, signal, policy)
    await write()
    const { exitCode, stdout } = await ctx.remote.exec(workspaceId, `cat '${await ctx.remoteFs.processPath(target)}'; exit 4`)
    return { exitCode, stdout: stdout.toString(), again: await write().catch(({ code }) => code) }
  })

  tool('fetch', async ({ file }, { signal }) => {
    const target = await ctx.remoteFs.resolve(file)
    const pieces = await Array.fromAsync(await ctx.remoteFs.streamText(target, signal))
    const bytes = await ctx.remoteFs.readBytes(target, signal, 2 ** 23)
    return { pieces: pieces.length, same: bytes.equals(Buffer.from(pieces.join(''))), size: bytes.length }
  })
}
