// What the browser tests share: opening the page, reading it, and reaching into its storage.

import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

import { test as base, expect } from '@playwright/test';

/** Fails any test in which the page throws or contacts another host. */
export const test = base.extend({
  page: async ({ page, baseURL }, use) => {
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('request', (request) => {
      if (!request.url().replace(/^blob:/, '').startsWith(baseURL)) faults.push(`requested ${request.url()}`);
    });
    await use(page);
    expect(faults).toEqual([]);
  },
});

export async function open(page, url = './') {
  await page.goto(url);
  await page.evaluate(() => brokerlab.ready);
}

/** Opens the page and stops it before its first frame. Returns the report of that moment. */
export async function openPaused(page, url = './') {
  await page.addInitScript(() => addEventListener('DOMContentLoaded', () => window.brokerlab?.pause()));
  await open(page, url);
  return report(page);
}

export const report = (page) => page.evaluate(() => brokerlab.report());
export const button = (scope, name) => scope.getByRole('button', { name, exact: true });
export const card = (page, id) => page.locator(`[data-client="${id}"]`);
export const story = (page) => page.getByTestId('story');
export const notice = (page) => page.locator('.notice');

/** Loads a scenario and runs it to `time`, where it stays paused. */
export const run = (page, toml, time) =>
  page.evaluate(
    async ([toml, time]) => {
      brokerlab.pause();
      await brokerlab.load(toml);
      await brokerlab.seek(time);
      return brokerlab.report();
    },
    [toml, time],
  );

/** Runs on for `ms` of simulated time, and returns the report. */
export const advance = (page, ms) =>
  page.evaluate(async (ms) => {
    brokerlab.pause();
    await brokerlab.ready;
    await brokerlab.seek(brokerlab.report().time_ms + ms);
    return brokerlab.report();
  }, ms);

/** How far the page can be scrolled. */
export const overflow = (page) =>
  page.evaluate(() => {
    const { scrollWidth, clientWidth, scrollHeight, clientHeight } = document.documentElement;
    return { x: scrollWidth - clientWidth, y: scrollHeight - clientHeight };
  });

/** Types over a field and presses Enter. After `fill`, Firefox sees no change. */
export async function enter(field, text) {
  await field.selectText();
  await field.page().keyboard.type(`${text}\n`);
}

/** Clicks, and returns the name and the bytes of the file that the page offers. */
export async function download(page, control) {
  if (page.context().browser().browserType().name() === 'chromium') {
    const [file] = await Promise.all([page.waitForEvent('download'), control.click()]);
    return [file.suggestedFilename(), readFileSync(await file.path())];
  }
  // Firefox's driver reports no download of a blob, so the link is read in its place.
  await page.evaluate(() => {
    window.offered = new Promise((resolve) => {
      HTMLAnchorElement.prototype.click = function () {
        resolve(this);
      };
      addEventListener('click', ({ target }) => target.closest('a[download]') && resolve(target.closest('a')));
    });
  });
  await control.click();
  const [name, base64] = await page.evaluate(async () => {
    const link = await window.offered;
    return [link.download, (await (await fetch(link.href)).bytes()).toBase64()];
  });
  return [name, Buffer.from(base64, 'base64')];
}

export const saved = (page) => page.evaluate(() => brokerlab.saved());

/** Leaves the app for a plain file of the same origin, from which its storage can be read and changed. */
export const leave = (page) => page.goto('./boot.js');

/** Every record of both object stores, after writing `changes`: [store, key, text or array of bytes, or nothing to delete it]. */
export const storage = (page, changes = []) =>
  page.evaluate(async (changes) => {
    const result = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const database = await result(indexedDB.open('brokerlab'));
    const transaction = database.transaction(['workspaces', 'chunks'], 'readwrite');
    const done = new Promise((resolve) => (transaction.oncomplete = resolve));
    for (const [store, key, value] of changes) {
      if (value === undefined) transaction.objectStore(store).delete(key);
      else transaction.objectStore(store).put(Array.isArray(value) ? new Uint8Array(value) : value, key);
    }
    const chunks = transaction.objectStore('chunks');
    const requests = [transaction.objectStore('workspaces').get('current'), chunks.getAllKeys(), chunks.getAll()];
    const [manifest, ids, contents] = await Promise.all(requests.map(result));
    await done;
    database.close();
    return { manifest, chunks: Object.fromEntries(ids.map((id, index) => [id, [...contents[index]]])) };
  }, changes);

export const ends = (report) => report.topics.orders.partitions.map((partition) => partition.log_end_offset);
export const commits = (report) => Object.values(report.groups.billing.offsets).map((offset) => offset.committed);

/** The command line's report of a scenario at a time, whether or not its expectations hold. */
export const native = (input, time) =>
  JSON.parse(spawnSync('target/release/brokerlab', ['run', '-', '--json', '--until', String(time)], { input }).stdout);
