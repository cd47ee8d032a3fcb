// Start-up, with one row misconfigured.

export const world = { portable: true, env: { RTK_DISABLED: '1' } }

export const options = { patch: [{ id: 'sidecar-bash', config: { rewrite: 'yes' } }] }

export async function play(host) {
  await host.bash('echo hello')
}
