// What `<broker-lab>` shows, and what a script can do with it.

import { readFileSync } from 'node:fs';

import { expect } from '@playwright/test';

import { FOLDER, lab, ready, reportOf, test, timeOf } from './host.js';
import { button, card, native } from './lab.js';

const CRASH = readFileSync('www/presets/consumer-crash.toml', 'utf8');
const SMALL = `topics = [{ name = "orders", partitions = 2 }]
producers = [{ id = "p1", topic = "orders", rate = 3 }]
consumers = [{ id = "c1", subscribe = ["orders"], config = { "group.id" = "billing" } }]`;

test('a preset, a file, an inline script and an attribute each run as on the command line', async ({ page, host }) => {
  host.files['/guide/incident.toml'] = { body: `\ufeff${CRASH.replaceAll('\n', '\r\n')}` };
  await host.show(`
    <broker-lab preset="consumer-crash" at="20s"></broker-lab>
    <broker-lab src="incident.toml" at="20000"></broker-lab>
    <broker-lab at="9s"><script type="application/toml">\n    ${SMALL}\n</script></broker-lab>
    <broker-lab at="9s" scenario='${SMALL}'></broker-lab>`);
  const expected = [native(CRASH, 20_000), native(CRASH, 20_000), native(SMALL, 9000), native(SMALL, 9000)];
  for (const [index, report] of expected.entries()) expect(await reportOf(lab(page, index))).toEqual(report);
  await expect(lab(page).getByTestId('clock')).toHaveText('0:20.0');
});

test('its methods drive it, and its events tell what the report tells', async ({ page, host }) => {
  await host.show('<broker-lab preset="consumer-crash" at="2s"></broker-lab>');
  const { heard, afterRewind, report, early, refused } = await lab(page).evaluate(async (lab) => {
    const heard = [];
    for (const type of ['rebalance', 'commit', 'anomaly']) document.addEventListener(type, (event) => heard.push(event.detail));
    const attempt = async (call) => call();
    const message = (call) => attempt(call).catch((error) => error instanceof Error && error.message);
    const early = await message(() => document.createElement('broker-lab').report());
    await lab.seek(3000);
    const refused = await Promise.all([() => lab.dispatch({ do: 'crash', target: 'c9' }), () => lab.seek(-1)].map(message));
    lab.dispatch({ do: 'stop', target: 'c3' });
    await lab.seek(40_000);
    const [report, count] = [lab.report(), heard.length];
    await lab.seek(5000);
    return { heard, afterRewind: heard.length - count, report, early, refused };
  });
  expect([early, ...refused]).toEqual([/still starting/, /c9/, /milliseconds/].map((cause) => expect.stringMatching(cause)));
  expect(report).toEqual(native(`${CRASH}\n[[events]]\nat = "3s"\ndo = "stop"\ntarget = "c3"`, 40_000));
  const [group, of] = [report.groups.billing, (type) => heard.filter((event) => event.type === type)];
  expect(of('rebalance').map((event) => event.time_ms)).toEqual(group.rebalances.map((it) => it.ended_ms).filter((at) => at > 2000));
  expect(of('rebalance').length).toBeGreaterThan(1);
  expect(of('anomaly')).toMatchObject([{ kind: 'duplicated', group: 'billing', cause: group.anomalies[0].cause }]);
  expect(of('commit').at(-1).offsets['orders-0']).toBe(group.offsets['orders-0'].committed);
  expect(afterRewind).toBe(0);

  await lab(page).evaluate((lab) => lab.play());
  await expect.poll(() => timeOf(lab(page))).toBeGreaterThan(5200);
  await lab(page).evaluate((lab) => lab.pause());
  await expect(button(lab(page), 'Play')).toBeVisible();
});

test('a reader crashes a consumer, opens the run in the full page, and resets it', async ({ page, host }) => {
  await host.show('<broker-lab preset="group-of-three" at="6s"></broker-lab>');
  const before = await reportOf(lab(page));
  await button(card(page, 'c2'), 'Crash').click();
  const crashed = await reportOf(lab(page));
  expect(crashed.consumers.c2.state).toBe('crashed');

  const [full] = await Promise.all([page.context().waitForEvent('page'), button(page, 'Open in playground').click()]);
  await full.waitForFunction(() => window.brokerlab);
  expect(await full.evaluate(() => brokerlab.ready.then(() => brokerlab.report()))).toEqual(crashed);
  await full.close();

  await button(page, 'Reset').click();
  await expect.poll(() => reportOf(lab(page))).toEqual(before);
});

