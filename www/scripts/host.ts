// What the site's page and the element both do for the engine: reading, packing and keeping text.

const PATIENCE_MS = 20_000;
/** Twice what a scenario may have, so that the engine can name the limit of one that is a little over. */
const MOST_FETCHED_BYTES = 2 << 20;

async function readText(stream: ReadableStream<Uint8Array<ArrayBuffer>>, mostBytes: number): Promise<string> {
  const [reader, parts] = [stream.getReader(), [] as BlobPart[]];
  for (let bytes = 0, part = await reader.read(); !part.done; part = await reader.read()) {
    bytes += part.value.length;
    if (bytes > mostBytes) {
      await reader.cancel();
      throw new RangeError(`it has more than ${mostBytes >> 20} MB`);
    }
    parts.push(part.value);
  }
  const whole = await new Blob(parts).arrayBuffer();
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(whole);
  } catch (cause) {
    // Firefox says only that decoding has failed.
    throw new TypeError('it is not valid UTF-8', { cause });
  }
}

export async function fetchText(name: string, address: URL): Promise<string> {
  try {
    const response = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS) });
    if (!response.ok || !response.body) throw new Error(`HTTP ${response.status}`);
    return await readText(response.body, MOST_FETCHED_BYTES);
  } catch (cause) {
    throw new Error(`${name}: ${(cause as Error).message}`, { cause });
  }
}

export async function pack(text: string): Promise<string> {
  const packed = await new Response(new Blob([text]).stream().pipeThrough(new CompressionStream('gzip'))).arrayBuffer();
  const base64 = btoa(Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join(''));
  return base64.replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
}

export async function unpack(packed: string, mostBytes: number): Promise<string> {
  const bytes = Uint8Array.from(atob(packed.replaceAll('-', '+').replaceAll('_', '/')), (sign) => sign.charCodeAt(0));
  return readText(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip')), mostBytes);
}

type Area = 'localStorage' | 'sessionStorage';

export function recall(key: string, area: Area = 'localStorage'): string | undefined {
  try {
    return window[area].getItem(`brokerlab.${key}`) ?? undefined;
  } catch {
    return undefined;
  }
}

export function remember(key: string, value: string, area: Area = 'localStorage'): void {
  try {
    window[area].setItem(`brokerlab.${key}`, value);
  } catch {
    // Storage is denied or full, so it lasts only until a reload.
  }
}

/** The language for a stated tag, or else for the browser's. */
export const languageFor = (stated: string | undefined): string =>
  (stated ? [stated] : navigator.languages).some((tag) => /^zh(\b|_)/i.test(tag)) ? 'zh-CN' : 'en';
