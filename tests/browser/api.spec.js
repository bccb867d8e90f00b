import { execFileSync } from 'node:child_process';
import { readFileSync, readdirSync } from 'node:fs';

import { test as plain, expect } from '@playwright/test';

import { advance, download, open, report, run, test } from './lab.js';

const scenarios = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith('.toml'))
    .map((name) => `${folder}/${name}`);

test('every scenario and preset gives the same report in wasm as natively', async ({ page }) => {
  test.slow();
  await open(page);
  const files = ['tests/scenarios', 'tests/conformance/scenarios', 'www/presets'].flatMap(scenarios);
  expect(files.length).toBeGreaterThan(50);
  for (const file of files) {
    const native = JSON.parse(execFileSync('target/release/brokerlab', ['run', file, '--json']));
    expect(await run(page, readFileSync(file, 'utf8'), native.time_ms), file).toEqual(native);
  }
});

test('bad calls are refused with real errors, and change nothing', async ({ page }) => {
  await open(page);
  const before = await advance(page, 5000);
  const refusals = await page.evaluate(() => {
    const calls = [
      () => brokerlab.dispatch({ do: 'crash', target: 'c9' }),
      () => brokerlab.dispatch({ do: 'explode' }),
      () => brokerlab.dispatch(undefined),
      () => brokerlab.seek(-10),
      () => brokerlab.seek(NaN),
      () => brokerlab.load('seed = '),
      () => brokerlab.load('#'.repeat(2 ** 20 + 1)),
    ];
    const outcome = async (call) => call();
    return Promise.all(calls.map((call) => outcome(call).catch((error) => error instanceof Error && error.message)));
  });
  const causes = [/c9/, /explode/, /object/, /from 0 to/, /milliseconds/, /line 1, column 8/, /1 MB/];
  expect(refusals).toEqual(causes.map((cause) => expect.stringMatching(cause)));
  expect(await report(page)).toEqual(before);
});

test('pausing ends a long seek', async ({ page }) => {
  await open(page);
  const seeking = page.evaluate(() => brokerlab.seek(1e11).catch((error) => error.message));
  await expect.poll(async () => (await report(page)).time_ms).toBeGreaterThan(600_000);
  await page.getByRole('button', { name: 'Pause' }).click();
  expect(await seeking).toBe('the seek was paused');
});

plain('if the engine dies, the page says so and offers the scenario', async ({ page }) => {
  await open(page);
  await page.evaluate(() => {
    brokerlab.dispatch({ do: 'crash', target: 'c1' });
    // No input is known to trap the engine, so the trap is raised from a function that it calls.
    performance.now = () => {
      throw new WebAssembly.RuntimeError('unreachable');
    };
  });
  await expect(page.getByRole('heading', { name: 'brokerlab has stopped' })).toBeVisible();
  const [, file] = await download(page, page.getByRole('link', { name: 'Download the scenario' }));
  expect(String(file)).toMatch(/do = "crash"\s+target = "c1"/);
});
