// Memory and time with a large log, and over a long run.

import { measure, seconds } from './figures.js';
import * as scenarios from './scenarios.js';
import { visit } from './site.js';

const DAY = 86_400_000;

/** A wasm memory never shrinks, so its size is also its peak. */
function exposeMemory() {
  const { instantiate } = WebAssembly;
  WebAssembly.instantiate = async (...parts) => {
    const instance = await instantiate(...parts);
    window.memory ??= instance.exports.memory;
    return instance;
  };
  addEventListener('DOMContentLoaded', () => window.brokerlab?.pause());
}

const megabytes = (page) => page.evaluate(() => window.memory.buffer.byteLength / 1e6);
const processed = (page) => page.evaluate(() => brokerlab.report().groups.billing.audit.processed);

const withLog = (size) =>
  visit(async (page, open) => {
    await page.addInitScript(exposeMemory);
    await open();
    await page.evaluate((scenario) => brokerlab.load(scenario).then(brokerlab.saved), scenarios.history(size));
    const writing = await megabytes(page);
    const openings = [];
    for (let turn = 0; turn < 5; turn++) {
      await open('boot.js');
      openings.push(await seconds(open));
    }
    for (let time = 10_000; (await processed(page)) < size * 1000; time += 10_000) await page.evaluate((time) => brokerlab.seek(time), time);
    return { opening: openings.sort((a, b) => a - b)[2], writing, reading: await megabytes(page) };
  });

export async function large() {
  const once = async () => {
    const [small, large] = [await withLog(50), await withLog(500)];
    return {
      'MB of wasm memory to write it': large.writing,
      'to reopen it and read it all': large.reading,
      'seconds to reopen, the median of 5': large.opening,
      'times as long as with 50 MB': large.opening / small.opening,
    };
  };
  await measure('500 MB of log', once, 1);
}

export async function week() {
  const once = async (page, open) => {
    await page.addInitScript(exposeMemory);
    await open();
    await page.evaluate((scenario) => brokerlab.load(scenario), scenarios.firstLookWithRetention);
    const digestAt = (time) => page.evaluate((time) => brokerlab.seek(time).then(() => brokerlab.report().digest), time);
    const [figures, digests] = [{}, []];
    for (let day = 1; day <= 7; day++) {
      digests[day] = await digestAt(day * DAY);
      figures[`MB of wasm memory after day ${day}`] = await megabytes(page);
    }
    figures['MB stored'] = await page.evaluate(() => brokerlab.saved().then(() => brokerlab.storage().stored_bytes / 1e6));
    figures['seconds to rewind an hour'] = await seconds(() => digestAt(7 * DAY - DAY / 24));
    figures['to day 1'] = await seconds(async () => {
      if ((await digestAt(DAY)) !== digests[1]) throw new Error('rewinding arrived at another world');
    });
    return figures;
  };
  await measure('A week of the first screen, with retention', () => visit(once), 1);
}
