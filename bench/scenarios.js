// The benchmarks' scenarios.

import { readFileSync } from 'node:fs';

const times = (count, table) => Array.from({ length: count }, (_, index) => table(index + 1)).join('');
const consumer = (id, more = '') => `
[[consumers]]
id = "${id}"
subscribe = ["orders"]
${more}
config = { "group.id" = "billing", "auto.offset.reset" = "earliest" }`;

/** As it stands, 100,000 records a second through 120 partitions and 60 consumers. */
export const busy = ({ rate = 25_000, partitions = 120, consumers = 60 } = {}) => `
title = "Busy"
cluster.config = { "log.retention.check.interval.ms" = 1000, "group.initial.rebalance.delay.ms" = 500 }
topics = [{ name = "orders", partitions = ${partitions}, config = { "segment.bytes" = 262144, "retention.bytes" = 262144 } }]
producers = [${times(4, (n) => `{ id = "p${n}", topic = "orders", rate = ${rate}, keys = 10000, config = { "linger.ms" = 100 } },`)}]
${times(consumers, (n) => consumer(`c${String(n).padStart(2, '0')}`))}`;

export const quietDay = `
topics = [{ name = "orders", partitions = 6 }]
producers = [{ id = "p1", topic = "orders", rate = 1, keys = 50 }]
${times(3, (n) => consumer(`c${n}`, 'work = "10ms"'))}`;

/** A log of records of 1 kB, and a group that starts on it after a second. */
export const history = (megabytes) => `
cluster.config = { "group.initial.rebalance.delay.ms" = 0 }
topics = [{ name = "orders", partitions = 6, prefill = { records = ${megabytes * 1000}, value_size = 1000 } }]
${consumer('c1', 'start = "1s"')}`;

/** The first screen, keeping an hour of records. */
export const firstLookWithRetention = readFileSync('www/presets/first-look.toml', 'utf8').replace(
  'partitions = 3',
  '$&\nconfig = { "retention.ms" = 3600000, "segment.ms" = 600000 }',
);
