import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

import { expect } from '@playwright/test';

import { advance, button, card, open, openPaused, overflow, report, story, test } from './lab.js';

const pixels = (page) => page.locator('.floor canvas').first().evaluate((canvas) => canvas.toDataURL());
test('it opens already running, with records flowing and nothing to scroll', async ({ page }) => {
  await page.setViewportSize({ width: 1280, height: 720 });
  await open(page);
  await expect(page.getByText('This is Kafka, simulated in your tab.')).toBeVisible();
  await expect(page.getByTestId('counts')).toHaveText(/^[1-9]\d* processed/);
  await expect(page.getByTestId('saved')).toHaveText(/^Saved/);
  const before = await pixels(page);
  await expect.poll(() => pixels(page)).not.toBe(before);
  expect(await overflow(page)).toEqual({ x: 0, y: 0 });
  expect(await page.locator('.stage').evaluate((stage) => stage.scrollHeight - stage.clientHeight)).toBe(0);
});

test('before the wasm has come, the page says what it is', async ({ page }) => {
  await page.route('**/*.wasm', () => {});
  await page.goto('./', { waitUntil: 'commit' });
  await expect(page.getByText("A producer appends records to a topic's partitions")).toBeVisible();
});

test('it plays before the rest of its code has come (if not, run ./dev profile)', async ({ page }) => {
  const compiler = execFileSync('rustc', ['--version'], { encoding: 'utf8' });
  test.skip(!readFileSync('scripts/uncalled.txt', 'utf8').startsWith(compiler), 'another compiler makes other functions');
  const held = new Promise((resolve) => void page.route('**/*-rest.wasm', resolve));
  await page.goto('./');
  await expect(page.getByTestId('clock')).toHaveText(/^0:06/, { timeout: 15_000 });
  await button(page, 'Pause').click();
  await button(page, 'Play').click();
  await (await held).continue();
  await expect(page.getByTestId('saved')).toHaveText(/^Saved/);
});

test('a click that needs the rest of the code fetches it at once', async ({ page }) => {
  await page.route('**/*-rest.wasm', (route) => route.request().resourceType() === 'xhr' && route.continue());
  await page.goto('./');
  await button(page, 'Details').click();
  await expect(button(page, 'Causes')).toBeVisible();
});

test('code that cannot be fetched is not called a fault', async ({ context }) => {
  // A page of its own, since this one is meant to throw.
  const page = await context.newPage();
  await page.route('**/*-rest.wasm', (route) => route.fulfill({ status: 404 }));
  await page.goto('./');
  await expect(page.getByText('Its code could not be fetched')).toBeVisible();
  await expect(page.locator('#fatal').getByRole('link')).toHaveText(['Reload'], { useInnerText: true });
  await expect(page.locator('#fatal').getByRole('button')).toHaveCount(0);
});

test('it links to what is checked against real Kafka, and that page to the rest of the manual', async ({ page }) => {
  await open(page);
  const opening = page.waitForEvent('popup');
  await page.getByRole('link', { name: 'How true is this?' }).click();
  const manual = await opening;
  await expect(manual.getByRole('heading', { name: 'Simplifications' })).toBeVisible();
  await manual.locator('a[href="real.html"]').first().click();
  await expect(manual.getByRole('heading', { name: 'Your own cluster' })).toBeVisible();
});

test('a Kafka term explains itself on hover and on focus', async ({ page }) => {
  await open(page);
  await page.locator('.intro .term', { hasText: 'commit' }).hover();
  await expect(page.getByRole('tooltip')).toContainText('the offset of the next record to read');
  await page.locator('.intro .term', { hasText: 'producer' }).focus();
  await expect(page.getByRole('tooltip')).toContainText('writes records');
  await page.keyboard.press('Escape');
  await expect(page.getByRole('tooltip')).toHaveCount(0);
});

