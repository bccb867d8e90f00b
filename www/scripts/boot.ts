// Starts the page and provides `window.brokerlab`. It also says so if the engine dies, which the engine cannot.

import type { Api } from './brokerlab-web.js';
import { Lifeline, eventsJson } from './calls.js';
import { type Engine, LoadError, startEngine, startFirstPart } from './engine.js';
import * as site from './site.js';

// For the splash, which is up before the engine is.
document.documentElement.lang = site.wantedLanguage();

const root = document.getElementById('app') as HTMLElement;
let scenario = '';
let api: Api | undefined;
let database: string | undefined;
const life = new Lifeline();

function fail(cause: string, isFault = true): void {
  if (life.failure) return;
  life.cut(new Error(`brokerlab has stopped: ${cause}`));
  const panel = document.getElementById('fatal') as HTMLElement;
  const download = panel.querySelector('a[download]') as HTMLAnchorElement;
  (panel.querySelector('pre') as HTMLElement).textContent = cause;
  download.href = URL.createObjectURL(new Blob([scenario], { type: 'application/toml' }));
  download.hidden = scenario === '' || !isFault;
  panel.classList.toggle('unloaded', !isFault);
  // A saved run may be what brings the engine down, and then reloading alone would never help.
  const erase = panel.querySelector('button') as HTMLElement;
  erase.hidden = !database || !isFault;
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
  if (error instanceof LoadError) fail(error.message, false);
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

/** Resolves once the page runs, which on a first visit is before all of its code has come. */
async function start(): Promise<[Engine, Api]> {
  const cache = Number(new URLSearchParams(location.search).get('cache'));
  const wasm = await (site.workspace() || site.route() ? startEngine() : startFirstPart());
  api = await wasm.start(root, cache > 0 ? cache : undefined, {
    scenarioChanged: (text) => (scenario = text),
    storageAcquired: (name) => (database = name),
    panicked: fail,
    onRoute,
    load: (part) => wasm.load('rest').then(() => wasm.load(part)),
    ...site,
  });
  return [wasm, api];
}

async function finish([wasm, api]: [Engine, Api]): Promise<void> {
  await wasm.load('rest');
  // If stored records turn out to be damaged the page is ready all the same, and says so.
  await api.settled().catch(() => undefined);
}

const started = start();
let ready = life.hold(started.then(finish));
ready.catch((error: unknown) => fail(String(error), !(error instanceof LoadError)));

function nowOrWhenReady(act: () => void): void {
  if (api) act();
  else void started.then(act);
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
