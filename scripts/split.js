// Cuts the wasm into the part that starts and parts that are fetched later, and optimises each.
//
// The parts share one memory and call each other through a table, so the Rust knows nothing of the cut. A function
// in the wrong part costs only time: calling it loads its part there and then (www/scripts/engine.ts).

import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { promisify } from 'node:util';

export const run = (program, ...args) => promisify(execFile)(program, args, { maxBuffer: 1 << 30 });

/** The functions by which the tools are entered. Their part gets all that only these reach. */
const TOOLS = /::tools::|yaml_rust2|jprop|lexopt|shlex|humantime/;
/** The lowest addresses are the far end of the stack. */
const OPTIMISING = ['-O3', '--low-memory-unused', '--zero-filled-memory'];
/** The compiler's version, then the fingerprints of the functions that the first screen does not call. */
export const UNCALLED = 'scripts/uncalled.txt';

/** Of a function's name, without the crates' hashes and the copy's number, which change from build to build. */
export const fingerprint = (name) =>
  createHash('sha1').update(name.replace(/\\5b[0-9a-f]+\\5d(?=::)|[._]\d+$/g, '')).digest('base64url').slice(0, 6);

export async function callGraph(wasm) {
  const { stdout } = await run('wasm-opt', wasm, '--print-call-graph', '--quiet');
  const graph = { defined: [], roots: [], indirect: [], calls: new Map() };
  for (const line of stdout.slice(stdout.indexOf('\n  }\n')).split('\n')) {
    const [, name, rest, callee] = line.split('"');
    if (rest === ' -> ') graph.calls.set(name, [...(graph.calls.get(name) ?? []), callee]);
    else if (line.endsWith('"white"];')) graph.defined.push(name);
    else if (line.endsWith('"gray"];')) graph.roots.push(name);
    else if (line.endsWith('rounded"];')) graph.indirect.push(name);
  }
  return graph;
}

export function toolsOf({ defined, roots, indirect, calls }) {
  const kept = new Set([...roots, ...indirect.filter((name) => !TOOLS.test(name))]);
  // A Set's loop also visits what is added meanwhile.
  for (const name of kept) for (const callee of calls.get(name) ?? []) kept.add(callee);
  return defined.filter((name) => !kept.has(name));
}

/** Moves functions into a part, and returns the name under which the first part exports the table that leads there. */
async function cut(wasm, part, functions) {
  await writeFile(`${wasm}.txt`, functions.join('\n'));
  const naming = ['--placeholder-namespace', part, '--export-prefix', part[0], '--symbolmap'];
  await run('wasm-split', wasm, '--split-funcs', `@${wasm}.txt`, '-o1', wasm, '-o2', fileOf(wasm, part), ...naming);
  await Promise.all([`${wasm}.txt`, `${fileOf(wasm, part)}.symbols`].map((path) => rm(path)));
  return WebAssembly.Module.exports(new WebAssembly.Module(await readFile(wasm))).findLast(({ kind }) => kind === 'table').name;
}

const fileOf = (wasm, part) => wasm.replace('_bg', `-${part}`);

/** Returns each part's table. */
export async function split(wasm) {
  const tools = await cut(wasm, 'tools', toolsOf(await callGraph(wasm)));
  // Only a cut that drops the names gives its exports short ones. The functions then go by their numbers.
  const [symbols, { defined }] = [await readFile(`${wasm}.symbols`, 'utf8'), await callGraph(wasm)];
  const names = symbols.trimEnd().split('\n').slice(-defined.length).map((line) => line.slice(line.indexOf(':') + 1));
  const uncalled = new Set((await readFile(UNCALLED, 'utf8')).split(/\s/));
  const rest = await cut(wasm, 'rest', defined.filter((_, index) => uncalled.has(fingerprint(names[index]))));
  await rm(`${wasm}.symbols`);
  await Promise.all([wasm, fileOf(wasm, 'tools'), fileOf(wasm, 'rest')].map((part) => run('wasm-opt', ...OPTIMISING, part, '-o', part)));
  return { tools, rest };
}
