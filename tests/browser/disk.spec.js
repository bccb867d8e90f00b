import { execFileSync } from 'node:child_process';
import { readFileSync, readdirSync } from 'node:fs';
import { join, relative } from 'node:path';

import { expect } from '@playwright/test';
import { Uint8ArrayReader, Uint8ArrayWriter, ZipReader } from '@zip.js/zip.js';

import { button, download, notice, openPaused, overflow, run, saved, test } from './lab.js';

/** Batches of 88 bytes with one record each: 22 fill a segment, and every fourth is indexed. */
const SMALL = `
[[topics]]
name = "orders"
config = { "segment.bytes" = 2000, "index.interval.bytes" = 300 }

[[producers]]
id = "p1"
topic = "orders"
rate = 10
value_size = 20
`;

const prefilled = (records, size, config = '') => `
[[topics]]
name = "orders"
prefill = { records = ${records}, over = "1d", value_size = ${size} }
config = { ${config} }
`;

const part = (page, name) => page.locator(`[data-part="disk.${name}"]`);
const marked = (page, name) => part(page, name).locator('tr[aria-current]');
const sentence = (page) => part(page, 'lookup').locator('[aria-current="step"] p');
const chunksRead = (page) => page.evaluate(() => brokerlab.storage().chunks_read);

async function openDisk(page, toml, time, url) {
  await openPaused(page, url);
  await run(page, toml, time);
  await button(page, 'Details').click();
  await button(page.getByRole('group', { name: 'Views' }), 'Disk').click();
}

async function find(page, offset) {
  await page.getByLabel('Find offset').fill(String(offset));
  await page.keyboard.press('Enter');
}

/** Every file under a folder, by its path within it. */
function tree(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map((entry) => join(entry.parentPath, entry.name));
  return new Map(paths.map((path) => [relative(folder, path), readFileSync(path)]));
}

function exported(toml, time) {
  const folder = test.info().outputPath('exported');
  execFileSync('target/release/brokerlab', ['run', '-', '--until', String(time), '--export', folder], { input: toml });
  return tree(folder);
}

/** Each entry's CRC is checked as it is unpacked. */
async function downloaded(page, name) {
  const [, file] = await download(page, button(page, name));
  const bytes = new Uint8Array(file);
  const zip = new ZipReader(new Uint8ArrayReader(bytes), { checkCrc32: true, useWebWorkers: false });
  const files = new Map();
  for (const entry of await zip.getEntries()) files.set(entry.filename, Buffer.from(await entry.getData(new Uint8ArrayWriter())));
  return files;
}

function expectSame(files, expected) {
  expect([...files.keys()].sort()).toEqual([...expected.keys()].sort());
  expect([...files.keys()].filter((path) => !files.get(path).equals(expected.get(path)))).toEqual([]);
}

for (const viewport of [{ width: 1280, height: 720 }, { width: 375, height: 740 }]) {
  test(`an offset is found in three steps at ${viewport.width} px`, async ({ page }) => {
    await page.setViewportSize(viewport);
    await openDisk(page, SMALL, 6000);
    await expect(part(page, 'files').locator('tbody tr')).toHaveText([/^0{20}1936/, /^0{18}221936/, /^0{18}44active/]);

    await find(page, 40);
    await expect(sentence(page)).toContainText('offset 40 is in segment 22');
    await expect(marked(page, 'files')).toContainText('00000000000000000022');
    await expect(marked(page, 'index')).toHaveCount(0);

    await button(page, 'Next').click();
    await expect(sentence(page)).toContainText('is offset 38 (22 + 16), which points to byte 1408');
    await expect(marked(page, 'index').locator('td')).toHaveText(['16', '38≤ 40', '1408']);

    await button(page, 'Next').click();
    await expect(sentence(page)).toContainText('scans 3 batches, and finds offset 40 in the one that begins at byte 1584');
    await expect(part(page, 'log').locator('.scanned td:first-child')).toHaveText(['1408start', '1496', '1584found']);
    await part(page, 'log').scrollIntoViewIfNeeded();
    await expect(marked(page, 'log')).toBeInViewport({ ratio: 0.9 });
    await expect(button(page, 'Next')).toBeDisabled();
    expect((await overflow(page)).x).toBe(0);

    await button(page, 'Back').click();
    await expect(part(page, 'log').locator('.scanned')).toHaveCount(1);

    await find(page, 23);
    await button(page, 'Next').click();
    await expect(sentence(page)).toContainText('has no entry at or below 23');
    await find(page, 999);
    await expect(part(page, 'lookup')).toContainText('Offset 999 is not in this log, which holds offsets 0 to 59.');
  });
}

