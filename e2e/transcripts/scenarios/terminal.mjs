// Each pty_ tool, an approval, a job, and each member of ctx.pty.

export const world = { needs: ['bash'], volatileKeys: ['pid'], volatile: ['\\(pid \\d+\\)'] }

export const options = { approve: 'allow', probe: true, patch: [{ id: 'sidecar-terminal', disabled: true }, { id: 'sidecar-savings', disabled: true }] }

export async function play(host) {
  const id = 'pty-1'
  await host.call('pty_open', { shellCommand: 'bash --norc', sandbox_permissions: 'danger-full-access', justification: 'to record an approval' })
  await host.call('pty_send', { id, data: 'for word in one two; do\n\techo $word\ndone; false' })
  await host.call('pty_send', { id, data: 'read -p "Go on? [y/n] " answer' })
  await host.call('pty_send', { id, data: 'y' })
  await host.call('pty_tail', { id, search: 'two' })
  await host.call('pty_list', {})
  await host.call('pty_send', { id, data: 'echo built; (exit 3)', run_in_background: true })
  await host.call('job_output', { job_id: 'pty-send-1', wait: true })
  await host.call('pty_signal', { id, signal: 'SIGKILL' })
  await host.call('pty_close', { id })
  await host.probe(async ({ ctx, agent }) => {
    const pty = ctx.get('pty')
    const { sessionId } = await pty.open(agent, { command: 'bash --norc', shell: true })
    await pty.send(agent, sessionId, { data: 'echo hello' })
    await pty.tail(agent, sessionId, 10)
    await pty.list(agent)
    await pty.active(agent)
    await pty.modeOf(agent, sessionId)
    await pty.send(agent, sessionId, { data: 'exec true' })
    await pty.signal(agent, sessionId, 'SIGINT')
    await pty.close(agent, sessionId)
    await pty.dispose()
  })
}
