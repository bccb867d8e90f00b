import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

import { expect } from '@playwright/test';

import { advance, button, commits, ends, leave, native, notice, open, openPaused, report, run, saved, storage, story, test } from './lab.js';
import { STEADY, group, sum } from './workloads.js';

test('after a reload the log and the commits are there, and the group resumes from them', async ({ page }) => {
  await open(page);
  const before = await run(page, STEADY, 12_040);
  await saved(page);
  await expect(page.getByTestId('saved')).toHaveText(/^Saved in this browser/);

  const reopened = await openPaused(page);
  expect([reopened.time_ms, ends(reopened), commits(reopened)]).toEqual([12_040, ends(before), commits(before)]);
  await expect(story(page)).toContainText('Everything was restarted');
  const after = await advance(page, 10_000);
  const uncommitted = before.groups.billing.audit.processed - sum(commits(before));
  expect(uncommitted).toBeGreaterThan(0);
  expect(after.groups.billing.audit).toMatchObject({ duplicated: uncommitted, skipped: 0 });

  // A reload is a `reboot` event.
  const input = `${STEADY}events = [{ at = 12040, do = "reboot" }]`;
  expect(after).toEqual(native(input, 22_040));
});

test('hiding the page saves it, with no timer to help', async ({ page }) => {
  await page.addInitScript(() => (window.setInterval = () => 0));
  await open(page);
  await page.evaluate(() => brokerlab.seek(9000));
  await page.evaluate(() => document.dispatchEvent(new Event('visibilitychange')));
  await expect(page.getByTestId('saved')).toHaveText(/^Saved in this browser/);
  expect((await openPaused(page)).time_ms).toBe(9000);
});

test('a log ten times the cache is read from its start, with the same result as in memory', async ({ page }) => {
  test.slow();
  const scenario = group('partitions = 4, prefill = { records = 42000, value_size = 1000 }', 'rate = 0', 'start = "1s"');
  await open(page, './?cache=4');
  await run(page, scenario, 0);
  await saved(page);
  await openPaused(page, './?cache=4');
  const peak = await page.evaluate(async () => {
    let peak = 0;
    for (let time = 1000; time <= 1200; time++) {
      await brokerlab.seek(time);
      peak = Math.max(peak, brokerlab.storage().cached_bytes);
    }
    return peak;
  });
  const read = await advance(page, 8800);
  const { stored_bytes, cache_limit_bytes, chunks_read } = await page.evaluate(() => brokerlab.storage());
  expect(stored_bytes).toBeGreaterThan(10 * cache_limit_bytes);
  expect(peak).toBeLessThanOrEqual(cache_limit_bytes);
  expect(chunks_read).toBeGreaterThan(stored_bytes / 82_000);
  expect(read.groups.billing.audit).toEqual({ processed: 42_000, duplicated: 0, pending: 0, skipped: 0 });

  const input = await page.evaluate(() => brokerlab.scenario());
  expect(read).toEqual(JSON.parse(execFileSync('target/release/brokerlab', ['run', '-', '--json', '--until', '10s'], { input })));
});

test('a second tab runs without touching the first one’s workspace, and takes over when that closes', async ({ page, context }) => {
  await open(page);
  const first = await run(page, STEADY, 9000);
  await saved(page);
  const stored = await storage(page);

  const second = await context.newPage();
  await open(second);
  await expect(notice(second)).toContainText('open in another tab');
  await run(second, group('partitions = 1'), 30_000);
  await expect(saved(second)).rejects.toThrow('not saved');
  await expect(second.getByTestId('saved')).toHaveText('Not saving');
  expect(await storage(second)).toEqual(stored);

  await page.close();
  expect(ends(await openPaused(second))).toEqual(ends(first));
  await expect(notice(second)).toHaveCount(0);
});

async function fillStorage(page, baseURL) {
  const session = await page.context().newCDPSession(page);
  await leave(page);
  await session.send('Storage.overrideQuotaForOrigin', { origin: new URL(baseURL).origin, quotaSize: 3_000_000 });
  await open(page);
  const before = await run(page, group('partitions = 2', 'rate = 10, value_size = 10000', 'work = 0'), 7000);
  await saved(page);
  const overflowing = page.evaluate(() => brokerlab.seek(600_000).then(brokerlab.saved));
  await expect(overflowing).rejects.toThrow('storage is full');
  await expect(notice(page)).toContainText(/storage is full.*Everything up to [\d:.]+ is saved/);
  return before;
}