test('attributes choose the panels, controls, speed and language, also while it runs', async ({ page, host }) => {
  await host.show('<broker-lab preset="consumer-crash" at="20s" panels="causes" controls="play speed" speed="5"></broker-lab>');
  await expect(page.getByTestId('pane')).toContainText('c2 crashed');
  await expect(page.locator('.stage')).toHaveCount(0);
  await expect(page.locator('.transport').getByRole('button')).toHaveText(['Play']);
  await expect(page.locator('.transport select')).toHaveValue('5');

  await lab(page).evaluate((lab) => lab.seek(25_000));
  const before = await reportOf(lab(page));
  await lab(page).evaluate((lab) => ['lang', 'panels'].forEach((name, at) => lab.setAttribute(name, ['zh-CN', 'topics consumers'][at])));
  await expect(page.locator('.transport').getByRole('button')).toHaveText(['播放']);
  await expect(card(page, 'c1')).toBeVisible();
  await expect(card(page, 'c1').locator('.small')).toBeHidden();
  expect(await reportOf(lab(page))).toEqual(before);

  await lab(page).evaluate((lab) => lab.setAttribute('preset', 'one-consumer'));
  expect(await reportOf(lab(page))).toEqual(native(readFileSync('www/presets/one-consumer.toml'), 20_000));
});

test('a change counts whenever it comes: during the start, while it is moved, and to the script', async ({ page, host }) => {
  await host.show('<broker-lab theme="pink" at="" src=""></broker-lab>');
  await expect(page.getByRole('alert')).toContainText('`theme`');
  const topics = await lab(page).evaluate(async (lab) => {
    const named = (name) => `topics = [{ name = "${name}" }]`;
    const seen = [];
    const look = (ready = lab.ready) => ready.then(() => seen.push(...Object.keys(lab.report().topics)));
    lab.setAttribute('theme', 'dark');
    const starting = lab.ready;
    lab.scenario = named('starting');
    await look(starting);
    lab.remove();
    lab.scenario = named('moved');
    document.body.append(lab);
    await look();
    const script = Object.assign(document.createElement('script'), { type: 'application/toml' });
    for (const name of ['added', 'edited']) {
      script.textContent = named(name);
      lab.append(script);
      await new Promise((resolve) => setTimeout(resolve));
      await look();
    }
    lab.toggleAttribute('autoplay');
    return seen.filter((name) => !name.startsWith('__'));
  });
  expect(topics).toEqual(['starting', 'moved', 'added', 'edited']);
  await expect.poll(() => timeOf(lab(page))).toBeGreaterThan(200);
});

test('a tab that was left alone does not overwrite what `persist` has from another', async ({ page, host }) => {
  await host.show('<broker-lab preset="group-of-three" at="6s" persist="a"></broker-lab>');
  await ready(lab(page));
  const other = await page.context().newPage();
  await other.goto(page.url());
  await button(card(other, 'c2'), 'Crash').click();
  await other.close();
  await page.reload();
  expect((await reportOf(lab(page))).consumers.c2.state).toBe('crashed');
});

test('a lesson opens at its step, tells when that is finished, and leaves the page where it is', async ({ page, host }) => {
  await host.show('<input autofocus><broker-lab lesson="offsets" step="2" speed="10"></broker-lab><broker-lab lesson="offsets" lang="zh-CN"></broker-lab>');
  await page.evaluate(() => document.addEventListener('lessonstep', (event) => (window.finished = event.detail)));
  await Promise.all([ready(lab(page)), ready(lab(page, 1))]);
  await expect(lab(page, 1)).toContainText('第 1');
  await expect(page.locator('body > input')).toBeFocused();
  expect(await page.evaluate(() => scrollY)).toBe(0);
  await expect(lab(page).evaluate((lab) => lab.dispatch({ do: 'crash', target: 'c1' }))).rejects.toThrow('only be watched');
  await expect(lab(page).evaluate((lab) => lab.seek(9000))).rejects.toThrow('waiting for its reader');

  await lab(page).getByRole('button', { name: /^5,/ }).click();
  await expect.poll(() => page.evaluate(() => window.finished)).toMatchObject({ lesson: 'offsets', step: 'commit', number: 2, steps: 5, correct: true });
  expect((await reportOf(lab(page))).groups.billing.offsets['orders-0'].committed).toBe(5);
  await button(lab(page), 'Next').click();
  await expect(lab(page).getByRole('heading', { name: 'Where commits go' })).toBeFocused();
  expect(page.url()).toBe(`${host.origin}/guide/page.html?q=1#part`);
});

