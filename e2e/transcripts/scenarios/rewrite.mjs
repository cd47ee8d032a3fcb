// Plans for shell commands: rewritten, refused, and left alone.

export const world = { programs: { rtk: './internal/testkit/rtk/cmd' }, files: { 'workspace/a.log': 'one\n' } }

export async function play(host) {
  await host.bash('cat a.log; grep one a.log | wc -l; grep -c two a.log')
  await host.bash('false && npm run lint')
  await host.bash('RTK_DISABLED=1 cat a.log')
}
