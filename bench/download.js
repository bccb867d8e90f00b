// What a first visit fetches.

import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';

import { measure } from './figures.js';
import { visit } from './site.js';

export async function download() {
  const once = async (page, open) => {
    const [fetched, sizes] = [[], {}];
    page.on('response', (response) => fetched.push(new URL(response.url()).pathname.slice(1) || 'index.html'));
    const weigh = (name) => {
      sizes[name] = fetched.splice(0).reduce((sum, file) => sum + gzipSync(readFileSync(`dist/${file}`), { level: 9 }).length / 1000, 0);
    };
    // Held back, to show that the page runs without it.
    const held = new Promise((resolve) => void page.route('**/*-rest.wasm', resolve));
    await open('', { ready: false });
    await page.getByTestId('counts').filter({ hasText: /^[1-9]/ }).waitFor();
    weigh('until records are being processed');
    await (await held).continue();
    await page.evaluate(() => brokerlab.ready);
    weigh('while it plays');
    await page.getByRole('button', { name: 'Diagnose' }).click();
    await page.getByRole('button', { name: 'Run the trials' }).waitFor();
    weigh('on first use of the tools');
    return sizes;
  };
  await measure('A first visit downloads, in kB at gzip level 9', () => visit(once), 1);
}
