// How `<broker-lab>` behaves in somebody else's page.

import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';

import { expect } from '@playwright/test';

import { frames, lab, ready, reportOf, test, timeOf } from './host.js';
import { button, card } from './lab.js';

const GAP = '<div style="height: 3000px"></div>';
const wasmRequests = (host) => host.requested.flatMap((path) => path.match(/[a-z]+(?=\.wasm$)/) ?? []).sort();

test('the loader is small, and the engine is fetched once, when an element nears the viewport', async ({ page, host }) => {
  expect(gzipSync(readFileSync('dist/brokerlab.js')).length).toBeLessThan(5000);
  await host.show(`${GAP}<broker-lab><b>Fallback</b></broker-lab><broker-lab lesson="offsets"></broker-lab>
    <broker-lab height="300"></broker-lab><broker-lab style="height: 350px"></broker-lab>`);
  await frames(page, 10);
  expect(host.requested.filter((path) => path.includes('/lab/'))).toEqual([expect.stringMatching(/brokerlab\.js$/)]);
  const heights = () => page.locator('broker-lab').evaluateAll((labs) => labs.map((lab) => lab.offsetHeight));
  expect(await heights()).toEqual([460, 640, 300, 350]);
  await expect(page.getByText('Fallback')).toBeVisible();

  for (const index of [0, 1, 2, 3]) {
    await lab(page, index).scrollIntoViewIfNeeded();
    await expect(lab(page, index).getByTestId('clock')).toBeVisible();
  }
  await expect(page.getByText('Fallback')).toBeHidden();
  expect([await heights(), wasmRequests(host)]).toEqual([[460, 640, 300, 350], ['bg', 'rest']]);
});

test('it stands still off screen, and goes on when it is back', async ({ page, host }) => {
  await host.show(`<broker-lab autoplay></broker-lab>${GAP}`);
  await expect.poll(() => timeOf(lab(page))).toBeGreaterThan(100);
  await page.evaluate(() => scrollTo(0, 2500));
  await frames(page, 5);
  const left = await timeOf(lab(page));
  await frames(page, 20);
  expect(await timeOf(lab(page))).toBe(left);
  await page.evaluate(() => scrollTo(0, 0));
  await expect.poll(() => timeOf(lab(page))).toBeGreaterThan(left);
});

test('it survives being moved, frees its memory when removed, and goes on if it is put back', async ({ page, host }) => {
  await page.addInitScript(() => {
    const instantiate = WebAssembly.instantiate;
    window.memories = [];
    WebAssembly.instantiate = async (...given) => {
      const instance = await instantiate(...given);
      window.memories.push(new WeakRef(instance.exports.memory));
      return instance;
    };
  });
  const alive = async () => {
    await page.requestGC();
    return page.evaluate(() => window.memories.map((memory) => memory.deref() !== undefined));
  };
  await host.show('<broker-lab preset="group-of-three" at="6s"></broker-lab><div></div><broker-lab lesson="offsets" autoplay></broker-lab>');
  await ready(lab(page, 1));
  await lab(page).evaluate((lab) => lab.ready.then(() => document.querySelector('div').append(lab)));
  await button(card(lab(page), 'c2'), 'Crash').click();
  const before = await reportOf(lab(page));
  expect([before.consumers.c2.state, await alive()]).toEqual(['crashed', [true, true]]);

  await page.evaluate(() => (window.removed = [...document.querySelectorAll('broker-lab')]).forEach((lab) => lab.remove()));
  await expect.poll(alive).toEqual([false, false]);
  await page.evaluate(() => document.body.append(window.removed[0]));
  expect(await reportOf(lab(page))).toEqual(before);
});

test('twenty on screen all play, each on its own, and no frame draws them all', async ({ page, host }) => {
  const one = '<broker-lab preset="group-of-three" autoplay height="170"></broker-lab>';
  await host.show(`<div style="display: grid; grid-template-columns: repeat(5, 1fr)">${one.repeat(20)}</div>`);
  const all = page.locator('broker-lab');
  const reports = () => all.evaluateAll((labs) => Promise.all(labs.map((lab) => lab.ready.then(() => lab.report()))));
  await expect.poll(async () => Math.min(...(await reports()).map((report) => report.time_ms)), { timeout: 20_000 }).toBeGreaterThan(1000);
  await lab(page, 7).evaluate((lab) => lab.dispatch({ do: 'crash', target: 'c1' }));
  expect((await reports()).flatMap((report, index) => (report.consumers.c1.state === 'crashed' ? [index] : []))).toEqual([7]);
  expect(wasmRequests(host)).toEqual(['bg', 'rest']);

  // With a clock on which everything is slow, a frame has time for only one.
  const moved = await all.evaluateAll(async (labs) => {
    let now = performance.now();
    performance.now = () => (now += 5);
    const times = () => new Promise(requestAnimationFrame).then(() => labs.map((lab) => lab.report().time_ms));
    const counts = [];
    for (let last = await times(); counts.length < 5; ) {
      const next = await times();
      counts.push(next.filter((time, index) => time !== last[index]).length);
      last = next;
    }
    return counts;
  });
  expect(Math.max(...moved)).toBe(1);
});

