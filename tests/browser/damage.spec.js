// A browser that is killed, and stored chunks that are damaged or gone.

import { chromium, expect } from '@playwright/test';

import { advance, button, commits, download, ends, leave, notice, open, openPaused, run, saved, storage, test } from './lab.js';
import { launchOptions } from './launch.js';
import { STEADY, group, sum } from './workloads.js';

const KILLS = Number(process.env.KILLS ?? 3);
const FIFTY = group('partitions = 1', 'rate = 10, count = 50', 'commit = "never"');

test(`a browser that is killed ${KILLS} times while writing loses nothing that was called saved @chromium`, async ({ baseURL }, testInfo) => {
  test.setTimeout(60_000 + KILLS * 20_000);
  let promised;
  const reopen = async () => {
    const context = await chromium.launchPersistentContext(testInfo.outputPath('profile'), { ...launchOptions, baseURL });
    const page = await context.newPage();
    const found = await openPaused(page);
    await expect(notice(page)).toHaveCount(0);
    if (promised) {
      expect(found.time_ms).toBeGreaterThanOrEqual(promised.time_ms);
      ends(promised).forEach((end, index) => expect(ends(found)[index]).toBeGreaterThanOrEqual(end));
      commits(promised).forEach((offset, index) => expect(commits(found)[index]).toBeGreaterThanOrEqual(offset));
    }
    return [context, page];
  };
  for (let kill = 1; kill <= KILLS; kill++) {
    const [context, page] = await reopen();
    if (!promised) await run(page, group('partitions = 3', 'rate = 50, keys = 30, value_size = 500', 'work = 0'), 0);
    await advance(page, 7000);
    const session = await context.browser().newBrowserCDPSession();
    const { processInfo } = await session.send('SystemInfo.getProcessInfo');
    await page.getByLabel('Speed').selectOption('100');
    // One save follows on the heels of another, so that a write is nearly always under way.
    await page.evaluate(async () => {
      const save = async () => {
        const report = brokerlab.report();
        await brokerlab.saved();
        window.promised = report;
      };
      await save();
      brokerlab.play();
      void (async () => {
        for (;;) await save().then(() => new Promise((resolve) => setTimeout(resolve)));
      })();
    });
    // Steps of the golden ratio spread evenly.
    await page.waitForTimeout(((kill * 0.618034) % 1) * 1200);
    const [report, shown] = await page.evaluate(() => [window.promised, document.querySelector('[data-testid=saved]').textContent]);
    const seconds = shown.match(/[\d:]+:\d+/)[0].split(':').reduce((total, part) => total * 60 + Number(part), 0);
    promised = { ...report, time_ms: Math.max(report.time_ms, seconds * 1000) };
    const closed = context.waitForEvent('close');
    processInfo.forEach(({ id }) => process.kill(id, 'SIGKILL'));
    await closed;
  }

  // A new reader gets through every record, each chunk of which is checked as it is read.
  const [context, page] = await reopen();
  const reader = { id: 'reader', assign: ['orders-0', 'orders-1', 'orders-2'], start_from: 'earliest' };
  await page.evaluate((reader) => {
    brokerlab.dispatch({ do: 'stop', target: 'p1' });
    brokerlab.dispatch({ do: 'add', consumer: reader });
  }, reader);
  const last = await advance(page, 10_000);
  expect(last.consumers.reader.processed).toBe(sum(ends(last)));
  expect(last.groups.billing.audit).toMatchObject({ processed: sum(ends(last)), skipped: 0 });
  await context.close();
});

const lastRecords = (chunks) => Object.entries(chunks).find(([, bytes]) => Buffer.from(bytes).includes('p1 #49'));

/** The page of the catalog that lists them. It is the one whose log is `orders-0`. */
const theirCatalog = (chunks, manifest) => {
  const [id] = JSON.parse(manifest).topics.orders[0].logs[1].pages;
  return [id, chunks[id]];
};

async function openDamaged(page, choose, spoil) {
  await open(page);
  expect(ends(await run(page, FIFTY, 9000))).toEqual([50]);
  await saved(page);
  await leave(page);
  const { chunks, manifest } = await storage(page);
  const [id, bytes] = choose(chunks, manifest);
  const stored = await storage(page, [['chunks', id, spoil(bytes)]]);
  await open(page);
  await expect(notice(page)).toContainText('orders-0/00000000000000000000.log');
  return stored;
}

for (const [damage, choose, spoil, left] of [
  ['a torn chunk', lastRecords, (bytes) => bytes.slice(0, -20), 49],
  ['a flipped bit', lastRecords, (bytes) => bytes.with(-200, bytes.at(-200) ^ 1), 48],
  ['a missing chunk', lastRecords, () => undefined, 0],
  ['a torn catalog', theirCatalog, (bytes) => bytes.slice(0, -3), 0],
  ['a missing catalog', theirCatalog, () => undefined, 0],
]) {
  test(`after ${damage} the segment is named, and recovery cuts it at the first bad batch`, async ({ page }) => {
    await openDamaged(page, choose, spoil);
    await button(page, 'Recover').click();
    await expect(notice(page)).toHaveCount(0);
    const after = await advance(page, 5000);
    expect([ends(after), after.consumers.c1.processed]).toEqual([[left], 50 + left]);
    await saved(page);
    expect(ends(await openPaused(page))).toEqual([left]);
    await expect(notice(page)).toHaveCount(0);
  });
}

test('a damaged workspace can be exported as it is, and recovered elsewhere', async ({ page, browser, baseURL }) => {
  const stored = await openDamaged(page, lastRecords, (bytes) => bytes.slice(0, -20));
  const [, buffer] = await download(page, button(page, 'Export it as it is'));
  Object.values(stored.chunks).filter(([kind]) => kind === 1).forEach((bytes) => expect(buffer.includes(Buffer.from(bytes))).toBe(true));

  const other = await browser.newPage({ baseURL });
  await open(other);
  await button(other, 'Workspaces').click();
  await other.locator('dialog [type=file]').setInputFiles({ name: 'a.brokerlab', mimeType: 'application/octet-stream', buffer });
  await button(other.getByRole('listitem', { name: 'My workspace 2' }), 'Open').click();
  await button(other, 'Recover').click();
  await expect(notice(other)).toHaveCount(0);
  expect(ends(await advance(other, 5000))).toEqual([49]);
  await other.close();
});

test('damage in two partitions of the offsets topic is recovered in turn', async ({ page }) => {
  const second = '{ id = "c2", subscribe = "orders", config = { "group.id" = "audit" } }, { id = "c1"';
  await open(page);
  await run(page, STEADY.replace('{ id = "c1"', second), 9000);
  await saved(page);
  await leave(page);
  const ofGroups = Object.entries((await storage(page)).chunks).filter(([, bytes]) => Buffer.from(bytes).includes('consumer'));
  expect(ofGroups).toHaveLength(2);
  await storage(page, ofGroups.map(([id, bytes]) => ['chunks', id, bytes.slice(0, -5)]));

  await open(page);
  const first = await notice(page).locator('code').textContent();
  await button(page, 'Recover').click();
  await expect(notice(page).locator('code')).not.toHaveText(first);
  await button(page, 'Recover').click();
  await expect(page.getByTestId('saved')).toHaveText(/^Saved/);
  await expect(notice(page)).toHaveCount(0);
});
