// What the page asks of the main thread.

import { measure } from './figures.js';
import * as scenarios from './scenarios.js';
import { visit } from './site.js';

const HOUR = 3_600_000;
const SEEKS = 200;

/** Counts the page's own frames, so that watching causes none. */
function countFrames() {
  const request = requestAnimationFrame;
  Object.assign(window, { drawn: new Set(), tasks: [] });
  window.requestAnimationFrame = (callback) => request((at) => (window.drawn.add(at), callback(at)));
  new PerformanceObserver((list) => window.tasks.push(...list.getEntries().map(({ duration }) => duration))).observe({ type: 'longtask' });
}

/** All of the main thread's work over some seconds: script, style, layout, paint and saving. */
async function watch(page, seconds) {
  const session = await page.context().newCDPSession(page);
  await session.send('Performance.enable', { timeDomain: 'threadTicks' });
  const worked = async () => (await session.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'TaskDuration').value;
  const now = () => page.evaluate(() => [brokerlab.report().time_ms, performance.now()]);
  const start = await now();
  await page.evaluate(() => (window.drawn.clear(), window.tasks.splice(0)));
  const before = await worked();
  await page.waitForTimeout(seconds * 1000);
  const cpu = ((await worked()) - before) * 1000;
  const [frames, tasks] = await page.evaluate(() => [window.drawn.size, window.tasks]);
  const end = await now();
  return { cpu, frames, tasks, pace: (end[0] - start[0]) / (end[1] - start[1]) };
}

export const first = () =>
  measure('The first screen', () =>
    visit(async (page, open) => {
      await page.addInitScript(countFrames);
      await open();
      await page.waitForTimeout(4000);
      const playing = await watch(page, 5);
      await page.evaluate(() => brokerlab.pause());
      await page.waitForTimeout(1500);
      const paused = await watch(page, 3);
      return {
        'ms a frame': playing.cpu / playing.frames,
        'frames a second': playing.frames / 5,
        'frames while paused': paused.frames,
        'ms a second while paused': paused.cpu / 3,
      };
    }),
  );

export const load = () =>
  measure('The busy scenario in the page, saving', () =>
    visit(async (page, open) => {
      await page.addInitScript(countFrames);
      await open();
      await page.evaluate((scenario) => brokerlab.load(scenario).then(brokerlab.play), scenarios.busy());
      await page.waitForTimeout(5000);
      const { cpu, frames, tasks, pace } = await watch(page, 15);
      return {
        'simulated seconds a second': pace,
        'ms a frame': cpu / frames,
        'frames a second': frames / 15,
        'tasks over 50 ms': tasks.length,
        'the longest of them, ms': Math.max(0, ...tasks),
      };
    }),
  );

export const seek = () =>
  measure(`${SEEKS} seeks back and forth across an hour of the first screen`, () =>
    visit(async (page, open) => {
      await open();
      return page.evaluate(
        async ([hour, seeks]) => {
          await brokerlab.seek(hour);
          let slowest = 0;
          for (let seek = 1; seek <= seeks; seek++) {
            await new Promise(requestAnimationFrame);
            const start = performance.now();
            // Steps of the golden ratio spread evenly, and never land near the last.
            await brokerlab.seek(Math.floor(((seek * 0.618034) % 1) * hour));
            slowest = Math.max(slowest, performance.now() - start);
          }
          return { 'the slowest, ms': slowest };
        },
        [HOUR, SEEKS],
      );
    }),
  );