test('files open, pages turn, and typing survives a run that plays', async ({ page }) => {
  await openDisk(page, SMALL, 200_000);
  await button(part(page, 'files'), 'Last page').click();
  await button(page, '00000000000000001958.timeindex, 72 bytes').click();
  await expect(part(page, 'index').getByRole('heading')).toHaveText('00000000000000001958.timeindex');
  await expect(part(page, 'index').locator('tbody td:last-child')).toHaveText(['1962', '1966', '1970', '1974', '1978', '1979']);
  await expect(part(page, 'log').locator('tbody tr').first()).toContainText('1958–1958');

  await page.evaluate(() => brokerlab.play());
  await page.getByLabel('Find offset').pressSequentially('1234', { delay: 150 });
  await page.keyboard.press('Enter');
  await expect(sentence(page)).toContainText('offset 1234 is in segment 1232');
  await expect(marked(page, 'files')).toBeInViewport();
});

test('a download is what --export writes', async ({ page }) => {
  const toml = readFileSync('www/presets/consumer-crash.toml', 'utf8');
  await openDisk(page, toml, 30_000);
  const expected = exported(toml, 30_000);
  expectSame(await downloaded(page, 'Whole cluster'), expected);

  await page.getByLabel('Partition to browse').selectOption('2');
  const [broker] = await page.getByLabel('Broker whose copy to show').selectOption({ index: 1 });
  const directory = [...expected].filter(([path]) => path.startsWith(`broker-${broker}/orders-2/`));
  expect(directory.length).toBeGreaterThan(0);
  expectSame(await downloaded(page, 'This directory'), new Map(directory));
});

test('a log many times the cache is looked up and downloaded', async ({ page }) => {
  test.setTimeout(90_000);
  const toml = prefilled(8000, 1000, '"segment.bytes" = 3000000');
  await openDisk(page, toml, 100, './?cache=1');
  await saved(page);
  const before = await chunksRead(page);
  await find(page, 4321);
  await expect(sentence(page)).toContainText('offset 4321 is in segment');
  await button(page, 'Next').click();
  await expect(marked(page, 'index')).toHaveCount(1);
  await button(page, 'Next').click();
  await expect(marked(page, 'log')).toContainText('found');
  const read = (await chunksRead(page)) - before;
  expect(read).toBeGreaterThan(0);
  expect(read).toBeLessThan(20);

  expectSame(await downloaded(page, 'Whole cluster'), exported(toml, 100));
  expect(await page.evaluate(() => brokerlab.storage().cached_bytes)).toBeLessThanOrEqual(1 << 20);
});

test('a download past the limit is refused at once', async ({ page }) => {
  test.setTimeout(90_000);
  // Twelve replicas share their bytes here, but not in a zip.
  const toml = `[cluster]\nbrokers = 12\n${prefilled(220, 100_000)}replication_factor = 12\n`;
  await openDisk(page, toml, 100);
  await button(page, 'Whole cluster').click();
  await expect(page.getByTestId('pane').getByRole('alert')).toContainText(/That is 264\.\d MB in \d+ files, and a download holds at most 250 MB/);
  expect((await downloaded(page, 'This directory')).size).toBe(3);
  await expect(page.getByTestId('pane').getByRole('alert')).toHaveCount(0);
});

test('a new future ends a download of the old one, and damages nothing', async ({ page }) => {
  test.setTimeout(90_000);
  const toml = SMALL.replace('value_size = 20', 'value_size = 50000').replace(/^config.*$/m, '');
  await openDisk(page, toml, 20_000, './?cache=1');
  await saved(page);
  await button(page, 'Whole cluster').evaluate(async (download) => {
    download.click();
    await brokerlab.seek(0);
    brokerlab.dispatch({ do: 'crash', target: 'p1' });
  });
  await expect(page.getByTestId('pane').getByRole('alert')).toContainText('The run was changed');
  await saved(page);
  await expect(notice(page)).toHaveCount(0);
});
