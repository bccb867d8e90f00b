import { expect } from '@playwright/test';

import { advance, button, card, open, openPaused, report, run, saved, story, test } from './lab.js';

const timeline = (page) => page.getByRole('slider', { name: 'Timeline' });
const clock = (page) => page.getByTestId('clock');
const seek = (page, time) => page.evaluate((time) => brokerlab.seek(time).then(brokerlab.report), time);
const scenario = (page) => page.evaluate(() => brokerlab.scenario());
const crash = (page, id) => card(page, id).getByRole('button', { name: 'Crash' }).click();
const now = async (page) => (await report(page)).time_ms;

/** The point that is this share of the way across the timeline. */
async function across(page, share) {
  const { x, y, width, height } = await timeline(page).boundingBox();
  return { x: x + width * share, y: y + height / 2 };
}

test('dragging back shows the page as it was, and playing on gives the same run', async ({ page }) => {
  await openPaused(page);
  await button(page, 'Details').click();
  const text = () => page.locator('main').innerText();
  await seek(page, 12_000);
  await crash(page, 'c2');
  await seek(page, 14_000);
  await expect(story(page)).toContainText('Nobody is reading');
  const [then, shown] = [await report(page), await text()];
  const end = await seek(page, 50_000);

  const [from, to] = [await across(page, 0.8), await across(page, 0.15)];
  await page.mouse.move(from.x, from.y);
  await page.mouse.down();
  await page.mouse.move(to.x, to.y, { steps: 8 });
  await expect.poll(() => now(page)).toBeLessThan(8000);
  await page.mouse.up();
  const dropped = await report(page);
  expect(dropped.time_ms).toBeGreaterThan(3000);
  await expect(story(page)).not.toContainText('crashed');
  await page.mouse.move(from.x, from.y);
  expect(await report(page)).toEqual(dropped);

  expect(await seek(page, 14_000)).toEqual(then);
  await expect.poll(text).toBe(shown);
  await page.getByLabel('Speed').selectOption('100');
  await button(page, 'Play').click();
  await expect.poll(() => now(page)).toBeGreaterThan(50_000);
  expect(await seek(page, 50_000)).toEqual(end);
});

test('the keyboard moves through time, and a second slider spans a long run', async ({ page }) => {
  await openPaused(page);
  await seek(page, 30_000);
  const whole = page.getByRole('slider', { name: 'The whole run' });
  await expect(whole).toHaveCount(0);
  const keys = { ArrowLeft: '0:29.0', 'Shift+ArrowRight': '0:29.1', PageDown: '0:19.1', Home: '0:00.0', End: '0:30.0' };
  for (const [key, time] of Object.entries(keys)) {
    await timeline(page).press(key);
    await expect(clock(page)).toHaveText(time);
  }
  await seek(page, 600_000);
  await whole.click();
  await expect.poll(async () => Math.abs((await now(page)) - 300_000)).toBeLessThan(2000);
  await expect(timeline(page)).toHaveAttribute('aria-valuetext', /of 10:00\.0$/);
});

test.describe('on a phone @chromium', () => {
  test.use({ viewport: { width: 375, height: 667 }, hasTouch: true, isMobile: true });

  test('a finger drags the timeline sideways, and scrolls the page upwards', async ({ page }) => {
    await openPaused(page);
    await seek(page, 50_000);
    const session = await page.context().newCDPSession(page);
    const swipe = async (dx, dy) => {
      await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
      const { x, y } = await across(page, 0.7);
      await session.send('Input.dispatchTouchEvent', { type: 'touchStart', touchPoints: [{ x, y }] });
      for (const part of [0.25, 0.5, 0.75, 1]) {
        await session.send('Input.dispatchTouchEvent', { type: 'touchMove', touchPoints: [{ x: x + dx * part, y: y + dy * part }] });
      }
      await session.send('Input.dispatchTouchEvent', { type: 'touchEnd', touchPoints: [] });
    };
    await swipe(-120, 0);
    await expect.poll(() => now(page)).toBeLessThan(15_000);
    const dragged = await now(page);
    await swipe(0, 100);
    expect(await now(page)).toBe(dragged);
  });
});

