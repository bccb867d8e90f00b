// The element in documentation sites that their own generators have built, served under a sub-path.

import { execFileSync } from 'node:child_process';
import { cpSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';

import { expect } from '@playwright/test';

import { button, test as base } from '../browser/lab.js';
import { scratch, serve } from './serve.js';

const SITES = {
  mkdocs: {
    files: 'brokerlab',
    build(cwd, out, url) {
      const command = ['-m', 'mkdocs', 'build', '--strict', '--site-dir', out];
      execFileSync(resolve('.tools/python/bin/python'), command, { cwd, stdio: 'pipe', env: { ...process.env, SITE_URL: url } });
    },
    nested: 'guide/groups/three/',
    last: 'end/',
    themeSwitch: 'label[title="Switch theme"]:visible',
    hotkeys: {
      n: (page) => page.locator('h1', { hasText: 'The end' }),
      p: (page) => page.locator('h1', { hasText: 'Home' }),
      s: (page) => page.locator('.md-search__input:focus'),
    },
  },
  vitepress: {
    files: 'public/brokerlab',
    build(cwd, out) {
      symlinkSync(resolve('tests/sites/node_modules'), join(cwd, 'node_modules'));
      execFileSync('node_modules/.bin/vitepress', ['build', '--outDir', out], { cwd, stdio: 'pipe' });
    },
    nested: 'guide/groups/three.html',
    last: 'end.html',
    themeSwitch: '.VPSwitchAppearance:visible',
    hotkeys: { '/': (page) => page.locator('.VPLocalSearchBox') },
  },
};
const THREE = ['preset', 'file', 'inline'];
const STARTS = [['orders', 8000], ['parcels', 5000], ['invoices', 3000]];

/** Scrolls to an element as a reader would, and waits until it has started by itself. */
async function shown(page, id) {
  const element = page.locator(`broker-lab#${id}`);
  await element.scrollIntoViewIfNeeded();
  await expect(element.locator('.transport')).toBeVisible();
  await element.evaluate((element) => element.ready);
  return element;
}

const report = (element) => element.evaluate((element) => element.report());
const time = async (element) => (await report(element)).time_ms;

/** The topic and the time of each of the three. */
async function states(page) {
  const found = [];
  for (const id of THREE) {
    const { topics, time_ms } = await report(await shown(page, id));
    found.push([Object.keys(topics).find((name) => !name.startsWith('__')), time_ms]);
  }
  return found;
}

async function expectPlaying(element) {
  const before = await time(element);
  await expect.poll(() => time(element)).toBeGreaterThan(before);
}

/** Holds requests back until the function that it returns is called. */
async function hold(page, pattern) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await page.route(pattern, (route) => released.then(() => route.continue()));
  return release;
}

const built = base.extend({
  scratch,
  generator: ['', { scope: 'worker', option: true }],
  address: [
    ({ scratch, generator }, use) =>
      serve(join(scratch, 'served'), (root) => {
        const [source, url] = [join(scratch, generator), `${root}handbook/`];
        cpSync(join('tests/sites', generator), source, { recursive: true });
        cpSync('dist', join(source, SITES[generator].files), { recursive: true });
        SITES[generator].build(source, join(scratch, 'served/handbook'), url);
        return use(url);
      }),
    { scope: 'worker', timeout: 120_000 },
  ],
  baseURL: ({ address }, use) => use(address),
});

