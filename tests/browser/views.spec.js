import { readFileSync } from 'node:fs';

import { expect } from '@playwright/test';

import { advance, button, card, openPaused, report, run, story, test } from './lab.js';

const pane = (page) => page.getByTestId('pane');
const show = (page, name) => button(page.getByRole('group', { name: 'Views' }), name).click();
const now = async (page) => (await report(page)).time_ms;

async function preset(page, id, time) {
  await openPaused(page);
  const result = await run(page, readFileSync(`www/presets/${id}.toml`, 'utf8'), time);
  await expect(page.getByRole('group', { name: 'Views' })).toHaveCount(0);
  await button(page, 'Details').click();
  return result;
}

async function submit(page, opener, answers, name = opener) {
  await button(page, opener).click();
  const dialog = page.getByRole('dialog');
  for (const [label, text] of Object.entries(answers)) await dialog.getByLabel(label).fill(text);
  await button(dialog, name).click();
  await expect(dialog).toHaveCount(0);
}

test('a duplicate is traced to its cause, its records and its moment', async ({ page }) => {
  const { groups } = await preset(page, 'consumer-crash', 30_000);
  await button(page, 'Why?').click();
  const anomalies = page.getByTestId('causes.anomalies');
  await expect(anomalies).toContainText(`${groups.billing.audit.duplicated} duplicated`);
  await expect(anomalies).toContainText(/c2 crashed.*Setting: \S+To prevent it: \w+/);
  await expect(page.getByTestId('causes.stalls')).toContainText('session.timeout.ms');
  await expect(page.getByTestId('causes.rebalances').getByRole('listitem')).toHaveCount(groups.billing.rebalances.length);

  await anomalies.getByRole('button', { name: /^orders-\d @/ }).first().click();
  const life = page.getByTestId('life');
  await expect(life).toContainText(/c2 crashed.*Sent by p1.*Processed by c2.*Processed again by c[13].*Committed by billing/);
  await button(anomalies, '0:09.5').click();
  await expect.poll(() => now(page)).toBe(9500);
  await expect(life).toContainText('Processed by c2');
  await expect(life).not.toContainText('Processed again');
});

test('a life that is no longer kept can be rewound to', async ({ page }) => {
  await preset(page, 'consumer-crash', 400_000);
  await show(page, 'Records');
  await button(page, 'Oldest').click();
  await button(pane(page), '3').click();
  const life = page.getByTestId('life');
  await expect(life).toContainText('no longer reaches back');
  await button(life, 'Rewind to this record').click();
  await expect(life).toContainText('Processed by c1');
});

test('lag and latency are charted, and a click goes to that moment', async ({ page }) => {
  await preset(page, 'consumer-crash', 60_000);
  await show(page, 'Lag');
  await expect(page.getByTestId('trend.latency')).toContainText(/9\.0 s at its peak/);
  await page.getByTestId('trend.lag').locator('.plot').click();
  await expect.poll(async () => Math.abs((await now(page)) - 30_000)).toBeLessThan(200);
  await expect(page.getByTestId('trend.lag')).toContainText(/Lag: \d+ now, [1-9]\d+ at its peak/);
});

test('requests are filtered by client and kind, with fields and callbacks', async ({ page }) => {
  await preset(page, 'consumer-crash', 20_000);
  await show(page, 'Requests');
  await page.getByLabel('Whose requests').selectOption('c1');
  await button(pane(page), 'Offsets').click();
  await expect(pane(page).locator('.heads b')).toHaveText(['c1', /^broker \d$/]);
  await expect(pane(page)).toContainText(/REBALANCE_IN_PROGRESS.*onPartitionsRevoked.*JoinGroup.*SyncGroup.*onPartitionsAssigned/);
  await expect(pane(page)).not.toContainText('OffsetCommit');
  const join = pane(page).locator('.request', { hasText: 'JoinGroup' }).last();
  await join.locator('summary').click();
  await expect(join.locator('dd', { hasText: /^6000$/ })).toBeVisible();
  await button(pane(page), 'Fetch').click();
  await expect(pane(page)).toContainText('max_wait_ms=500');
});

