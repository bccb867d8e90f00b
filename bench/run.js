// Runs the benchmarks that are named, or all of them. docs/performance.md has their figures.

import { cpus } from 'node:os';

import * as download from './download.js';
import * as headless from './headless.js';
import * as page from './page.js';
import * as storage from './storage.js';

const BENCHMARKS = { ...download, ...headless, ...page, ...storage };

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);
const unknown = names.find((name) => !Object.hasOwn(BENCHMARKS, name));
if (unknown) {
  console.error(`There is no benchmark "${unknown}". There are: ${Object.keys(BENCHMARKS).join(', ')}.`);
  process.exit(2);
}
console.log(`${cpus().length} x ${cpus()[0].model}; medians, with their range`);
for (const name of names) await BENCHMARKS[name]();
