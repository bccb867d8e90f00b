// A run without a page, for Node and browsers.

import type { Exports, Run } from './brokerlab-web.js';
import type { LogRecord, NewRecord, Report, RunEvents, ScenarioEvent, Simulation } from './brokerlab.js';
import { eventsJson } from './calls.js';

const EVENTS = ['rebalance', 'commit', 'anomaly'];
/** How long a seek may hold up the caller's other work. */
const SLICE_MS = 30;

type Listener = (event: never) => void;

function text(name: string, value: unknown): string {
  if (typeof value !== 'string') throw new TypeError(`${name} must be a string, not ${value === null ? 'null' : typeof value}`);
  return value;
}

function count(name: string, value: number): number {
  if (!Number.isSafeInteger(value) || value < 0) throw new RangeError(`${name} must be a whole number from 0, not ${String(value)}`);
  return value;
}

/** Lets other tasks run. A chain of timeouts would wait 4 ms each time, and far longer in a hidden tab. */
async function giveWay(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  await new Promise((resolve) => {
    port1.onmessage = resolve;
    port2.postMessage(null);
  });
  port1.close();
}

class Headless implements Simulation {
  readonly #run: Run;
  readonly #listeners = new Set<{ type: string; listener: Listener }>();
  #seeks: Promise<unknown> = Promise.resolve();
  #rewinding = false;

  constructor(run: Run) {
    this.#run = run;
  }

  seek(timeMs: number): Promise<void> {
    const arrival = this.#seeks.then(() => this.#travel(timeMs));
    this.#seeks = arrival.catch(() => undefined);
    return arrival;
  }

  dispatch(event: ScenarioEvent): void {
    this.#dispatch([event]);
  }

  send(producer: string, records: NewRecord | NewRecord[] = {}): void {
    const event = (record: NewRecord): object => {
      if (typeof record !== 'object' || !record) throw new TypeError("a record is an object, such as { key: 'a', value: 'b' }");
      return { ...record, ...(record.value === null && { tombstone: true }), do: 'send', target: producer };
    };
    this.#dispatch([records].flat().map(event));
  }

  records(partition: string, { from = 0, limit = 1000 } = {}): LogRecord[] {
    return this.#run.records(text('the partition', partition), count('`from`', from), count('`limit`', limit)) as LogRecord[];
  }

  on<Type extends keyof RunEvents>(type: Type, listener: (event: RunEvents[Type]) => void): () => void {
    if (!EVENTS.includes(type)) throw new RangeError(`there is no event "${type}"; there are ${EVENTS.join(', ')}`);
    if (typeof listener !== 'function') throw new TypeError('the listener must be a function');
    const entry = { type, listener };
    this.#listeners.add(entry);
    this.#listen();
    return () => void this.#listeners.delete(entry);
  }

  report(): Report {
    return this.#run.report() as Report;
  }

  scenario(): string {
    return this.#run.scenario();
  }

  #dispatch(events: unknown[]): void {
    this.#run.dispatch(eventsJson(events));
    this.#tell();
  }

  async #travel(timeMs: number): Promise<void> {
    this.#rewinding = timeMs < this.#run.now();
    try {
      for (let rested = Date.now(), arrived = false; !arrived; ) {
        arrived = this.#run.advance(timeMs);
        this.#tell();
        if (arrived || Date.now() - rested < SLICE_MS) continue;
        await giveWay();
        rested = Date.now();
      }
    } finally {
      this.#rewinding = false;
      this.#listen();
    }
  }

  #listen(): void {
    if (this.#listeners.size > 0 && !this.#rewinding) this.#run.listen();
  }

  #tell(): void {
    const thrown: unknown[] = [];
    for (const event of this.#run.events()) {
      for (const { type, listener } of [...this.#listeners]) {
        try {
          if (type === event.type) listener(event as never);
        } catch (error) {
          thrown.push(error);
        }
      }
    }
    // Only now, so that the other listeners miss nothing.
    if (thrown.length > 0) throw thrown[0];
  }
}

export async function simulate(engine: () => Promise<Exports>, toml: string): Promise<Simulation> {
  text('the scenario', toml);
  const simulation = new Headless(new (await engine()).Run(toml));
  await simulation.seek(0);
  return simulation;
}
