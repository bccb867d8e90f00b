// Links to a moment, and the HTML that embeds a run.

import { readFileSync } from 'node:fs';
import { gunzipSync, gzipSync } from 'node:zlib';

import { expect } from '@playwright/test';

import { advance, button, card, leave, native, notice, open, openPaused, report, run, saved, storage, test } from './lab.js';

const GROUP = readFileSync('www/presets/group-of-three.toml', 'utf8');
const linkTo = (text) => `./#share/1/${gzipSync(text).toString('base64url')}`;
const moment = (fields) => JSON.stringify({ engine: '0', scenario: GROUP, authored_events: 0, time_ms: 5000, played_to_ms: 5000, ...fields });

async function share(page) {
  await button(page, 'Share').click();
  const link = await page.getByRole('textbox', { name: 'Link' }).inputValue();
  await button(page, 'Close').click();
  return link;
}

async function inAnotherBrowser(browser, link) {
  const page = await browser.newPage();
  await open(page, link);
  return page;
}

test('a link gives the same run at the same moment, with what was done before and after it', async ({ page, browser }) => {
  await open(page);
  await run(page, GROUP, 6000);
  await button(card(page, 'c2'), 'Crash').click();
  await advance(page, 3000);
  await saved(page);
  await openPaused(page);
  await advance(page, 4000);
  await button(card(page, 'c3'), 'Crash').click();
  const latest = await advance(page, 20_000);
  const shown = await advance(page, -21_500);

  const other = await inAnotherBrowser(browser, await share(page));
  expect(await report(other)).toEqual(shown);
  await expect(other.getByTestId('clock')).toHaveText('0:11.5');
  await expect(notice(other)).toContainText('This run came by a link. Try anything');
  expect(await advance(other, 21_500)).toEqual(latest);
  expect(await other.evaluate(() => indexedDB.databases())).toEqual([]);
  await other.close();
});

test('Share pauses a playing run and copies its link', async ({ page, context }) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
  await open(page);
  await expect.poll(async () => (await report(page)).time_ms).toBeGreaterThan(100);
  await button(page, 'Share').click();
  await button(page, 'Copy').click();
  await expect(page.getByRole('dialog')).toContainText('Copied.');
  const [, packed] = (await page.evaluate(() => navigator.clipboard.readText())).split('#share/1/');
  const { time_ms, digest } = await report(page);
  expect(JSON.parse(gunzipSync(Buffer.from(packed, 'base64url')))).toMatchObject({ time_ms, digest });
});

test('a link made in the middle of a change of strategy finishes it', async ({ page, browser }) => {
  await open(page);
  await run(page, GROUP, 6000);
  await button(page, 'Details').click();
  await page.locator('.membership select').selectOption('cooperative-sticky');
  const other = await inAnotherBrowser(browser, await share(page));
  const later = await advance(page, 15_000);
  expect(later.groups.billing).toMatchObject({ state: 'Stable', assignor: 'cooperative-sticky' });
  expect(await advance(other, 15_000)).toEqual(later);
  await other.close();
});

for (const how of ['in a new page', 'in the page that has the workspace']) {
  test(`a link opened ${how} never overwrites it, and can be kept beside it`, async ({ page }) => {
    await open(page);
    await run(page, 'title = "Mine"\ntopics = [{ name = "t" }]\nproducers = [{ id = "p", topic = "t", rate = 9 }]', 7000);
    if (how === 'in a new page') await saved(page).then(() => leave(page));
    await open(page, linkTo(moment({})));
    await expect(notice(page)).toContainText('came by a link');
    expect(await report(page)).toEqual(native(GROUP, 5000));
    await button(card(page, 'c1'), 'Crash').click();
    await advance(page, 2000);
    await expect(saved(page)).rejects.toThrow('not saved');

    await button(page, 'Keep as a new workspace').click();
    await expect(page.getByTestId('saved')).toHaveText(/^Saved in this browser/);
    expect(page.url()).not.toContain('#');
    await leave(page);
    expect(JSON.parse((await storage(page)).manifest)).toMatchObject({ now: 7000, boots: 0, scenario: expect.stringContaining('Mine') });
    expect(await openPaused(page)).toMatchObject({ time_ms: 7000, consumers: { c1: { state: 'crashed' } } });
  });
}

test('from a link the way leads back to the workspace, and a run that differs says so', async ({ page }) => {
  await open(page);
  await run(page, 'title = "Mine"', 7000);
  await open(page, linkTo(moment({ digest: '0123456789abcdef' })));
  await expect(notice(page)).toContainText('differs from what its sender saw');
  await button(page, 'Go to my workspace').click();
  await expect(page.locator('header .scenario')).toHaveText('Mine');
  await expect(notice(page)).toHaveCount(0);
  await saved(page);
});

