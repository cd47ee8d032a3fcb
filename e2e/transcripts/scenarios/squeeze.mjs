// Results that are compressed from their text, from the host's stream file, and not at all.

export const world = {
  env: { RTK_DISABLED: '1' },
  files: { 'workspace/build.sh': 'seq -f "compiling unit %g" 150; echo "a.c:3: error: undeclared name"; seq -f "compiling unit %g" 151 300; exit 2\n' },
}

export const options = {
  patch: [
    { id: 'sidecar-squeeze', config: { minTokens: 500 } },
    { id: 'bash-sandbox', config: { maxOutputBytes: 3000 } },
  ],
}

export async function play(host) {
  await host.bash('sh build.sh')
  await host.bash('seq -f "compiling unit %g" 150')
  await host.bash('seq -f "compiling unit %g" 150 | head -140')
}