test('acting in the past starts a new future, which can be undone and redone', async ({ page }) => {
  await openPaused(page);
  await expect(button(page, 'Undo')).toHaveCount(0);
  const untouched = await scenario(page);
  await seek(page, 20_000);
  await crash(page, 'c2');
  const first = await seek(page, 40_000);
  const past = await seek(page, 10_000);

  await crash(page, 'c1');
  await expect(timeline(page)).toHaveAttribute('aria-valuemax', '10000');
  const second = await seek(page, 40_000);
  expect([second.consumers.c1.state, second.consumers.c2.state]).toEqual(['crashed', 'running']);
  const branched = await scenario(page);
  expect(branched).not.toContain('target = "c2"');

  await button(page, 'Undo').click();
  await expect.poll(() => report(page)).toEqual(past);
  await expect(timeline(page)).toHaveAttribute('aria-valuemax', '40000');
  expect(await seek(page, 40_000)).toEqual(first);
  await page.keyboard.press('Control+z');
  await expect.poll(() => scenario(page)).toBe(untouched);
  await expect(button(page, 'Undo')).toBeDisabled();
  await button(page, 'Redo').click();
  await page.keyboard.press('Control+Shift+Z');
  await expect.poll(() => report(page)).toEqual(second);
  expect(await run(page, branched, 40_000)).toEqual(second);
});

test('choosing another scenario and switching strategy can be undone', async ({ page }) => {
  await openPaused(page);
  await button(page, 'Details').click();
  const before = await seek(page, 9000);
  await page.getByLabel('Assignment strategy of billing').selectOption('sticky');
  const switched = await advance(page, 10_000);
  expect(switched.groups.billing.assignor).toBe('sticky');
  await button(page, 'First look').click();
  await page.getByRole('dialog').getByRole('button', { name: 'Scale out' }).click();
  await button(page, 'Undo').click();
  await expect.poll(() => report(page)).toEqual(switched);
  await button(page, 'Undo').click();
  await expect.poll(() => report(page)).toEqual(before);
  expect((await advance(page, 10_000)).groups.billing.assignor).toBe('range');
});

test('what is selected may not exist yet in the past', async ({ page }) => {
  await openPaused(page);
  await seek(page, 5000);
  const consumer = { id: 'late', subscribe: ['orders'], config: { 'group.id': 'audit' } };
  await page.evaluate((consumer) => brokerlab.dispatch({ do: 'add', consumer }), consumer);
  await seek(page, 15_000);
  await card(page, 'late').getByRole('button', { name: 'late' }).click();
  await expect(page.locator('.delivery')).toContainText('audit');
  await seek(page, 4000);
  await expect(card(page, 'late')).toHaveCount(0);
  await expect(page.locator('.delivery')).toContainText('billing');
  await button(page, 'Restart').click();
  await expect(clock(page)).toHaveText('0:00.0');
  await timeline(page).press('End');
  await expect(page.locator('.delivery')).toContainText('audit');
});

test('the past is the same over evicted chunks and after a reload', async ({ page }) => {
  test.slow();
  const heavy = `
    topics = [{ name = "orders", partitions = 2 }]
    producers = [{ id = "p1", topic = "orders", rate = 200, value_size = 2000, keys = 9 }]
    [[consumers]]
    id = "c1"
    subscribe = ["orders"]
    start = "15s"
    work = 2
    config = { "group.id" = "billing", "auto.offset.reset" = "earliest", "max.partition.fetch.bytes" = 100000 }`;
  const chunksRead = () => page.evaluate(() => brokerlab.storage().chunks_read);
  await open(page, './?cache=1');
  const early = await run(page, heavy, 19_000);
  const late = await seek(page, 29_000);
  await advance(page, 1000);
  await saved(page);
  const read = await chunksRead();
  expect([await seek(page, 19_000), await seek(page, 29_000)]).toEqual([early, late]);
  expect(await chunksRead()).toBeGreaterThan(read);

  await seek(page, 19_000);
  await saved(page);
  await open(page, './?cache=1');
  expect(await report(page)).toEqual(early);
  await expect(timeline(page)).toHaveAttribute('aria-valuemax', '30000');
  expect(await seek(page, 29_000)).toEqual(late);
  const beyond = await seek(page, 40_000);
  expect(await run(page, await scenario(page), 40_000)).toEqual(beyond);
});
