import { readFileSync, readdirSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';

import { expect } from '@playwright/test';

import { button, download, open, openPaused, report, saved, storage, test } from './lab.js';

const CONFIGS = 'tests/fixtures/configs';
const paste = (page, text) => page.getByRole('textbox', { name: '1. Paste my config' }).fill(text);
const region = (page, name) => page.getByRole('region', { name, exact: true });
const findings = (page) => region(page, 'Findings').getByRole('listitem');
const review = (page) => region(page, 'What becomes of each setting');
const exported = (page) => region(page, 'Take the settings with you').locator('pre');
const SLOW = { timeout: 60_000 };

async function describe(page, numbers) {
  for (const [name, value] of Object.entries(numbers)) await page.getByLabel(name).fill(value);
}

test('the tools are fetched on first use, and a failure to fetch them can be tried again', async ({ page }) => {
  const requested = [];
  page.on('request', (request) => requested.push(request.url()));
  await open(page);
  for (const name of ['Details', 'Causes', 'Disk', 'Compare', 'Lessons', 'Playground', 'Share']) await button(page, name).click();
  await page.keyboard.press('Escape');
  expect(requested.filter((url) => url.includes('tools.wasm'))).toEqual([]);
  await page.route('**/*tools.wasm', (route) => route.fulfill({ status: 503 }), { times: 1 });
  await button(page, 'Diagnose').click();
  await expect(page.getByRole('alert')).toContainText('HTTP 503');
  await button(page, 'Try again').click();
  await expect(button(page, 'Run the trials')).toBeVisible();
  expect(page.url()).toMatch(/#diagnose$/);
});

test('a paste leads to a finding, to its moment, and to a mended config', async ({ page }) => {
  test.slow();
  await open(page, './#diagnose');
  await paste(page, 'spring:\n  kafka:\n    consumer:\n      max-poll-interval: 20s\n      max.poll.records: 10\n');
  await expect(review(page)).toContainText('Write spring.kafka.consumer.properties.max.poll.records');
  await page.getByLabel('Or paste a line from the log').fill('WARN consumer poll timeout has expired.');
  await expect(button(page, 'Keeps rebalancing')).toHaveAttribute('aria-pressed', 'true');
  await describe(page, { Instances: '2', Partitions: '2', 'Records a second': '2', 'Time per record': '100ms' });
  await button(page, 'Run the trials').click();
  const first = findings(page).first();
  await expect(first).toContainText('The group rebalances for ever', SLOW);
  await expect(first).toContainText('500 records at 100 ms each outlast max.poll.interval.ms');
  // At 40 ms, 500 records use up all of the 20 s.
  await expect(findings(page).filter({ hasText: 'Above 39 ms a record' })).toHaveCount(1);

  await button(first, 'Open it at 0:26').click();
  await expect(page.getByTestId('story')).toContainText('max.poll.interval.ms');
  await page.evaluate(() => brokerlab.saved());
  await expect.poll(async () => Math.floor((await report(page)).time_ms / 1000)).toBe(26);

  await button(page, 'Diagnose').click();
  await button(first.locator('.suggestion', { hasText: 'max.poll.records = 100' }), 'Apply and run again').click();
  await expect(findings(page).filter({ hasText: 'Above 199 ms a record' })).toHaveCount(1, SLOW);
  await expect(findings(page).filter({ hasText: 'A backlog' })).toHaveCount(1);
  await expect(exported(page)).toContainText('max-poll-records: "100"');
  await button(page, '.properties').click();
  const [, file] = await download(page, button(page, 'Download'));
  expect(String(file)).toContain('max.poll.interval.ms=20000\nmax.poll.records=100\n');
});

test('no secret of any sample reaches the page, the scenario, a link or storage', async ({ page }) => {
  await openPaused(page, './#diagnose');
  for (const name of readdirSync(CONFIGS).filter((name) => !name.endsWith('.json'))) {
    await button(page, 'Diagnose').click();
    await page.getByLabel('Choose a file').setInputFiles(`${CONFIGS}/${name}`);
    await expect(page.getByRole('textbox', { name: '1. Paste my config' })).toHaveValue(readFileSync(`${CONFIGS}/${name}`, 'utf8'));
    const shown = await review(page).textContent();
    await button(page, 'Watch it in the playground').click();
    await page.evaluate(() => brokerlab.seek(6000));
    await saved(page);
    await button(page, 'Share').click();
    await expect(page.getByRole('dialog').getByRole('textbox')).toHaveValue(/#/);
    const packed = (await page.getByRole('dialog').getByRole('textbox').inputValue()).match(/[\w-]+$/)[0];
    await page.keyboard.press('Escape');
    const link = gunzipSync(Buffer.from(packed, 'base64url')).toString();
    expect(link).toContain('Your clients under a steady load');
    const kept = await page.evaluate(() => JSON.stringify([brokerlab.scenario(), { ...localStorage }, { ...sessionStorage }]));
    const { manifest, chunks } = await storage(page);
    const all = [shown, link, kept, manifest, ...Object.values(chunks).map((bytes) => Buffer.from(bytes).toString())].join();
    expect(all, name).not.toMatch(/FAKE-SECRET|example\.invalid/);
  }
});

test('it asks whose config it is, reads a dropped UTF-16 file, and refuses a large one', async ({ page }) => {
  await open(page, './#diagnose');
  const drop = async (bytes) => {
    const dataTransfer = await page.evaluateHandle((bytes) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(bytes)], 'client.properties'));
      return transfer;
    }, bytes);
    await page.locator('main.diagnose').dispatchEvent('drop', { dataTransfer });
  };
  await drop([...Buffer.from('\ufeff# 配置\r\nretry.backoff.ms=250\r\n', 'utf16le')]);
  await button(page, 'Run the trials').click();
  await expect(page.getByRole('alert')).toContainText('does not say whose it is');
  await button(page, 'librdkafka').first().click();
  await button(page, 'Producer').click();
  await expect(exported(page)).toHaveText('# The producer\nretry.backoff.ms=250\n');
  await drop(2 << 20);
  await expect(page.getByRole('alert')).toHaveText('A config may have at most 1 MB.');
  await expect(exported(page)).toContainText('250');
});