test('it leaves no globals, keys, address or storage behind', async ({ page, host }) => {
  const head = `<script>
    const globals = Object.keys(window), keys = [];
    for (const type of ['keydown', 'keyup', 'keypress']) addEventListener(type, (event) => keys.push(event.key));
    Object.defineProperty(window, 'traces', { value: async () => ({
      globals: Object.keys(window).filter((name) => !globals.includes(name) && !/^__(playwright|pw_)/.test(name)),
      keys,
      stored: [localStorage.length, sessionStorage.length, (await indexedDB.databases()).length, document.cookie],
      document: [document.title, document.documentElement.lang, document.styleSheets.length, document.adoptedStyleSheets.length],
    }) });</script><title>Host</title>`;
  await host.show('<broker-lab panels="producers topics consumers" at="5s"></broker-lab><broker-lab lesson="offsets" lang="zh" step="2" speed="50"></broker-lab>', { head });
  await button(page, 'Send your own').click();
  await page.keyboard.type('n/s');
  await page.keyboard.press('Enter');
  await lab(page).getByRole('slider').press('ArrowRight');
  expect(await lab(page).evaluate((lab) => lab.scenario())).toContain('key = "n/s"');
  await lab(page, 1).locator('.choices button').first().click();
  await expect(lab(page, 1).locator('.dots .done')).toHaveCount(1);
  const expected = { globals: [], keys: [], stored: [0, 0, 0, ''], document: ['Host', 'en', 0, 0] };
  expect([await page.evaluate(() => window.traces()), page.url()]).toEqual([expected, `${host.origin}/guide/page.html?q=1#part`]);
  await page.reload();
  expect(await page.evaluate(() => window.traces())).toEqual(expected);
});

test("it follows the host's dark mode, however that is switched, unless `theme` says otherwise @chromium", async ({ page, host }) => {
  const head = `<style>
    [data-scheme=slate] { color: hsl(225 15% 90% / 82%) }
    @media (prefers-color-scheme: dark) { html { color-scheme: dark } }</style>`;
  await host.show('<main><broker-lab at="5s"></broker-lab></main>', { head });
  const isDark = () =>
    lab(page).evaluate((lab) => {
      const canvas = lab.shadowRoot.querySelector('canvas');
      const pixels = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data;
      const painted = pixels.some((_, at) => at % 4 === 0 && pixels.slice(at, at + 4).join() === '87,67,15,255');
      return [getComputedStyle(lab.shadowRoot.querySelector('.stage')).backgroundColor !== 'rgb(255, 255, 255)', painted];
    });
  await lab(page).evaluate((lab) => lab.seek(4000));
  const switches = [
    (on) => page.locator('main').evaluate((main, on) => (main.dataset.scheme = on ? 'slate' : ''), on),
    (on) => page.evaluate((on) => document.documentElement.classList.toggle('dark', on), on),
    (on) => page.emulateMedia({ colorScheme: on ? 'dark' : 'light' }),
    (on) => lab(page).evaluate((lab, on) => lab.setAttribute('theme', on ? 'dark' : 'light'), on),
  ];
  for (const change of switches) {
    for (const on of [true, false]) {
      await change(on);
      await expect.poll(isDark).toEqual([on, on]);
    }
  }
  await switches[0](true);
  await frames(page, 5);
  expect(await isDark()).toEqual([false, false]);
});

test("it fits its container from 320 pixels, whatever the host's styles", async ({ page, host }) => {
  const head = '<style>div { width: 320px; font: italic 30px/3 serif; letter-spacing: 4px; text-align: center } button { display: none }</style>';
  await host.show('<div><broker-lab preset="consumer-crash" at="12s"></broker-lab><broker-lab lesson="offsets" step="5"></broker-lab></div>', { head });
  for (const width of [320, 600, 700, 1100]) {
    await page.locator('body > div').evaluate((box, width) => (box.style.width = `${width}px`), width);
    for (const element of [lab(page), lab(page, 1)]) {
      await ready(element);
      const overflowing = () =>
        element.evaluate((lab) => [...lab.shadowRoot.querySelectorAll('.box, .views, .stage, .card, .deck, .words')].filter((part) => part.scrollWidth > part.clientWidth + 1).map((part) => part.className));
      await expect.poll(overflowing).toEqual([]);
      expect((await element.boundingBox()).width).toBe(width);
    }
  }
  await expect(button(lab(page), 'Play')).toBeVisible();
  await expect(lab(page).getByTestId('counts')).toHaveCSS('letter-spacing', 'normal');
});

for (const where of ['its own origin', 'another origin']) {
  test(`it works from ${where} under a policy that allows only its files`, async ({ page, host }) => {
    const from = where === 'another origin' ? host.otherOrigin : '';
    const allowed = from || "'self'";
    await page.addInitScript(() => addEventListener('securitypolicyviolation', (event) => (window.blocked = event.violatedDirective)));
    await host.show('<broker-lab preset="consumer-crash" at="16s" panels="topics requests" height="700"></broker-lab><broker-lab lesson="offsets" lang="zh-CN"></broker-lab>', {
      from,
      // Firefox asks for the host's icon by itself.
      headers: { 'Content-Security-Policy': `default-src 'none'; img-src ${host.origin}/favicon.ico; script-src ${allowed} 'wasm-unsafe-eval'; connect-src ${allowed}` },
    });
    await Promise.all([ready(lab(page)), ready(lab(page, 1))]);
    await expect(lab(page, 1)).toContainText('第 1');
    await expect(page.locator('.sequence')).toHaveCSS('--lifelines', /[2-9]/);
    await expect(page.locator('.response .lifelines i').last()).toHaveCSS('--span', /[1-9]/);
    expect(await page.evaluate(() => [window.blocked, crossOriginIsolated])).toEqual([undefined, false]);
  });
}
