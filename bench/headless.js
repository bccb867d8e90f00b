// The engine in wasm without a page, beside the bare loops of baseline/.

import { readFileSync } from 'node:fs';

import { createSimulation } from '../dist/node.js';
import { measure, seconds } from './figures.js';
import * as scenarios from './scenarios.js';

/** What the busy scenario's batches hold, to the nearest record: 25,000 a second, 120 partitions, 100 ms of lingering. */
const RECORDS_PER_BATCH = 21;
const TURNS = 60e6;

const bare = () => new WebAssembly.Instance(new WebAssembly.Module(readFileSync('target/wasm32-unknown-unknown/baseline/baseline.wasm'))).exports;

async function run(scenario, time) {
  const simulation = await createSimulation(scenario);
  const spent = await seconds(() => simulation.seek(time));
  return { spent, records: simulation.report().groups.billing.audit.processed };
}

export const busy = () =>
  measure('A minute of the busy scenario', async () => {
    const { spent, records } = await run(scenarios.busy(), 60_000);
    const baseline = await seconds(() => bare().batches(records / RECORDS_PER_BATCH, RECORDS_PER_BATCH));
    return { 'records a second': records / spent, 'in the bare loop': records / baseline, '% of that': (100 * baseline) / spent };
  });

export const quiet = () =>
  measure('A quiet day', async () => {
    const { spent } = await run(scenarios.quietDay, 86_400_000);
    const baseline = await seconds(() => bare().turns(TURNS));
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
