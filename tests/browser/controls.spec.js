import { expect } from '@playwright/test';

import { advance, button, card, enter, notice, open, openPaused, report, run, story, test } from './lab.js';

const inspector = (page) => page.getByRole('region', { name: 'Inspector' });

async function submit(page, opener, answers, verb) {
  await button(page, opener).click();
  const dialog = page.getByRole('dialog');
  for (const [label, text] of Object.entries(answers)) {
    const field = dialog.getByLabel(label, { exact: true });
    await (text.pick ? field.selectOption(text.pick) : field.fill(text));
  }
  await button(dialog, verb).click();
  return dialog;
}

async function choose(page, name) {
  await page.getByTitle('Choose a scenario').click();
  await page.getByRole('dialog').getByRole('button', { name }).click();
}

const type = (page, label, text) => enter(inspector(page).getByLabel(label, { exact: true }), text);

for (const [assignor, revoked, moved] of [
  ['range', 4, 2],
  ['roundrobin', 4, 4],
  ['sticky', 4, 2],
  ['cooperative-sticky', 0, 2],
]) {
  test(`the crash preset under ${assignor}`, async ({ page }) => {
    await open(page);
    await choose(page, `A consumer crashes: ${assignor}`);
    const { billing } = (await advance(page, 25_000)).groups;
    expect(billing).toMatchObject({ state: 'Stable', generation: 2, assignor, revoked, moved });
    await button(page, 'Details').click();
    await expect(story(page)).toContainText(`${assignor} shared out the partitions`);
  });
}

test('a group can be switched to each strategy, and the scenario tells the whole run', async ({ page }) => {
  await open(page);
  await button(page, 'Details').click();
  for (const strategy of ['roundrobin', 'sticky', 'cooperative-sticky', 'range']) {
    await advance(page, 3000);
    await page.getByLabel('Assignment strategy of billing').selectOption(strategy);
    const { groups, consumers } = await advance(page, 5000);
    expect(groups.billing).toMatchObject({ state: 'Stable', assignor: strategy, audit: { duplicated: 0, skipped: 0 } });
    expect([consumers.c1.state, consumers.c2.state]).toEqual(['running', 'running']);
  }
  const played = await report(page);
  expect(await run(page, await page.evaluate(() => brokerlab.scenario()), played.time_ms)).toEqual(played);
});

test('clients, topics and groups are added and removed without writing TOML', async ({ page }) => {
  await openPaused(page);
  await advance(page, 2000);
  await button(page, '+ Consumer').click();
  expect((await advance(page, 4000)).consumers.c3.assignment).toEqual(['orders-2']);

  await button(card(page, 'c3'), 'c3').click();
  await button(inspector(page), 'Stop').click();
  expect((await advance(page, 3000)).consumers.c3.state).toBe('stopped');
  await button(inspector(page), 'Remove').click();
  await expect(card(page, 'c3')).toHaveCount(0);

  await submit(page, '+ Topic', { Name: 'payments', Partitions: '2' }, 'Add');
  await submit(page, '+ Producer', { Topic: { pick: 'payments' }, 'Records a second': '5' }, 'Add');
  await submit(page, '+ Group', { 'Group id': 'audit', Topic: { pick: 'payments' } }, 'Add');
  const { consumers, groups, producers } = await advance(page, 10_000);
  expect(consumers.c4.assignment).toEqual(['payments-0', 'payments-1']);
  expect(producers.p2.acked).toBe(50);
  expect(groups.audit.audit.processed).toBe(50);
});

test('settings are changed in the inspector, and a wrong one changes nothing', async ({ page }) => {
  await openPaused(page);
  await advance(page, 2000);
  await button(card(page, 'c1'), 'c1').click();
  const before = await page.evaluate(() => brokerlab.scenario());
  await type(page, 'max.poll.records', '0');
  await expect(inspector(page).getByRole('alert')).toContainText(/max\.poll\.records.*1/);
  expect(await page.evaluate(() => brokerlab.scenario())).toBe(before);

  await type(page, 'max.poll.records', '5');
  await expect(inspector(page).getByRole('alert')).toHaveCount(0);
  await button(page, 'All settings').click();
  await type(page, 'max.poll.interval.ms', '1000');
  await type(page, 'Work per record', '2s');
  await page.getByLabel('Commits', { exact: true }).selectOption('sync');
  await button(page, 'Restart it').click();
  expect((await advance(page, 30_000)).consumers.c1.errors.CommitFailedException).toBeGreaterThan(0);
  await button(page, 'Console').click();
  await expect(page.getByTestId('console')).toContainText('CommitFailedException');
  await expect(page.getByTestId('console')).toContainText('onPartitionsLost(');
});

