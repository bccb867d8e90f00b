// The engine in wasm without a page, beside the bare loops of baseline/.

import { readFileSync } from 'node:fs';

import { measure } from './figures.js';
import * as scenarios from './scenarios.js';
import { visit } from './site.js';

/** What the busy scenario's batches hold, to the nearest record: 25,000 a second, 120 partitions, 100 ms of lingering. */
const RECORDS_PER_BATCH = 21;
const TURNS = 60e6;
const BASELINE = 'target/wasm32-unknown-unknown/baseline/baseline.wasm';

/** In a tab that has nothing else to do. */
const inBlankTab = (work, argument) =>
  visit(async (page, open) => {
    await open('docs/api.html');
    return page.evaluate(work, argument);
  });

const run = (scenario, time) =>
  inBlankTab(
    async ([scenario, time]) => {
      const simulation = await (await import('/index.js')).createSimulation(scenario);
      const start = performance.now();
      await simulation.seek(time);
      return { spent: (performance.now() - start) / 1000, records: simulation.report().groups.billing.audit.processed };
    },
    [scenario, time],
  );

/** After a warm-up, since a call that has begun never changes to optimised code. */
const bare = (name, count, ...more) =>
  inBlankTab(
    async ([bytes, name, count, more]) => {
      const loop = (await WebAssembly.instantiate(new Uint8Array(bytes))).instance.exports[name];
      const tenth = () => loop(count / 10, ...more);
      tenth();
      const start = performance.now();
      Array.from({ length: 10 }, tenth);
      return (performance.now() - start) / 1000;
    },
    [[...readFileSync(BASELINE)], name, count, more],
  );

export const busy = () =>
  measure('A minute of the busy scenario', async () => {
    const { spent, records } = await run(scenarios.busy(), 60_000);
    const baseline = await bare('batches', records / RECORDS_PER_BATCH, RECORDS_PER_BATCH);
    return { 'records a second': records / spent, 'in the bare loop': records / baseline, '% of that': (100 * baseline) / spent };
  });

export const quiet = () =>
  measure('A quiet day', async () => {
    const { spent } = await run(scenarios.quietDay, 86_400_000);
    const baseline = await bare('turns', TURNS);
    return { 'seconds': spent, 'for 60 million turns of the bare loop': baseline, 'times that': spent / baseline };
  });

export const scaling = () =>
  measure('How many times as long 20 s of the busy scenario take as with a tenth of the', async () => {
    const spent = async (size) => (await run(scenarios.busy(size), 20_000)).spent;
    const whole = await spent({});
    const tenths = { records: { rate: 2500 }, partitions: { partitions: 12 }, consumers: { consumers: 6 } };
    for (const [name, size] of Object.entries(tenths)) tenths[name] = whole / (await spent(size));
    return tenths;
  });
