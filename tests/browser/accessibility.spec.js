// WCAG 2.1 AA as far as axe-core can tell, the keyboard, and what a screen reader is told.

import { readFileSync } from 'node:fs';

import AxeBuilder from '@axe-core/playwright';
import { expect } from '@playwright/test';

import { lab, ready, test as hosted } from './host.js';
import { advance, button, card, open, openPaused, run, test } from './lab.js';

const preset = (id) => readFileSync(`www/presets/${id}.toml`, 'utf8');

/** Looks at the page as it stands, in both themes. */
async function audit(page, view) {
  for (const colorScheme of ['light', 'dark']) {
    await page.emulateMedia({ colorScheme });
    const axe = new AxeBuilder({ page }).setLegacyMode();
    // Only colours differ between the themes.
    if (colorScheme === 'light') axe.withTags(['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa']);
    else axe.withRules(['color-contrast', 'link-in-text-block']);
    const { violations, passes } = await axe.analyze();
    const found = violations.flatMap(({ id, nodes }) => nodes.map(({ target, any }) => `${id}: ${target} ${any[0]?.message ?? ''}`));
    expect.soft(found, `${view}, ${colorScheme}`).toEqual([]);
    expect(passes.map(({ id }) => id)).toContain('color-contrast');
  }
}

async function auditEach(page, names, afterwards = () => {}) {
  for (const name of names) {
    await button(page, name).first().click();
    await audit(page, name);
    await afterwards();
  }
}

test.describe.configure({ timeout: 120_000 });

test('axe finds nothing in the first screen and its dialogs @chromium', async ({ page }) => {
  await openPaused(page);
  await advance(page, 8000);
  await button(card(page, 'c2'), 'Crash this consumer').click();
  await audit(page, 'the first screen');
  await auditEach(page, ['First look', 'Workspaces', 'Edit as text', 'Share', 'Send your own'], () => page.keyboard.press('Escape'));
  await page.setViewportSize({ width: 375, height: 667 });
  await advance(page, 12_000);
  await audit(page, 'a phone');
  await button(page, 'Embed').click();
  await audit(page, 'Embed');
});

test('axe finds nothing in the details @chromium', async ({ page }) => {
  await openPaused(page);
  await run(page, preset('consumer-crash'), 90_000);
  await button(page, 'Details').click();
  await button(card(page, 'c1'), 'c1').click();
  await audit(page, 'a consumer');
  await auditEach(page, ['Causes', 'Lag', 'Requests', 'Records', 'Disk', 'Code', 'Terminal']);
  await run(page, preset('exactly-once'), 20_000);
  await page.locator('.partition').first().click();
  await auditEach(page, ['Records']);
  await run(page, preset('leader-crash'), 25_000);
  await audit(page, 'the cluster');
});

test('axe finds nothing in the comparison, the diagnosis and the manual @chromium', async ({ page }) => {
  await openPaused(page);
  await run(page, preset('scale-out'), 0);
  await button(page, 'Compare').click();
  await expect(page.locator('.verdict')).toContainText('against', { timeout: 30_000 });
  await audit(page, 'Compare');
  await button(page, 'Diagnose').click();
  await page.getByLabel('Choose a file').setInputFiles('tests/fixtures/configs/spring-application.yml');
  await button(page, 'Run the trials').click();
  await expect(page.locator('.suggestion').first()).toBeVisible({ timeout: 60_000 });
  await audit(page, 'Diagnose');
  await page.goto('docs/scenario.html');
  await audit(page, 'the manual');
});

hosted('axe finds nothing in the element @chromium', async ({ page, host }) => {
  await host.show('<main><broker-lab preset="first-look"></broker-lab></main>', { head: '<title>Guide</title>' });
  await ready(lab(page));
  await lab(page).evaluate((lab) => lab.seek(8000));
  await audit(page, 'the element');
});

test('a lesson can be finished by keyboard alone, and axe finds nothing on the way @chromium', async ({ page }) => {
  const press = async (control) => {
    await expect(control).toBeEnabled({ timeout: 30_000 });
    const isFocused = () => control.evaluate((element) => element === document.activeElement);
    for (let presses = 0; presses < 80 && !(await isFocused()); presses++) await page.keyboard.press('Tab');
    await expect(control).toBeFocused();
    await page.keyboard.press('Enter');
  };
  const [next, toTheEnd] = [page.locator('.way > .primary'), button(page, 'To the end')];
  await open(page);
  await press(button(page, 'Lessons'));
  await expect(page.locator('.core li')).toHaveCount(6);
  await audit(page, 'the lessons');
  await press(page.locator('[data-lesson="offsets"]'));
  await press(next);
  await audit(page, 'a question');
  await press(button(page, '4, the last that it processed'));
  await expect(page.getByTestId('outcome')).toContainText('Not this time', { timeout: 30_000 });
  await audit(page, 'a wrong answer');
  await press(next);
  await press(next);
  await press(button(page, '10, the committed offset'));
  await press(toTheEnd);
  await press(next);
  await press(button(page, 'Stop c1'));
  await press(button(page.locator('.guide'), 'Play'));
  await expect(card(page, 'c1')).toContainText('stopped');
  await press(button(page, 'Start c1'));
  await press(toTheEnd);
  await expect(page.getByTestId('outcome')).toContainText('Goal met.');
  await audit(page, 'a goal');
  await press(button(page, 'All lessons'));
  await expect(page.locator('[data-lesson="offsets"]')).toContainText('Finished');
});

test('a screen reader is told the news and each step, and nothing of the routine', async ({ page }) => {
  await page.clock.install();
  await openPaused(page);
  const aloud = page.getByTestId('aloud');
  await advance(page, 3000);
  await page.clock.runFor(12_000);
  await aloud.evaluate((element) => {
    window.said = [];
    new MutationObserver(() => window.said.push([performance.now(), element.textContent])).observe(element, { subtree: true, childList: true, characterData: true });
  });
  await advance(page, 20_000);
  await page.clock.runFor(6000);
  expect(await page.evaluate(() => window.said)).toEqual([]);

  await button(card(page, 'c2'), 'Crash this consumer').click();
  await expect(aloud).toContainText('c2');
  for (let second = 0; second < 12; second++) {
    await advance(page, 1000);
    await page.clock.runFor(1000);
  }
  await page.clock.runFor(6000);
  const said = await page.evaluate(() => window.said);
  expect(said.map(([, text]) => text).join()).toContain('The coordinator gave up on c2');
  expect(said.join()).not.toMatch(/[*`[]/);
  said.slice(1).forEach(([at], index) => expect(at - said[index][0]).toBeGreaterThan(4000));

  await page.evaluate(() => brokerlab.seek(5000));
  await page.clock.runFor(6000);
  expect(await page.evaluate(() => window.said)).toEqual(said);

  await button(page, 'Details').click();
  await button(page, 'Step').click();
  await expect(aloud).not.toBeEmpty();
  await expect(aloud).toHaveText(await page.getByTestId('story').locator('p').first().textContent());
});
