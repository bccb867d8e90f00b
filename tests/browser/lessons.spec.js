// Lessons as a visitor takes them: predictions, goals, addresses, progress and their own files.

import { readFileSync } from 'node:fs';

import { expect } from '@playwright/test';

import { button, card, enter, notice, open, overflow, report, run, saved, storage, test } from './lab.js';

const course = JSON.parse(readFileSync('www/lessons/index.json', 'utf8'));
const example = readFileSync('docs/lessons.md', 'utf8').split('````markdown\n')[1].split('````')[0];

const guide = (page) => page.locator('.guide');
const outcome = (page) => page.getByTestId('outcome');
const heading = (page) => guide(page).getByRole('heading');
const entry = (page, id) => page.locator(`[data-lesson="${id}"]`);
// It may have got there by itself, and then the button is disabled.
const toTheEnd = (page) => button(page, 'To the end').evaluate((element) => element.click());
const file = (name, text) => ({ name, mimeType: 'text/plain', buffer: Buffer.from(text) });
const pick = (page, ...files) => page.locator('input[type=file]').setInputFiles(files);

async function next(page) {
  const title = await heading(page).innerText();
  await page.locator('.way > .primary').click();
  await expect(heading(page)).not.toHaveText(title);
}

/** Takes whatever step is on show: the last choice, the button, or "Show me". */
async function take(page) {
  await expect(heading(page)).toBeVisible();
  const prompt = guide(page).locator('.choices button, .begin, .help .chip').last();
  if (await prompt.count()) await prompt.click();
  await page.locator('.scene select').last().evaluate((speed) => {
    speed.value = '1000';
    speed.dispatchEvent(new Event('change', { bubbles: true }));
  });
  await expect(page.locator('.way > .primary')).toBeVisible();
}

