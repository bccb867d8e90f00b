// What a first visit fetches.

import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';

import { measure } from './figures.js';
import { visit } from './site.js';

export async function download() {
  const once = async (page, open) => {
    await page.addInitScript(() => addEventListener('DOMContentLoaded', () => brokerlab.ready.then(() => (window.readyAt = performance.now()))));
    await open();
    await page.waitForTimeout(5000);
    const [readyAt, fetched] = await page.evaluate(() => [window.readyAt, performance.getEntriesByType('resource').map((entry) => entry.toJSON())]);
    const sizes = { 'before it runs': 0, 'afterwards': 0 };
    for (const { name, responseEnd } of [{ name: '/index.html', responseEnd: 0 }, ...fetched]) {
      const file = name.split('/').at(-1);
      const size = gzipSync(readFileSync(`dist/${file}`), { level: 9 }).length / 1000;
      sizes[responseEnd < readyAt ? 'before it runs' : 'afterwards'] += size;
      if (size > 10) sizes[file] = size;
    }
    return sizes;
  };
  await measure('Download for the first screen, in kB at gzip level 9', () => visit(once), 1);
}
