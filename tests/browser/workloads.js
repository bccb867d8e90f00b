// Scenarios that the tests of storage share.

export const group = (topic, producer = 'rate = 20, keys = 30', consumer = 'work = "5ms"') => `
cluster = { config = { "group.initial.rebalance.delay.ms" = 0 } }
topics = [{ name = "orders", ${topic} }]
producers = [{ id = "p1", topic = "orders", ${producer} }]
consumers = [{ id = "c1", subscribe = "orders", ${consumer}, config = { "group.id" = "billing", "auto.offset.reset" = "earliest" } }]
`;
export const STEADY = group('partitions = 3, config = { "segment.bytes" = 8192 }');
export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