test('a seek makes a consumer read its partition again', async ({ page }) => {
  await openPaused(page);
  const { offsets } = (await advance(page, 8000)).groups.billing;
  await button(card(page, 'c2'), 'c2').click();
  await submit(page, 'Seek', { To: '0' }, 'Seek');
  expect((await advance(page, 30_000)).groups.billing.audit.duplicated).toBeGreaterThanOrEqual(offsets['orders-2'].committed);
});

test('names, keys and values in any script are shown as text', async ({ page }) => {
  const [id, key, value] = ['<img src=x>**名**', '<script>`k`', '{who} [a](key) مرحبا 🙂'];
  await open(page);
  await run(
    page,
    `title = "<h1>t</h1>"
     topics = [{ name = "orders" }]
     producers = [{ id = "p1", topic = "orders" }]
     consumers = [{ id = '${id}', subscribe = "orders", config = { "group.id" = "<i>g</i>" } }]`,
    5000,
  );
  await expect(page.locator('.intro')).toContainText('<h1>t</h1>');
  await submit(page, 'Send your own', { Key: key, Value: value }, 'Send');
  await advance(page, 1000);
  await button(page, id).click();
  await button(page, 'Console').click();
  await expect(page.getByTestId('console')).toContainText(`orders-0 @ 0 ${key} = ${value}`);
  await expect(story(page)).toContainText(`${id} joined <i>g</i>`);
  await page.locator('.tape').click({ position: { x: 10, y: 30 } });
  await expect(page.locator('.facts dd').nth(1)).toHaveText(value);
  await expect(page.locator('#app img, #app script, .intro h1')).toHaveCount(0);
});

test('a wrong scenario is refused with its place, and the run is untouched', async ({ page }) => {
  await openPaused(page);
  const before = await advance(page, 2000);
  await button(page, 'Edit as text').click();
  const text = page.getByRole('textbox', { name: 'Scenario' });
  await expect(text).toHaveValue(/title = "First look"/);
  await text.fill('[cluster]\nbrokers = 13');
  await button(page, 'Run').click();
  await expect(page.getByRole('alert')).toContainText(/line 2, column 11: .*12/);
  expect(await report(page)).toEqual(before);
  await page.keyboard.press('Escape');
  await button(page, 'Edit as text').click();
  await expect(text).toHaveValue('[cluster]\nbrokers = 13');

  await text.fill('[cluster]\nbrokers = 1\nconfig = { "num.io.threads" = 4 }');
  await button(page, 'Run').click();
  await expect(notice(page)).toContainText(/num\.io\.threads.*not modelled/);
  expect((await report(page)).topics.orders).toBeUndefined();
  await button(page, 'Undo').click();
  await expect.poll(() => report(page)).toEqual(before);
});

test('a group outlives its last member', async ({ page }) => {
  await openPaused(page);
  await advance(page, 8000);
  await page.evaluate(() => ['c1', 'c2'].forEach((target) => brokerlab.dispatch({ do: 'remove', target })));
  const { processed } = (await advance(page, 3000)).groups.billing.audit;
  await expect(page.getByTestId('counts')).toContainText(`${processed} processed`);
  await button(page, '+ Consumer').click();
  expect((await advance(page, 3000)).consumers.c3.assignment).toHaveLength(3);
});

test('with nothing else to come, Next event stops at the next commit', async ({ page }) => {
  await openPaused(page);
  const before = await advance(page, 2000);
  await button(page, 'Next event').click();
  await expect(story(page)).toContainText('committed orders-');
  expect((await report(page)).time_ms - before.time_ms).toBeLessThan(5000);
});

test('Step tells one thing at a time', async ({ page }) => {
  await open(page);
  await run(page, 'topics = [{ name = "t" }]\nconsumers = [{ id = "c", assign = "t-0" }]', 100);
  await button(page, 'Step').click();
  await expect(story(page)).toContainText('answered c with nothing');
  await expect(page.getByTestId('clock')).toHaveText('0:00.506');
});