test('Back and Forward go between the workspace and a link, and the lessons keep its run @chromium', async ({ page }) => {
  await open(page);
  await run(page, 'title = "Mine"', 7000);
  await open(page, linkTo(moment({})));
  const [link, later] = [page.url(), await advance(page, 2000)];
  await button(page, 'Lessons').click();
  await button(page, 'Playground').click();
  await expect(page).toHaveURL(link);
  await page.goBack();
  await page.goBack();
  await expect(notice(page)).toContainText('came by a link');
  expect(await report(page)).toEqual(later);
  await page.goBack();
  await expect(page.locator('header .scenario')).toHaveText('Mine');
  await page.goForward();
  await expect(page.getByTestId('clock')).toHaveText('0:05.0');
});

test('a long replay says where it is going, and Share meanwhile gives that moment', async ({ page }) => {
  await page.goto(linkTo(moment({ time_ms: 80_000_000, played_to_ms: 80_000_000 })));
  await expect(notice(page)).toContainText('replayed from its start up to 22:13:20');
  const [, packed] = (await share(page)).split('#share/1/');
  expect(JSON.parse(gunzipSync(Buffer.from(packed, 'base64url'))).time_ms).toBe(80_000_000);
});

test('a link that cannot be opened says why, and the workspace opens', async ({ page }) => {
  await open(page);
  await run(page, 'title = "Mine"', 1000);
  await saved(page);
  const whole = linkTo(moment({}));
  const cases = [
    [whole.slice(0, -200), 'incomplete or damaged'],
    [whole.slice(0, -2), 'incomplete or damaged'],
    [linkTo('{}'), 'incomplete or damaged'],
    [whole.replace('/1/', '/2/'), 'newer brokerlab (link format 2)'],
    [linkTo(Buffer.alloc(40 << 20)), 'unpacks to more than'],
    [`./#share/1/${'A'.repeat(64_001)}`, 'longer than the limit'],
    [linkTo(moment({ scenario: 'seed = "<b>x</b>"' })), '<b>x</b>'],
  ];
  for (const [index, [link, message]] of cases.entries()) {
    if (index % 2 === 0) await leave(page);
    await open(page, link);
    await expect(notice(page)).toContainText(message);
    await expect(page.locator('header .scenario')).toHaveText('Mine');
    await button(page, 'Dismiss').click();
  }
});

test('a run too large for a link is offered as a file', async ({ page }) => {
  await open(page);
  const noise = Array.from({ length: 12_000 }, (_, index) => Math.sin(index).toString(36).slice(3)).join('');
  await run(page, `# ${noise}`, 0);
  await button(page, 'Share').click();
  await expect(page.getByRole('alert')).toContainText('too large for a link');
  await expect(button(page, 'Download the scenario')).toBeVisible();
});

test('a link of format 1 opens', async ({ page }) => {
  await open(page, `./#${readFileSync('tests/fixtures/link-1.txt', 'utf8')}`);
  expect(await report(page)).toMatchObject({ time_ms: 9000, consumers: { c2: { state: 'crashed' } } });
});

for (const title of ['An incident', '</script><img src=x onerror=alert(1)> & {{ "x" }}']) {
  test(`Embed's preview, element and iframe all show the run called ${title}`, async ({ page }) => {
    await open(page);
    await run(page, GROUP.replace(/title = .*/, `title = '${title}'`), 6000);
    await button(card(page, 'c2'), 'Crash').click();
    const shown = await advance(page, 3000);
    await button(page, 'Embed').click();
    await page.getByLabel('Play by itself').uncheck();
    await page.getByLabel('Start at 0:09.0').check();
    await page.getByRole('dialog').getByRole('combobox').selectOption('lag');
    const isShown = async (scope) => {
      await expect(scope.getByTestId('pane')).toContainText('Lag');
      expect(await scope.locator('broker-lab').evaluate((lab) => lab.ready.then(() => lab.report()))).toEqual(shown);
      expect(await scope.locator('broker-lab').evaluate((lab) => lab.scenario())).toContain(title);
    };
    await isShown(page.frameLocator('iframe'));

    const html = page.getByRole('textbox', { name: 'HTML to paste' });
    const element = await html.inputValue();
    await page.getByLabel('As an iframe').check();
    await expect(html).toHaveValue(/^<iframe/);
    for (const snippet of [element, await html.inputValue()]) {
      await page.route('**/host.html', (route) => route.fulfill({ contentType: 'text/html', body: snippet }));
      await page.goto('./host.html');
      await isShown(snippet === element ? page : page.frameLocator('iframe'));
      await expect(page.locator('img')).toHaveCount(0);
    }
  });
}
