// Starts the page and provides `window.brokerlab`. It also says so if the engine dies, which the engine cannot.

import type { Api } from './brokerlab-web.js';
import { Lifeline, eventsJson } from './calls.js';
import { startEngine } from './engine.js';
import * as site from './site.js';

// For the splash, which is up before the engine is.
document.documentElement.lang = site.wantedLanguage();

const root = document.getElementById('app') as HTMLElement;
let scenario = '';
let api: Api | undefined;
let database: string | undefined;
const life = new Lifeline();

function fail(cause: string): void {
  if (life.failure) return;
  life.cut(new Error(`brokerlab has stopped: ${cause}`));
  const panel = document.getElementById('fatal') as HTMLElement;
  const download = panel.querySelector('a[download]') as HTMLAnchorElement;
  (panel.querySelector('pre') as HTMLElement).textContent = cause;
  download.href = URL.createObjectURL(new Blob([scenario], { type: 'application/toml' }));
  download.hidden = scenario === '';
  // A saved run may be what brings the engine down, and then reloading alone would never help.
  const erase = panel.querySelector('button') as HTMLElement;
  erase.hidden = !database;
  erase.onclick = () => {
    if (!database || !confirm(`${erase.innerText}?`)) return;
    indexedDB.deleteDatabase(database);
    location.reload();
  };
  root.hidden = true;
  panel.hidden = false;
}

// Running out of memory is a trap without a panic message.
function failOnTrap(error: unknown): void {
  if (error instanceof WebAssembly.RuntimeError) fail(error.message);
}
addEventListener('error', (event) => failOnTrap(event.error));
addEventListener('unhandledrejection', (event) => failOnTrap(event.reason));

// The components never assume that the keyboard is theirs, so the page presses their buttons for them.
addEventListener('keydown', (event) => {
  const typing = event.target instanceof Element && event.target.closest('input:not([type=range]), textarea, dialog');
  if (typing || event.altKey || !(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== 'z') return;
  event.preventDefault();
  root.querySelector<HTMLElement>(`[aria-keyshortcuts="Control+${event.shiftKey ? 'Shift+' : ''}Z"]`)?.click();
});

function engine(): Api {
  if (life.failure) throw life.failure;
  if (!api) throw new Error('brokerlab is still starting: await brokerlab.ready');
  return api;
}

function onRoute(listener: () => Promise<unknown>): void {
  addEventListener('hashchange', () => {
    ready = life.hold(Promise.allSettled([listener()]).then(() => undefined));
  });
}

async function open(): Promise<void> {
  const cache = Number(new URLSearchParams(location.search).get('cache'));
  const wasm = await startEngine();
  api = await wasm.start(root, cache > 0 ? cache : undefined, {
    scenarioChanged: (text) => (scenario = text),
    storageAcquired: (name) => (database = name),
    panicked: fail,
    onRoute,
    load: (part) => wasm.load(part),
    ...site,
  });
  // If stored records turn out to be damaged the page is ready all the same, and says so.
  await api.settled().catch(() => undefined);
}

let ready = life.hold(open());
ready.catch((error: unknown) => fail(String(error)));

function nowOrWhenReady(act: () => void): void {
  if (api) act();
  else void ready.then(act);
}

function text(toml: unknown): string {
  if (typeof toml !== 'string') throw new TypeError('load takes a scenario as a string of TOML');
  return toml;
}

Object.assign(window, {
  brokerlab: {
    get ready(): Promise<void> {
      return ready;
    },
    play: (): void => nowOrWhenReady(() => engine().play()),
    pause: (): void => nowOrWhenReady(() => engine().pause()),
    seek: (timeMs: unknown): Promise<void> => life.hold(ready.then(() => engine().seek(timeMs))),
    dispatch: (event: unknown): void => engine().dispatch(eventsJson([event])),
    report: (): unknown => engine().report(),
    load: (toml: unknown): Promise<void> => life.hold(ready.then(() => engine().load(text(toml)))),
    saved: (): Promise<void> => life.hold(ready.then(() => engine().saved())),
    scenario: (): string => engine().scenario(),
    storage: (): unknown => engine().storage(),
  },
});
