// Naming, switching, duplicating, deleting, exporting and importing workspaces.

import { readFileSync } from 'node:fs';

import { expect } from '@playwright/test';

import { advance, button, commits, download, ends, enter, notice, open, openPaused, report, run, saved, test } from './lab.js';

const BILLING = `title = "Billing"
cluster = { config = { "group.initial.rebalance.delay.ms" = 0 } }
topics = [{ name = "orders", partitions = 2, config = { "segment.bytes" = 65536 } }]
producers = [{ id = "p1", topic = "orders", rate = 200, count = 2000, keys = 9 }]
consumers = [{ id = "c1", subscribe = "orders", config = { "group.id" = "billing", "auto.offset.reset" = "earliest" } }]`;

const list = (page) => button(page, 'Workspaces').click();
const row = (page, name) => page.getByRole('listitem', { name, exact: true });
const names = (page) => page.getByRole('dialog').getByRole('listitem').evaluateAll((rows) => rows.map((row) => row.ariaLabel));
const title = (page) => page.locator('header .scenario');
const upload = (page, buffer) => page.locator('dialog [type=file]').setInputFiles({ name: 'a.brokerlab', mimeType: 'application/octet-stream', buffer });

async function rename(page, from, to) {
  await enter(row(page, from).getByRole('textbox'), to);
  await expect(row(page, to)).toBeVisible();
}

async function openWorkspace(page, name) {
  await button(row(page, name), 'Open').click();
  await expect(page.getByRole('dialog')).toHaveCount(0);
}

/** Has a new group read the whole log, and returns how many records that was. */
async function readAll(page) {
  const consumer = { id: 'reader', subscribe: 'orders', config: { 'group.id': 'fresh', 'auto.offset.reset': 'earliest' } };
  await page.evaluate((consumer) => brokerlab.dispatch({ do: 'add', consumer }), consumer);
  return (await advance(page, 5000)).groups.fresh.audit.processed;
}

const exported = (page, name) => download(page, button(row(page, name), 'Export'));

test('workspaces are named, duplicated, kept apart and deleted', async ({ page }) => {
  await open(page);
  const before = await run(page, BILLING, 16_000);
  await list(page);
  await rename(page, 'My workspace', '<b>Night</b> shift');
  await expect(row(page, '<b>Night</b> shift')).toContainText('Billing · 0:16');
  // A double click. Firefox's driver would send it as two first clicks.
  const duplicate = button(row(page, '<b>Night</b> shift'), 'Duplicate');
  await duplicate.click();
  await duplicate.dispatchEvent('click', { detail: 2 });
  await rename(page, '<b>Night</b> shift 2', 'Copy');
  await button(page, 'New workspace').click();
  await expect(title(page)).not.toHaveText('Billing');

  await list(page);
  await expect.poll(() => names(page)).toEqual(['<b>Night</b> shift', 'Copy', 'New workspace']);
  await openWorkspace(page, 'Copy');
  expect([ends(await report(page)), await readAll(page)]).toEqual([ends(before), 2000]);
  await saved(page);
  expect((await openPaused(page)).groups.fresh.audit.processed).toBe(2000);

  await list(page);
  await button(row(page, 'Copy'), 'Delete').click();
  await button(row(page, 'Copy'), 'Delete').evaluate((it) => it.dispatchEvent(new MouseEvent('click', { detail: 2, bubbles: true })));
  await expect(row(page, 'Copy')).toContainText('for good?');
  await button(row(page, 'Copy'), 'Delete').click();
  await expect.poll(() => names(page)).toEqual(['<b>Night</b> shift', 'New workspace']);
  await expect(row(page, '<b>Night</b> shift')).toContainText('Open now');
  const original = await report(page);
  expect([original.groups.fresh, commits(original)]).toEqual([undefined, commits(before)]);
  expect(await page.evaluate(() => indexedDB.databases())).toHaveLength(2);
});

test('an exported workspace opens in another browser with its logs', async ({ page, browser, baseURL }) => {
  await open(page);
  const before = await run(page, BILLING, 16_000);
  await list(page);
  await rename(page, 'My workspace', '../账单: 1');
  const [name, file] = await exported(page, '../账单: 1');
  expect(name).toBe('账单-1.brokerlab');

  const other = await browser.newPage({ baseURL });
  await open(other);
  await list(other);
  await upload(other, file);
  await expect.poll(() => names(other)).toEqual(['My workspace', '../账单: 1']);
  await openWorkspace(other, '../账单: 1');
  // The coordinator has its offsets only once it has read its log back.
  const after = await advance(other, 1);
  expect([ends(after), commits(after), await readAll(other)]).toEqual([ends(before), commits(before), 2000]);
  await other.close();
});

test('a file that is not a whole workspace is refused, and adds nothing', async ({ page }) => {
  await open(page);
  await run(page, BILLING, 16_000);
  await list(page);
  const [, file] = await exported(page, 'My workspace');
  const flipped = (at) => Buffer.from(file.map((byte, index) => (index === at ? byte ^ 1 : byte)));
  const cases = [
    [Buffer.from(BILLING), 'not an exported workspace'],
    [file.subarray(0, -1), 'incomplete'],
    [flipped(200), 'damaged'],
    [Buffer.concat([Buffer.from('brokerlab-workspace 2'), file.subarray(21)]), 'newer brokerlab'],
    [flipped(file.length - 10), 'damaged'],
  ];
  for (const [buffer, message] of cases) {
    await upload(page, buffer);
    await expect(page.getByRole('dialog').getByRole('alert')).toContainText(message);
  }
  expect(await names(page)).toEqual(['My workspace']);
});

test('a file of format 1 opens', async ({ page }) => {
  await open(page);
  await list(page);
  await upload(page, readFileSync('tests/fixtures/export-1.brokerlab'));
  await openWorkspace(page, 'Format 1');
  expect(await readAll(page)).toBe(20);
});

test('two tabs keep to their own workspaces, and neither can delete the other one', async ({ page, context }) => {
  await open(page);
  await run(page, BILLING, 1000);
  const second = await context.newPage();
  await open(second);
  await expect(notice(second)).toContainText('open in another tab');
  await button(second, 'Keep as a new workspace').click();
  await expect(notice(second)).toHaveCount(0);
  await saved(second);

  await list(second);
  await button(row(second, 'My workspace'), 'Open').click();
  await expect(second.locator('dialog .refusal')).toContainText('open in another tab');
  await button(second, 'Close').click();
  await list(second);
  await button(row(second, 'My workspace'), 'Delete').click();
  await button(row(second, 'My workspace'), 'Delete').click();
  await expect(second.locator('dialog .refusal')).toContainText('open in another tab');
  await open(page);
  await expect(title(page)).toHaveText('Billing');
  await expect(notice(page)).toHaveCount(0);
});

test('when the workspace that was used last is gone, another opens', async ({ page }) => {
  await open(page);
  await run(page, BILLING, 1000);
  await saved(page);
  await page.evaluate(() => sessionStorage.setItem('brokerlab.workspace', 'brokerlab.0-0'));
  await open(page);
  await expect(title(page)).toHaveText('Billing');
  expect(await page.evaluate(() => indexedDB.databases())).toHaveLength(1);
});
