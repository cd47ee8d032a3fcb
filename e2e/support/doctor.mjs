/** As docs/troubleshooting.md says to run it. */
export const doctor = (installed) => installed.dsh('plugin', '--profile', installed.profile, 'exec', 'dsh-shell-sidecar', 'doctor').then(
  (stdout) => ({ stdout, failed: false }),
  ({ stdout }) => ({ stdout, failed: true }),
)