test('records are paged, stay text, and the offsets topic is decoded', async ({ page }) => {
  await preset(page, 'consumer-crash', 30_000);
  await page.evaluate(() => brokerlab.dispatch({ do: 'send', target: 'p1', partition: 0, key: '<b>k</b>', value: 'v', work: '5ms' }));
  const { groups } = await advance(page, 20);
  await show(page, 'Records');
  await expect(pane(page).locator('th')).toHaveText(['Partition', 'Offset', 'Timestamp', 'Key', 'Value', 'Headers']);
  await expect(pane(page).locator('tr', { hasText: '<b>k</b>' })).toContainText('work.ms=5');
  await button(page, 'Oldest').click();
  await button(page, 'Later').click();
  await expect(pane(page).locator('td:nth-child(2)').first()).toHaveText('10');
  await page.getByLabel('Topic to browse').selectOption('__consumer_offsets');
  const commit = pane(page).locator('tr', { hasText: 'OffsetCommit(billing, orders-0)' }).last();
  await expect(commit).toContainText(`offset=${groups.billing.offsets['orders-0'].committed}`);
});

test('the Java follows the selected consumer and lights its line', async ({ page }) => {
  await preset(page, 'poison-record', 7000);
  await show(page, 'Code');
  const lit = pane(page).locator('[aria-current]');
  await expect(lit).toContainText('parkNanos');
  await expect(pane(page)).toContainText('props.put("max.poll.interval.ms", "10000");');
  await button(card(page, 'c2'), 'c2').click();
  await expect(lit).toContainText(/consumer.poll|process\(record\)/);
  await run(page, readFileSync('www/presets/librdkafka.toml', 'utf8'), 1000);
  await page.getByLabel('Whose code').selectOption('rdkafka');
  await expect(pane(page)).toContainText('This client is librdkafka');
});

test('a group is switched to KIP-848, and shows epochs and the broker’s session', async ({ page }) => {
  await preset(page, 'group-of-three', 3000);
  await page.getByLabel('Assignment strategy of billing').selectOption({ label: 'uniform (KIP-848)' });
  expect((await advance(page, 20_000)).groups.billing).toMatchObject({ state: 'Stable', assignor: 'uniform' });
  await expect(page.getByTestId('group-state')).toContainText('epoch');
  await expect(card(page, 'c1').getByLabel('group.consumer.session.timeout.ms')).toHaveAttribute('max', '45000');
});

test('faults, pausing, poison, growth, restarts and resets have controls', async ({ page }) => {
  await preset(page, 'static-restart', 30_000);
  await button(card(page, 'c1'), 'c1').click();
  await button(page, 'More').click();
  for (const [name, status] of [['Freeze', 'frozen'], ['Isolate', 'cut off']]) {
    await submit(page, name, { 'For how long': '1s' });
    await expect(card(page, 'c1')).toContainText(status);
    await advance(page, 60_000);
  }
  await button(page, 'pause()').click();
  await advance(page, 1000);
  await expect(card(page, 'c1')).toContainText('paused');
  await button(page, 'resume()').click();
  await submit(page, 'Reset offsets', {});
  await expect(story(page)).toContainText('were not reset');
  await submit(page, 'Rolling restart', { 'One member every': '5s' });
  await advance(page, 1900);
  await expect(card(page, 'c1')).toContainText('keeps its place');
  await advance(page, 20_000);

  await button(page, 'Send your own').click();
  await page.getByRole('combobox', { name: 'Poison' }).selectOption('true');
  await button(page.getByRole('dialog'), 'Send').click();
  await advance(page, 2000);
  await expect(page.locator('.consumer', { hasText: 'retrying' })).toHaveCount(1);
  await page.getByTitle('orders-0', { exact: true }).click();
  await submit(page, 'Add partitions', { 'New total': '6' }, 'Add');
  expect((await advance(page, 100)).topics.orders.partitions).toHaveLength(6);
});
