# The stock executors give way to subclasses of themselves. Their config still applies.
- { id: pwsh-sandbox, disabled: true }
- { id: bash-sandbox, disabled: true }

# The plugins that this bundle replaces. The name spares another plugin's row of the same id.
- { id: rtk-pwsh-shell, name: dsh-pwsh-rtk-rewrite, disabled: true }
- { id: rtk-pwsh-shell, name: '@local/dsh-rtk-rewrite', disabled: true }
- { id: dsh-tool-squeeze, name: dsh-tool-squeeze, disabled: true }
- { id: pty, name: dsh-shell-host/pty, disabled: true }
- { id: ssh, name: dsh-shell-host/ssh, disabled: true }
- { id: terminal, name: dsh-shell-host/terminal, disabled: true }
- { id: remote, name: dsh-shell-host/remote, disabled: true }
- { id: remote-fs, name: dsh-shell-host/remote-fs, disabled: true }
- { id: wsl, name: dsh-shell-host/wsl, disabled: true }

# An adapter finds its row in bundle/manifest.json by id. No row needs a config key.
- insert:
    - id: shell-sidecar
      name: dsh-shell-sidecar
    - id: sidecar-pwsh
      name: dsh-shell-sidecar/executor
      disabled: !!js process.platform !== 'win32'
    - id: sidecar-bash
      name: dsh-shell-sidecar/executor
      disabled: !!js process.platform === 'win32'
    - id: sidecar-squeeze
      name: dsh-shell-sidecar/post-execute
    - id: sidecar-savings
      name: dsh-shell-sidecar/savings
    - id: sidecar-page
      name: dsh-shell-sidecar/page
    - id: sidecar-pty
      name: dsh-shell-sidecar/tools
    - id: sidecar-ssh
      name: dsh-shell-sidecar/tools
    - id: sidecar-terminal
      name: dsh-shell-sidecar/tools
    - id: sidecar-remote
      name: dsh-shell-sidecar/tools
    - id: sidecar-remote-fs
      name: dsh-shell-sidecar/tools
    - id: sidecar-wsl
      name: dsh-shell-sidecar/tools
      disabled: true
