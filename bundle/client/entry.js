// The script that the host loads. It needs no service and imports the page later,
// so that nothing which goes wrong with the page can keep the web UI from starting.

window.__ModuleLoader__.load({
  id: 'dsh-shell-sidecar',
  factory: (require) => ({
    /** @param {HostContext} ctx */
    apply(ctx) {
      const page = '/shell-sidecar-page/mount.js'
      import(page)
        .then(({ mount }) => mount(ctx, require))
        .catch((error) => console.warn('[dsh-shell-sidecar] the page is absent:', error))
    },
  }),
})