test("an author's own lesson comes from a folder or one file, in English if it has no Chinese", async ({ page, host }) => {
  for (const name of ['en.md', 'lesson.toml', 'scenario.toml']) {
    host.files[`/guide/mine/${name}`] = { body: readFileSync(`www/lessons/offsets/${name}`, 'utf8').replace('The first commit', 'My commit') };
  }
  host.files['/one.md'] = { body: readFileSync('docs/lessons.md', 'utf8').match(/````markdown\n(.*?)````/s)[1] };
  await host.show('<broker-lab lesson="mine/" step="commit" lang="zh"></broker-lab><broker-lab lesson="../one.md"></broker-lab>');
  await expect(lab(page).getByRole('heading', { name: 'My commit' })).toBeVisible();
  await expect(lab(page, 1).getByRole('heading', { name: 'The crash' })).toBeVisible();
});

test('what cannot be shown is named inside the box, above the fallback, and the others run', async ({ page, host }) => {
  host.files['/guide/latin.toml'] = { body: Buffer.from('title = "\xe9"', 'latin1') };
  host.files['/guide/huge.toml'] = { body: '#'.repeat(5 << 20) };
  const cases = [
    ['><script type="application/toml">\nseed = 1\ntopics = [{ nme = "<b>" }]</script', /line 2, column 13.*`name`.*nme = "<b>"/s],
    ['><script type="text/toml">seed = 1</script', /needs type="application\/toml"/],
    ['src="http://"', /`src` is not an address/],
    ['src="absent.toml"', /absent\.toml: HTTP 404/],
    ['src="latin.toml"', /latin\.toml: it is not valid UTF-8/],
    ['src="huge.toml"', /more than 2 MB/],
    ['preset="consumer-crsh"', /the nearest is `consumer-crash`/],
    ['lesson="nothing"', /no lesson `nothing`/],
    ['lesson="offsets" step="9"', /position, commit, where/],
    ['link="#share/1/H4sIAAAA"', /incomplete or damaged/],
    ['speed="fast" lang="zh-CN"', /属性有误.*`speed`/],
  ];
  const broken = cases.map(([attributes]) => `<broker-lab ${attributes}>Fallback</broker-lab>`);
  await host.show(`${broken.join('')}<broker-lab at="1s"></broker-lab>`);
  for (const [index, [, message]] of cases.entries()) {
    await expect(ready(lab(page, index))).rejects.toThrow(message);
    await expect(lab(page, index).getByRole('alert')).toHaveText(message);
    await expect(lab(page, index).locator('slot')).toBeVisible();
  }
  expect(await timeOf(lab(page, cases.length))).toBe(1000);
});

test('a missing engine is named too', async ({ page, host }) => {
  await page.route('**/*.wasm', (route) => route.fulfill({ status: 404 }));
  await host.show('<broker-lab></broker-lab>');
  await expect(page.getByRole('alert')).toHaveText(/\.wasm could not be loaded: HTTP 404/);
});

test('a run that outgrows its memory stops with a message', async ({ page, host }) => {
  await host.show(`<broker-lab scenario='topics = [{ name = "t" }]
    producers = [{ id = "p", topic = "t", rate = 50, value_size = 900000 }]'></broker-lab>`);
  await expect(lab(page).evaluate((lab) => lab.seek(60_000))).rejects.toThrow('more than 256 MB');
  await expect(page.getByRole('alert')).toContainText('256 MB');
});

test("`persist` keeps a reader's run and lesson step, until the author changes the scenario", async ({ page, host }) => {
  const show = (at) => host.show(`<broker-lab preset="group-of-three" at="${at}" persist="a"></broker-lab><broker-lab lesson="offsets" persist="b"></broker-lab>`);
  await show('6s');
  await button(card(lab(page), 'c2'), 'Crash').click();
  await lab(page).evaluate((lab) => lab.seek(9000));
  const before = await reportOf(lab(page));
  await button(lab(page, 1), 'Next').click();
  await page.reload();
  expect(await reportOf(lab(page))).toEqual(before);
  await expect(lab(page, 1)).toContainText('Step 2 of 5');

  await show('7s');
  await page.reload();
  expect(await reportOf(lab(page))).toMatchObject({ time_ms: 7000, consumers: { c2: { state: 'running' } } });
});

test('an iframe shows it in a page that allows no scripts @chromium', async ({ page, host }) => {
  const iframe = `<iframe src="${FOLDER}embed.html?preset=consumer-crash&at=12s&onclick=alert(1)" width="700" height="400"></iframe>`;
  await host.show(iframe, { headers: { 'Content-Security-Policy': "script-src 'none'" } });
  const framed = lab(page.frameLocator('iframe'));
  await expect(framed.getByTestId('clock')).toHaveText('0:12.0');
  expect(await framed.boundingBox()).toMatchObject({ width: 700, height: 400 });
  await expect(framed).not.toHaveAttribute('onclick');
});