test('with storage full the page says so, keeps what was saved, and can go on without saving @chromium', async ({ page, baseURL }) => {
  const before = await fillStorage(page, baseURL);
  const stoppedAt = (await report(page)).time_ms;
  await button(page, 'Go on without saving').click();
  await expect(page.getByTestId('saved')).toHaveText('Not saving');
  await expect.poll(async () => (await report(page)).time_ms).toBeGreaterThan(stoppedAt);
  const reopened = await openPaused(page);
  expect(sum(ends(reopened))).toBeGreaterThanOrEqual(sum(ends(before)));
  expect(sum(commits(reopened))).toBeGreaterThanOrEqual(sum(commits(before)));
});

test('with storage full, starting over frees it @chromium', async ({ page, baseURL }) => {
  await fillStorage(page, baseURL);
  page.once('dialog', (dialog) => dialog.accept());
  await button(page, 'Start over').click();
  await expect(page.getByTestId('saved')).toHaveText(/^Saved/);
  await expect(notice(page)).toHaveCount(0);
});

test('without IndexedDB the page says so and runs', async ({ page }) => {
  await page.addInitScript(() =>
    Object.defineProperty(window, 'indexedDB', {
      get() {
        throw new DOMException('Access is denied.', 'SecurityError');
      },
    }),
  );
  await open(page);
  await expect(notice(page)).toContainText('storage is not available (SecurityError: Access is denied.)');
  expect((await advance(page, 5000)).groups.billing.audit.processed).toBeGreaterThan(0);
});

for (const [kind, spoil, words] of [
  ['from a newer version', (manifest) => manifest.replace(/"format":\d+/, '"format":999'), 'from a newer brokerlab'],
  ['that is damaged', (manifest) => manifest.replace('"ledger"', '"lodger"'), 'cannot be opened'],
]) {
  test(`a workspace ${kind} is refused untouched`, async ({ page }) => {
    await open(page);
    await run(page, STEADY, 9000);
    await saved(page);
    await leave(page);
    const stored = await storage(page, [['workspaces', 'current', spoil((await storage(page)).manifest)]]);
    await open(page);
    await expect(notice(page)).toContainText(words);
    await run(page, STEADY, 20_000);
    await expect(saved(page)).rejects.toThrow('not saved');
    await leave(page);
    expect(await storage(page)).toEqual(stored);
  });
}

test('a scenario that has just been loaded survives a reload at once', async ({ page }) => {
  await page.addInitScript(() => (window.setInterval = () => 0));
  await open(page);
  await saved(page);
  await page.evaluate((toml) => brokerlab.load(toml), STEADY);
  await open(page);
  expect(await page.evaluate(() => brokerlab.scenario())).toContain(STEADY);
});

test('a reload in the middle of a strategy switch finishes it', async ({ page }) => {
  await open(page);
  await advance(page, 3000);
  await button(page, 'Details').click();
  await page.getByLabel('Assignment strategy of billing').selectOption('sticky');
  await saved(page);
  await openPaused(page);
  expect((await advance(page, 3000)).groups.billing).toMatchObject({ state: 'Stable', assignor: 'sticky' });
});

for (const [format, time, end] of [[1, 10_000, 11], [2, 20_000, 7]]) {
  test(`a workspace of format ${format} opens`, async ({ page }) => {
    const { manifest, chunks } = JSON.parse(readFileSync(`tests/fixtures/workspace-${format}.json`, 'utf8'));
    await open(page);
    await leave(page);
    const rows = Object.entries(chunks).map(([id, hex]) => ['chunks', id, [...Buffer.from(hex, 'hex')]]);
    await storage(page, [...rows, ['workspaces', 'current', manifest]]);
    const opened = await openPaused(page);
    await expect(notice(page)).toHaveCount(0);
    expect([opened.time_ms, ends(opened)]).toEqual([time, [end]]);
  });
}
