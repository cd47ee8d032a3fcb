interface Window {
  __ModuleLoader__: { load(module: { id: string, factory: (require: (name: string) => any) => unknown }): void }
}

/** What React renders. */
type View = unknown

/** The part of the host's React that the page uses. */
interface HostReact {
  createElement(type: unknown, props?: object | null, ...children: View[]): View
  useState<T>(initial: T | (() => T)): [T, (next: T | ((previous: T) => T)) => void]
  useEffect(effect: () => void | (() => void), dependencies: unknown[]): void
  useId(): string
  useRef<T>(initial: T): { current: T }
  useSyncExternalStore<T>(subscribe: (listener: () => void) => () => void, read: () => T): T
}

/** A failed call. `code` is the sidecar's, or LOCKED. */
type Failure = Error & { code?: string }

/** Go's savings.Figures. */
interface Figures {
  name: string
  results: number
  squeezed: number
  rewritten: number
  before: number
  after: number
  saved: number
  revisits: number
  revisitTokens: number
}

/** Go's settings.Field. */
interface Setting {
  row: string
  key: string
  type: string
  min?: number
  inherited: Json
  saved: Json
}

/** Go's preset.Preset. */
interface Preset {
  id: string
  source: 'builtin' | 'custom'
  file?: string
  revision?: string
  definition: Json
  command?: string
  reasons?: string[]
}

/** Go's page.Terminal. */
interface Terminal {
  id: string
  owner: string
  command: string
  state: string
  screen: string
}