for (const [generator, site] of Object.entries(SITES)) {
  const test = built.extend({ generator: [generator, { scope: 'worker' }] });

  /** Each generator takes over links and keys only once its own script has run. */
  const visit = (page, url) => page.goto(url, { waitUntil: 'networkidle' });

  test.describe(generator, () => {
    test('elements work after instant navigation and going back, on one download of the engine', async ({ page }) => {
      const requests = [];
      page.on('request', (request) => requests.push(request));
      await visit(page, './');
      await expectPlaying(await shown(page, 'home'));

      await page.getByRole('link', { name: 'three examples', exact: true }).click();
      await expect(page).toHaveURL(site.nested);
      expect(await states(page)).toEqual(STARTS);
      await page.goBack();
      await expectPlaying(await shown(page, 'home'));
      await page.goForward();
      expect(await states(page)).toEqual(STARTS);

      expect(requests.filter((request) => request.isNavigationRequest())).toHaveLength(1);
      const parts = requests.flatMap((request) => request.url().match(/[^/]+\.wasm$/) ?? []);
      expect(parts.sort()).toEqual(['brokerlab-web-rest.wasm', 'brokerlab-web_bg.wasm']);
    });

    test('three elements on a nested page are independent', async ({ page }) => {
      await visit(page, site.nested);
      expect(await states(page)).toEqual(STARTS);
      const [first, second, third] = THREE.map((id) => page.locator(`broker-lab#${id}`));
      const untouched = [await report(second), await report(third)];

      await first.evaluate((element) => element.dispatch({ do: 'crash', target: 'c1' }));
      await button(first, 'Play').click();
      await expectPlaying(first);
      await expect(first.locator('[data-client="c1"]')).toContainText('dead');
      await expect(second.locator('[data-client="c1"]')).not.toContainText('dead');
      expect([await report(second), await report(third)]).toEqual(untouched);
    });

    test("a lesson's files come through the generator unchanged", async ({ page }) => {
      await visit(page, site.last);
      await expect((await shown(page, 'lesson')).getByRole('heading', { name: '消费者自己记着位置' })).toBeVisible();
    });

    test("the site's theme switch flips the elements at once", async ({ page }) => {
      await visit(page, site.nested);
      await states(page);
      const [all, dark] = [page.locator('broker-lab .scheme'), page.locator('broker-lab .scheme.dark')];
      await expect(all).toHaveCount(3);
      await expect(dark).toHaveCount(0);
      await page.locator(site.themeSwitch).click();
      await expect(dark).toHaveCount(3);
      await page.locator(site.themeSwitch).click();
      await expect(dark).toHaveCount(0);
      expect(await states(page)).toEqual(STARTS);
    });

    test('nothing moves while the elements load', async ({ page }) => {
      // VitePress has the loader in its head, where nothing is drawn before it.
      const late = generator === 'mkdocs' ? ['**/brokerlab.js', '**/*.wasm'] : ['**/*.wasm'];
      const releases = await Promise.all(late.map((pattern) => hold(page, pattern)));
      await page.goto(site.nested, { waitUntil: 'commit' });
      const place = () =>
        page.getByText('Below the examples.').evaluate(async (text) => {
          await new Promise(requestAnimationFrame);
          await document.fonts.ready;
          return Math.round(text.getBoundingClientRect().top + scrollY);
        });
      const first = await place();
      expect(first).toBeGreaterThan(3 * 460);
      await expect(page.locator('broker-lab .scheme')).toHaveCount(0);
      for (const release of releases) {
        release();
        await page.evaluate(() => customElements.whenDefined('broker-lab').then(() => undefined));
        expect(await place()).toBe(first);
      }
      await states(page);
      expect(await place()).toBe(first);
    });

    test("the site's hotkeys work outside an element, and not inside", async ({ page }) => {
      await visit(page, site.nested);
      const element = await shown(page, 'preset');
      const play = element.locator('.transport .play');
      for (const key of Object.keys(site.hotkeys)) await play.press(key);
      // The run shows that time has passed, in which the site would have acted.
      await page.keyboard.press('Enter');
      await expect.poll(() => time(element)).toBeGreaterThan(8500);
      await expect(page).toHaveURL(site.nested);
      await expect(play).toBeFocused();

      for (const [key, effect] of Object.entries(site.hotkeys)) {
        await visit(page, site.nested);
        await page.keyboard.press(key);
        await expect(effect(page)).toBeVisible();
      }
    });
  });
}