test('crashing a consumer leads to a wait, a rebalance and repeated records', async ({ page }) => {
  await openPaused(page);
  await advance(page, 8000);
  await button(card(page, 'c2'), 'Crash this consumer').click();
  await expect(card(page, 'c2')).toContainText('dead, still a member');
  await expect(story(page)).toContainText('Nobody is reading orders-2');
  await expect(story(page)).toContainText('processed but not committed');

  await button(page, 'Details').click();
  await button(page, 'Next event').click();
  await expect(story(page)).toContainText('The coordinator gave up on c2');
  await expect(page.getByTestId('group-state')).toContainText('PreparingRebalance');

  await page.getByLabel('Speed').selectOption('10');
  await button(page, 'Play').click();
  await expect(story(page)).toContainText(/c1 processed \d+ records? of orders-2 again/);
  await expect(page.getByTestId('delivery.duplicated')).toHaveText(/^[1-9]/);
  const { consumers, groups } = await report(page);
  expect(consumers.c1.assignment).toEqual(['orders-0', 'orders-1', 'orders-2']);
  expect(groups.billing.rebalances.at(-1)).toMatchObject({ reason: 'session-timeout', revoked: 2, moved: 1 });
});

test('it can be driven by keyboard alone', async ({ page }) => {
  await open(page);
  const tabTo = async (text) => {
    const focused = () => page.evaluate(() => document.activeElement.textContent);
    for (let presses = 0; presses < 80 && (await focused()) !== text; presses++) await page.keyboard.press('Tab');
    expect(await focused()).toBe(text);
  };
  await tabTo('Send your own');
  await page.keyboard.press('Enter');
  await expect(page.getByLabel('Key')).toBeFocused();
  await page.keyboard.type('ada\n');
  await expect(story(page)).toContainText('p1 sent your record to orders-');
  await expect(button(page, 'Send your own')).toBeFocused();
  await tabTo('Crash this consumer');
  await page.keyboard.press('Space');
  await expect(button(page, 'Start it again')).toBeFocused();
  await tabTo('Pause');
  await page.keyboard.press('Enter');
  await expect(button(page, 'Play')).toBeFocused();
});

test('at 375 px nothing is wider than the screen, and the controls stay in sight', async ({ page }) => {
  await page.setViewportSize({ width: 375, height: 667 });
  await open(page);
  expect((await overflow(page)).x).toBe(0);
  await button(card(page, 'c2'), 'Crash this consumer').click();
  await expect(story(page)).toBeInViewport();
  await button(card(page, 'c1'), 'c1').click();
  await expect(button(page, 'Stop')).toBeInViewport();
  expect((await overflow(page)).x).toBe(0);
});

test('the canvas follows the colour scheme @chromium', async ({ page }) => {
  await openPaused(page);
  await advance(page, 3000);
  const lane = () =>
    page.locator('canvas.timeline').evaluate((canvas) => canvas.getContext('2d').getImageData(canvas.width - 5, 25, 1, 1).data[0]);
  await expect.poll(lane).toBeGreaterThan(200);
  await page.emulateMedia({ colorScheme: 'dark' });
  await expect.poll(lane).toBeLessThan(60);
});

test('with reduced motion nothing travels @chromium', async ({ page }) => {
  // How many different pictures the canvas shows while the messages of one paused moment come and go.
  const pictures = async (reducedMotion) => {
    await page.emulateMedia({ reducedMotion });
    await openPaused(page);
    await advance(page, 3000);
    return page.evaluate(async () => {
      const frame = () => new Promise(requestAnimationFrame);
      await new Promise((resolve) => setTimeout(resolve, 1100));
      brokerlab.dispatch({ do: 'send', target: 'p1' });
      await brokerlab.seek(brokerlab.report().time_ms + 20);
      const seen = new Set();
      for (const start = performance.now(); performance.now() - start < 1100; await frame()) {
        seen.add([...document.querySelectorAll('.floor canvas')].map((canvas) => canvas.toDataURL()).join());
      }
      return seen.size;
    });
  };
  // Before, after, and one picture as each of the five kinds of message ends.
  expect(await pictures('reduce')).toBeLessThanOrEqual(7);
});