test('the lesson on offsets, from the list to its end', async ({ page }) => {
  await open(page);
  await button(page, 'Lessons').click();
  await expect(page.locator('.core li')).toHaveCount(6);
  await entry(page, 'offsets').click();
  await expect(page).toHaveURL(/#lessons\/offsets\/position$/);
  await expect(heading(page)).toBeFocused();
  await expect(page.locator('[data-pointed]')).toHaveText(/orders-0/);
  await expect(button(page, 'Crash this consumer')).toBeHidden();
  await expect(outcome(page)).toContainText("c1's position is 5", { timeout: 15_000 });
  await expect(page.getByTestId('clock')).toHaveText('0:04.6');

  await next(page);
  await expect(page.locator('.producers')).toBeHidden();
  await expect(button(page, 'Play')).toBeDisabled();
  await button(page, '4, the last that it processed').click();
  await expect(outcome(page)).toContainText('Not this time.Almost. A commit names the next record');
  await expect(page.locator('.choices .right')).toContainText('5, the next that it will read');

  await next(page);
  await toTheEnd(page);
  await expect(page.getByTestId('pane')).toContainText('offset=10');

  await next(page);
  await expect(card(page, 'c1')).toContainText('waiting in poll()');
  await button(page, '10, the committed offset').click();
  await toTheEnd(page);
  await expect(outcome(page)).toContainText('Right.');
  await expect(outcome(page)).toContainText('So 4 records were processed twice');
  await page.getByRole('slider').press('Home');
  await expect(card(page, 'c1')).toContainText('dead, still a member');

  await next(page);
  await button(page, 'Crash c1').click();
  await button(page, 'Start c1').click();
  await toTheEnd(page);
  await expect(outcome(page)).toHaveText('Not yet.');
  await expect(page.locator('.goal .wrong')).toHaveText('No record was processed twicethis run: 4');
  await expect(page.getByTestId('counts')).toContainText('4 duplicated');
  await button(page, 'Hint').click();
  await expect(guide(page)).toContainText('What turns them grey?');
  await button(page, 'Try again').click();
  await button(page, 'Stop c1').click();
  await button(guide(page), 'Play').click();
  await expect(card(page, 'c1')).toContainText('stopped');
  await button(page, 'Start c1').click();
  await toTheEnd(page);
  await expect(outcome(page)).toContainText('Goal met.');
  await expect(page.getByTestId('counts')).toContainText('0 duplicated');

  await button(page, 'All lessons').click();
  await expect(entry(page, 'offsets')).toContainText('Finished');
});

for (const [id, language, width] of [
  ['partitions', 'en', 375],
  ['rebalance', 'zh-CN', 1280],
  ['disk', 'en', 1280],
  ['rebalance-storm', 'zh-CN', 375],
  ['acks', 'en', 375],
  ['compaction', 'zh-CN', 1280],
  ['transactions', 'en', 1280],
  ['access', 'zh-CN', 375],
]) {
  test(`${id} can be clicked through in ${language}, ${width} px wide`, async ({ page }) => {
    await page.setViewportSize({ width, height: 720 });
    await open(page, `./?lang=${language}#lessons/${id}`);
    await expect(heading(page)).toHaveText(language === 'en' ? /^[ -~]+$/ : /\p{Script=Han}/u);
    const steps = await page.locator('.dots li').count();
    for (let step = 1; step <= steps; step++) {
      await take(page);
      await expect(page.locator('.dots .done')).toHaveCount(step);
      await expect(page.locator('.way > .primary')).toBeInViewport();
      await expect(guide(page).locator('.value', { hasText: '–' })).toHaveCount(0);
      expect((await overflow(page)).x).toBe(0);
      if (step < steps) await next(page);
    }
    await expect(notice(page)).toHaveCount(0);
  });
}

test('the list has every lesson, and nothing of them is fetched before it is asked for', async ({ page }) => {
  const fetched = [];
  page.on('request', (request) => fetched.push(request.url()));
  await open(page);
  expect(fetched.filter((url) => url.includes('lessons/'))).toEqual([]);
  await button(page, 'Lessons').click();
  await expect(page.locator('[data-lesson]')).toHaveCount(course.flatMap((subject) => subject.lessons).length);
  expect(fetched.filter((url) => url.includes('zh-CN'))).toEqual([]);
  await expect(entry(page, 'assignors')).toBeInViewport({ ratio: 1 });
  const tops = await page.locator('.catalogue section').evaluateAll((all) => all.map((section) => section.offsetTop));
  expect(tops).toEqual([...new Set(tops)].sort((a, b) => a - b));
});

test('each step has an address, and back, reload and restart work', async ({ page }) => {
  await open(page, './#lessons/offsets/commit');
  await take(page);
  await next(page);
  await page.goBack();
  await expect(heading(page)).toHaveText('The first commit');
  await expect(outcome(page)).toBeEmpty();
  await button(page, 'Back').click();
  await take(page);
  await page.reload();
  await expect(heading(page)).toHaveText('A consumer keeps its own place');

  await button(page, 'Lessons').click();
  await expect(entry(page, 'offsets')).toContainText('2 of 5 steps done');
  await entry(page, 'offsets').click();
  await expect(heading(page)).toHaveText('Where commits go');
  await button(page, 'Restart the lesson').click();
  await expect(page).toHaveURL(/position$/);
  await expect(page.locator('.dots .done')).toHaveCount(0);

  await page.evaluate(() => (location.hash = 'lessons/offsets/gone'));
  await expect(notice(page)).toContainText('This lesson has no step gone');
  await page.evaluate(() => (location.hash = 'lessons/..'));
  await expect(notice(page)).toContainText('There is no lesson ..');
  await expect(entry(page, 'offsets')).toBeVisible();
});

test('a change of language keeps the step as it stands', async ({ page }) => {
  await open(page, './#lessons/offsets/restart');
  await button(page, 'Crash c1').click();
  await button(page, 'Start c1').click();
  await toTheEnd(page);
  await expect(outcome(page)).toHaveText('Not yet.');
  await button(page, '中文').click();
  await expect(page.locator('.goal .wrong')).toHaveText('没有消息被处理两次本次：4');
  await expect(outcome(page)).toHaveText('还没有达成。');
});

test('going back takes an action back, and a knob says that it does', async ({ page }) => {
  await open(page, './#lessons/offsets/restart');
  await button(page, 'Crash c1').click();
  await button(page, 'Start c1').click();
  await toTheEnd(page);
  await page.getByRole('slider').press('Home');
  await button(page, 'Stop c1').click();
  await button(page, 'Start c1').click();
  await toTheEnd(page);
  await expect(outcome(page)).toContainText('Goal met.');

  await page.evaluate(() => (location.hash = 'lessons/worker-pool/mend'));
  await button(page, 'Start c2 and c3').click();
  await page.getByRole('combobox', { name: 'Worker threads' }).selectOption('0');
  await expect(guide(page)).toContainText('do once more what you had done');
  await expect(card(page, 'c2')).toContainText('stopped');
});

test('a translation with steps of its own starts afresh', async ({ page }) => {
  await open(page, './#lessons');
  const chinese = example.replace('## No repeats', '## 不重复').replace('knobs = [', 'knobs = ["max.poll.records", ');
  await pick(page, file('en.md', example), file('zh-CN.md', `${chinese}\n## 多余`));
  await expect(page.getByRole('alert')).toContainText('zh-CN.md, line');
  await pick(page, file('en.md', example), file('zh-CN.md', chinese), file('README.md', '# Notes'));
  await take(page);
  await next(page);
  await button(page, '中文').click();
  await expect(heading(page)).toHaveText('不重复');
  await expect(page.locator('.knobs .field')).toHaveCount(3);
});

test('a lesson leaves the workspace as it was', async ({ page }) => {
  await open(page);
  const before = await run(page, readFileSync('www/presets/consumer-crash.toml', 'utf8'), 30_000);
  await saved(page);
  const stored = await storage(page);
  await page.evaluate(() => (location.hash = 'lessons/offsets/restart'));
  await take(page);
  await button(page, 'Playground').click();
  await expect(page.getByTestId('clock')).toHaveText('0:30.0');
  await expect(page).toHaveURL(/\/$/);
  await saved(page);
  expect(await report(page)).toEqual(before);
  expect(await storage(page)).toEqual(stored);
});

test("an author's own file runs, and its words stay words", async ({ page }) => {
  await open(page, './#lessons');
  const html = '<img src=x onerror="window.injected=1"> <script>window.injected=1</script>';
  await pick(page, file('mine.md', example.replace('Get through', `${html} Get through`).replace('# A crash', '# <b>A</b> crash')));
  await expect(guide(page)).toContainText('<b>A</b> crash between commits');
  await take(page);
  await next(page);
  await page.reload();
  await expect(guide(page)).toContainText(html);
  expect(await page.evaluate(() => window.injected)).toBeUndefined();

  const interval = page.getByRole('textbox', { name: 'auto.commit.interval.ms' });
  await enter(interval, 'soon');
  await expect(guide(page).getByRole('alert')).toContainText('must be a whole number');
  await button(guide(page), 'Play').click();
  await expect(button(page, 'To the end')).toBeDisabled();
  // Not one of its author's solutions.
  await interval.selectText();
  await page.keyboard.type('250');
  await button(guide(page), 'Play').click();
  await toTheEnd(page);
  await expect(outcome(page)).toHaveText('Goal met.');
});

test('a lesson with a mistake is refused at its line, and the last good one stays', async ({ page }) => {
  await open(page, './#lessons');
  const folder = ['en.md', 'zh-CN.md', 'lesson.toml', 'scenario.toml'].map((name) => file(name, readFileSync(`www/lessons/offsets/${name}`, 'utf8')));
  await pick(page, ...folder, file('.DS_Store', '\0'));
  await expect(page).toHaveURL(/#lessons\/own\/position$/);
  await button(page, 'Lessons').click();
  for (const [files, message] of [
    [folder.slice(0, 3), 'lesson.toml, line 3, column 1: the lesson needs the file scenario.toml'],
    [folder.slice(2), 'A lesson needs its text'],
    [[file('a.md', '# Title\n\n[x](javascript:alert(1))')], 'a.md, line 3, column 1: a link leads to'],
    [[file('a.md', example.replace('max = 1 }', 'max = 9 }'))], 'the goal is met without the visitor doing anything'],
    [[file('a.md', Buffer.from([0xd6, 0xd0, 0xce, 0xc4]))], 'a.md is not UTF-8'],
    [[file('a.md', 'x'.repeat(300_000))], 'a.md is larger than 256 kB'],
  ]) {
    await pick(page, ...files);
    await expect(page.getByRole('alert')).toContainText(message);
  }
  await expect(entry(page, 'own')).toContainText('Position and committed offset');
});

test('lessons work without storage, and say so when they cannot be fetched', async ({ page }) => {
  await page.addInitScript(() => Object.defineProperty(window, 'localStorage', { get: () => undefined }));
  await page.route('**/lessons/lag/en.md', (route) => route.fulfill({ status: 503 }), { times: 1 });
  await open(page, './#lessons');
  await expect(notice(page)).toContainText('lessons/lag/en.md: HTTP 503');
  await button(page, 'Try again').click();
  await entry(page, 'offsets').click();
  await expect(heading(page)).toBeVisible();
  await take(page);
  await button(page, 'Lessons').click();
  await expect(entry(page, 'offsets')).toContainText('1 of 5 steps done');
});
