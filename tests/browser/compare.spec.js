import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

import { expect } from '@playwright/test';

import { button, openPaused, report, run, test } from './lab.js';

const FILE = 'www/presets/scale-out.toml';
const row = (page, name) => page.getByRole('region', { name, exact: true });
const verdict = (page) => page.getByRole('status');

async function compare(page, toml = readFileSync(FILE, 'utf8')) {
  await openPaused(page);
  await run(page, toml, 0);
  await button(page, 'Compare').click();
}

test('each strategy shows the figures of its run, and opens in the playground', async ({ page }) => {
  const native = JSON.parse(execFileSync('target/release/brokerlab', ['compare', FILE, '--json']));
  await compare(page);
  await expect(verdict(page)).toContainText(/under \S+.*, against/);
  await expect(page.getByRole('region')).toHaveCount(5);
  const assignors = native.map(({ report }) => report?.groups.billing.assignor);
  expect(assignors).toEqual(['range', 'roundrobin', 'sticky', 'cooperative-sticky', 'uniform']);
  for (const { variant, report } of native) {
    const { moved, unread_ms, audit } = report.groups.billing;
    const [shownMoved, unread, , duplicated, skipped] = await row(page, variant).locator('dd').allTextContents();
    expect([shownMoved, duplicated, skipped].map(Number)).toEqual([moved, audit.duplicated, audit.skipped]);
    expect(Math.abs(parseFloat(unread) * (unread.endsWith('ms') ? 1 : 1000) - unread_ms)).toBeLessThanOrEqual(50);
    await expect(row(page, variant).locator('.lane')).toHaveCount(8);
  }

  const said = await verdict(page).textContent();
  await button(row(page, 'sticky'), 'Open this run').click();
  await expect(button(page, 'Pause')).toBeVisible();
  await page.evaluate((time) => brokerlab.seek(time), native[2].report.time_ms);
  expect(await report(page)).toEqual(native[2].report);
  await button(page, 'Compare').click();
  await expect(verdict(page)).toHaveText(said);
});

test('any setting can be varied, and a refused value says why', async ({ page }) => {
  await compare(page, readFileSync('www/presets/consumer-crash.toml', 'utf8'));
  await page.getByLabel('What to vary').selectOption('consumer:session.timeout.ms');
  const values = page.getByLabel('Values');
  await expect(values).toHaveValue(/^6000, /);
  await values.fill('6000, 20000, 2000, <b>soon</b>');
  await values.press('Enter');
  await expect(verdict(page)).toContainText(/unread .* under session.timeout.ms=6000, against .* under session.timeout.ms=20000/);
  await expect(row(page, 'session.timeout.ms=2000')).toContainText('InvalidSessionTimeoutException');
  await expect(row(page, 'session.timeout.ms=<b>soon</b>')).toContainText(/Refused: .*<b>soon<\/b>/);
  await page.getByLabel('Length of each run').fill('a while');
  await button(page, 'Run').click();
  await expect(page.getByRole('alert')).toContainText('a while');
});

test('a key that only librdkafka has can be varied', async ({ page }) => {
  await compare(page, readFileSync('www/presets/librdkafka.toml', 'utf8'));
  await page.getByLabel('What to vary').selectOption('librdkafka consumer:enable.auto.offset.store');
  await page.getByLabel('Group').selectOption('shipping');
  await expect(row(page, 'enable.auto.offset.store=true').locator('dd').last()).toHaveText('1');
  await expect(row(page, 'enable.auto.offset.store=false').locator('dd').last()).toHaveText('0');
});

test('long work shows its progress and can be cancelled', async ({ page }) => {
  await compare(page);
  await page.getByLabel('Length of each run').fill('6h');
  await button(page, 'Run').click();
  await expect.poll(() => page.getByRole('progressbar').evaluate((bar) => bar.value)).toBeGreaterThan(0);
  await button(page, 'Cancel').click();
  await expect(verdict(page)).toContainText('Cancelled');
  await expect(page.getByRole('progressbar')).toHaveCount(0);
  await page.getByLabel('Length of each run').fill('20s');
  await button(page, 'Run').click();
  await expect(page.getByRole('region')).toHaveCount(5);
});

test('what was done in the playground is part of the workload', async ({ page }) => {
  await openPaused(page);
  await button(page, 'Compare').click();
  await expect(row(page, 'range').locator('dd').first()).toHaveText('0');
  await button(page, 'Playground').click();
  await page.evaluate(() => brokerlab.seek(55_000).then(() => brokerlab.dispatch({ do: 'crash', target: 'c2' })));
  await button(page, 'Compare').click();
  await expect(page.getByText('c2 crashes')).toBeVisible();
  await expect(row(page, 'range').locator('dd').first()).toHaveText('1');
});
