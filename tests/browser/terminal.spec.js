import { expect } from '@playwright/test';

import { button, native, openPaused, report, run, test } from './lab.js';

const input = (page) => page.getByRole('textbox', { name: 'Command' });
const screen = (page) => page.getByRole('log');

async function openTerminal(page) {
  await openPaused(page);
  await run(page, 'title = "Empty"', 0);
  await button(page, 'Details').click();
  await button(page, 'Terminal').click();
}

async function enter(page, text) {
  await input(page).fill(text);
  await input(page).press('Enter');
}

test('Kafka’s quick start works as pasted, and is in the scenario afterwards', async ({ page }) => {
  await openTerminal(page);
  await enter(page, `$ bin/kafka-topics.sh --create --topic quickstart-events \\
    --bootstrap-server localhost:9092
$ bin/kafka-topics.sh --describe --topic quickstart-events --bootstrap-server localhost:9092`);
  await expect(screen(page)).toContainText('Created topic quickstart-events.');
  await expect(screen(page)).toContainText('PartitionCount: 1');
  await enter(page, '$ bin/kafka-console-producer.sh --topic quickstart-events --bootstrap-server localhost:9092');
  await enter(page, 'This is my first event');

  await button(page, 'Terminal 2').click();
  await enter(page, 'bin/kafka-console-consumer.sh --topic quickstart-events --from-beginning --bootstrap-server localhost:9092');
  await expect(screen(page)).toContainText('This is my first event', { timeout: 15_000 });
  await button(page, 'Terminal 1 ●').click();
  await enter(page, '<b>This is my second event</b>');
  await input(page).press('Control+c');
  await button(page, 'Terminal 2 ●').click();
  await expect(screen(page)).toContainText('<b>This is my second event</b>');
  await input(page).press('Control+c');
  await expect(screen(page)).toContainText('Processed a total of 2 messages');

  await page.evaluate(() => brokerlab.pause());
  const [now, text] = [await report(page), await page.evaluate(() => brokerlab.scenario())];
  expect(native(text, now.time_ms).digest).toBe(now.digest);
  await page.evaluate(() => brokerlab.seek(0));
  await expect(screen(page)).not.toContainText('first event');
});

test('history, completion and undo work, and a retired flag gets its successor', async ({ page }) => {
  await openTerminal(page);
  for (const [typed, key] of [['kafka-to', 'Tab'], ['--cre', 'Tab'], ['--topic payments', 'Enter']]) {
    await input(page).pressSequentially(typed);
    await input(page).press(key);
  }
  await expect(screen(page)).toContainText('Created topic payments.');
  await expect.poll(async () => (await report(page)).time_ms).toBe(20);
  await input(page).press('ArrowUp');
  await expect(input(page)).toHaveValue('kafka-topics --create --topic payments');
  await button(page, 'Undo').click();
  await expect(screen(page)).not.toContainText('Created');
  expect(Object.keys((await report(page)).topics)).toEqual(['__consumer_offsets']);
  await enter(page, 'kafka-topics.sh --zookeeper localhost:2181 --list');
  await expect(screen(page)).toContainText('kafka-topics --bootstrap-server localhost:9092 --list');
});
