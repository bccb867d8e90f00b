// The part of wasm-bindgen's output that the scripts use, declared here so that type checking needs no build.

/** A new copy of the glue, which can be started once. `scripts/bundle.js` wraps it so. */
export default function glue(
  placeholders: Record<Part, WebAssembly.ModuleImports>,
): Exports & ((options: { module_or_path: WebAssembly.Module }) => Promise<WebAssembly.Exports>);

/** What is cut out of the wasm. */
export type Part = 'rest' | 'tools';
/** The export through which each part's functions are called. */
export const tables: Record<Part, string>;

export interface Exports {
  /** Opens the workspace, or the link in the address, and mounts the page in `root`. */
  start(root: Element, cacheMegabytes: number | undefined, host: SiteHost): Promise<Api>;
  /** Mounts an element's content in `root`. It rejects with a sentence for the page's author. */
  embed(root: Element, attributesJson: string, host: GuestHost): Promise<Guest>;
  Run: new (toml: string) => Run;
}

export interface Host {
  readonly guest: boolean;
  /** The address of the site's folder, if there is one. */
  readonly site: string | undefined;
  scenarioChanged(text: string): void;
  panicked(message: string): void;
  /** `path` is one of the site's files, or a whole address. It rejects with an `Error` that names it. */
  fetchText(path: string): Promise<string>;
  recall(key: string): string | undefined;
  remember(key: string, value: string): void;
  /** `en` or `zh-CN`. */
  wantedLanguage(): string;
  languageShown(language: string, title: string): void;
  requestFrame(callback: (at: number) => void): void;
  /** A run that nobody can see stands still. */
  isSeen(): boolean;
  /** Scrolls no further than it must. */
  reveal(element: Element): void;
  pack(text: string): Promise<string>;
  /** It rejects with a `RangeError` past `mostBytes`. */
  unpack(packed: string, mostBytes: number): Promise<string>;
}

export interface SiteHost extends Host {
  /** What follows `#` in the address. */
  route(): string;
  /** With `replace`, it takes the place of the last one in the browser's history. */
  routeShown(route: string, replace: boolean): void;
  /** The listener is called when the visitor changes the address, and resolves once the page shows that. */
  onRoute(listener: () => Promise<unknown>): void;
  /** The visitor has used the switch. */
  languageChosen(language: string): void;
  /** The database of the one that was used last. */
  workspace(): string | undefined;
  workspaceChosen(database: string): void;
  /** This tab now holds the lock on that workspace, or on none. */
  storageAcquired(database: string | undefined): void;
  copy(text: string): Promise<void>;
  load(part: Part): Promise<void>;
}

export interface GuestHost extends Host {
  happened(eventsJson: string): void;
  openSite(route: string): void;
}

export interface Api {
  settled(): Promise<void>;
  play(): void;
  pause(): void;
  seek(timeMs: unknown): Promise<void>;
  dispatch(eventsJson: string): void;
  report(): unknown;
  load(toml: string): Promise<void>;
  saved(): Promise<void>;
  scenario(): string;
  storage(): unknown;
}

export interface Guest {
  api(): Api;
  arrived(): Promise<void> | undefined;
  dispatch(eventsJson: string): void;
  refresh(): void;
  remember(): void;
  destroy(): void;
}

export interface Run {
  advance(timeMs: unknown): boolean;
  listen(): void;
  events(): { type: string }[];
  dispatch(eventsJson: string): void;
  now(): number;
  report(): unknown;
  scenario(): string;
  records(partition: string, from: number, limit: number): unknown;
}
