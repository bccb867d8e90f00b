// Cuts the wasm into the part that starts and parts that are fetched later, and optimises each.
//
// The parts share one memory and call each other through a table, so the Rust knows nothing of the cut. A function
// in the wrong part costs only time: calling it loads its part there and then (www/scripts/engine.ts).

import { execFile } from 'node:child_process';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { promisify } from 'node:util';

const run = (program, ...args) => promisify(execFile)(program, args, { maxBuffer: 1 << 30 });

/** For each part, the names of the functions by which it is entered. It gets all that only they reach. */
const PARTS = { tools: /::tools::|yaml_rust2|jprop|lexopt|shlex|humantime/ };

async function callGraph(wasm) {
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

function reachedOnlyBy(entries, { defined, roots, indirect, calls }) {
  const kept = new Set([...roots, ...indirect.filter((name) => !entries.test(name))]);
  // A Set's loop also visits what is added meanwhile.
  for (const name of kept) for (const callee of calls.get(name) ?? []) kept.add(callee);
  return defined.filter((name) => !kept.has(name));
}

/** Returns, for each part, the name under which the first exports the table that leads to it. */
export async function split(wasm) {
  const [graph, list, tables] = [await callGraph(wasm), `${wasm}.txt`, {}];
  const file = (part) => wasm.replace('_bg', `-${part}`);
  for (const [part, entries] of Object.entries(PARTS)) {
    await writeFile(list, reachedOnlyBy(entries, graph).join('\n'));
    const naming = ['--placeholder-namespace', part, '--export-prefix', `${part[0]}.`, '--debuginfo'];
    await run('wasm-split', wasm, '--split-funcs', `@${list}`, '-o1', wasm, '-o2', file(part), ...naming);
    const exports = WebAssembly.Module.exports(new WebAssembly.Module(await readFile(wasm)));
    tables[part] = exports.findLast(({ kind }) => kind === 'table').name;
  }
  await rm(list);
  for (const part of [wasm, ...Object.keys(PARTS).map(file)]) await run('wasm-opt', '-O3', '--strip-debug', part, '-o', part);
  return tables;
}
