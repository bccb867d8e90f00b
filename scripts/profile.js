// Plays the first screen in Chromium, and lists the functions that it never calls, for `split.js` to cut out.

import { readFile, writeFile } from 'node:fs/promises';

import { visit } from '../bench/site.js';
import { UNCALLED, callGraph, fingerprint, run, toolsOf } from './split.js';

const WHOLE = 'target/wasm-bindgen/release/brokerlab-web_bg.wasm';
const INSTRUMENTED = 'target/instrumented.wasm';
const PAGE_BYTES = 65_536;
/** The rest of the code should have come by the time the clock shows this. */
const PLAYED = /^0:1/;
const VISITS = [
  { address: '', width: 1280, slowness: 1 },
  { address: '', width: 375, slowness: 4 },
  { address: '?lang=zh-CN', width: 1920, slowness: 1 },
];

function exposeInstance() {
  const { instantiate } = WebAssembly;
  WebAssembly.instantiate = async (...parts) => (window.instance = await instantiate(...parts));
}

/** Binaryen's profile: the module's hash, then for each function when it was first called, or 0. */
function readProfile([functions, pageBytes]) {
  const { memory, __write_profile: write } = window.instance.exports;
  const bytes = 8 + 4 * functions;
  const at = memory.grow(Math.ceil(bytes / pageBytes)) * pageBytes;
  write(at, bytes);
  return [...new Uint32Array(memory.buffer, at + 8, functions)];
}

const graph = await callGraph(WHOLE);
await run('wasm-split', '--instrument', WHOLE, '-o', INSTRUMENTED);
const [body, uncalled] = [await readFile(INSTRUMENTED), new Set(graph.defined.map(fingerprint))];
for (const { address, width, slowness } of VISITS) {
  const calls = await visit(async (page, open) => {
    await page.addInitScript(exposeInstance);
    await page.route('**/*_bg.wasm', (route) => route.fulfill({ body }));
    await page.route('**/*-rest.wasm', () => {});
    await page.setViewportSize({ width, height: 720 });
    await (await page.context().newCDPSession(page)).send('Emulation.setCPUThrottlingRate', { rate: slowness });
    await open(address, { ready: false });
    await page.locator('.intro .term').first().hover();
    for (const wait of [1500, 0]) await page.locator('.play').click().then(() => page.waitForTimeout(wait));
    await page.getByTestId('clock').filter({ hasText: PLAYED }).waitFor({ timeout: 60_000 });
    return page.evaluate(readProfile, [graph.defined.length, PAGE_BYTES]);
  });
  graph.defined.filter((_, index) => calls[index] > 0).forEach((name) => uncalled.delete(fingerprint(name)));
}
const tools = new Set(toolsOf(graph));
const rest = new Set(graph.defined.filter((name) => !tools.has(name)).map(fingerprint));
const sorted = [...uncalled].filter((print) => rest.has(print)).sort();
// A line for each first character keeps the file short.
await writeFile(UNCALLED, `${(await run('rustc', '--version')).stdout}${sorted.join(' ').replace(/(?<=(\S)\S{5}) (?!\1)/g, '\n')}\n`);
console.log(`The first screen calls ${rest.size - sorted.length} of ${rest.size} functions.`);
