// The wasm module: compiled once, and started afresh for each user, so that each has its own memory and its own fate.
//
// `scripts/split.js` has cut it into parts. Until a part is loaded, a placeholder stands for each of its functions.

import glue, { type Exports, type Part, tables } from './brokerlab-web.js';

type Reader = (address: URL) => Promise<BufferSource>;
type Call = (...values: unknown[]) => unknown;

export interface Engine extends Exports {
  load(part: Part): Promise<void>;
}

/** The network's fault, or the server's, and not the engine's. */
export class LoadError extends Error {
  constructor(address: URL, cause: Error) {
    super(`${address.href} could not be loaded: ${cause.message}`, { cause });
  }
}

// Spelt out, so that bundlers find the files.
const ADDRESSES = {
  first: () => new URL('./brokerlab-web_bg.wasm', import.meta.url),
  rest: () => new URL('./brokerlab-web-rest.wasm', import.meta.url),
  tools: () => new URL('./brokerlab-web-tools.wasm', import.meta.url),
};
const compiled = new Map<Part | 'first', Promise<WebAssembly.Module>>();

// Not streamed, since that needs a server that knows the type of a .wasm file.
async function download(address: URL): Promise<BufferSource> {
  const response = await fetch(address);
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return response.arrayBuffer();
}

/** For a call that cannot wait. A page's synchronous request can return only text, here a character for each byte. */
function downloadNow(address: URL): BufferSource {
  const request = new XMLHttpRequest();
  request.open('GET', address, false);
  request.overrideMimeType('text/plain; charset=x-user-defined');
  try {
    request.send();
    if (request.status !== 200) throw new Error(`HTTP ${request.status}`);
  } catch (cause) {
    throw new LoadError(address, cause as Error);
  }
  return Uint8Array.from(request.responseText, (sign) => sign.charCodeAt(0));
}

function compile(part: Part | 'first', read: Reader): Promise<WebAssembly.Module> {
  const address = ADDRESSES[part]();
  const failed = (cause: Error): never => {
    compiled.delete(part);
    throw new LoadError(address, cause);
  };
  const module = compiled.get(part) ?? read(address).then((bytes) => WebAssembly.compile(bytes)).catch(failed);
  compiled.set(part, module);
  return module;
}

/** With only what the first screen calls. */
export async function startFirstPart(read: Reader = download): Promise<Engine> {
  const loaded = new Set<Part>();
  const link = (part: Part, module: () => WebAssembly.Module): void => {
    if (!loaded.has(part)) new WebAssembly.Instance(module(), { primary });
    loaded.add(part);
  };
  const placeholder = (part: Part, index: number): Call => (...values) => {
    link(part, () => new WebAssembly.Module(downloadNow(ADDRESSES[part]())));
    return ((primary[tables[part]] as WebAssembly.Table).get(index) as Call)(...values);
  };
  const placeholders = (part: Part): WebAssembly.ModuleImports => new Proxy({}, { get: (_, index) => placeholder(part, Number(index)) });
  const exports = glue({ rest: placeholders('rest'), tools: placeholders('tools') });
  const primary = await exports({ module_or_path: await compile('first', read) });
  const load = async (part: Part): Promise<void> => {
    const module = await compile(part, read);
    link(part, () => module);
  };
  return Object.assign(exports, { load });
}

export async function startEngine(read: Reader = download): Promise<Engine> {
  const [engine] = await Promise.all([startFirstPart(read), compile('rest', read)]);
  await engine.load('rest');
  return engine;
}
