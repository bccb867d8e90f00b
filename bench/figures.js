// Repeating a measurement, and printing it.

const RUNS = Number(process.env.RUNS ?? 5);

export const show = (number) => number.toLocaleString('en', { maximumSignificantDigits: 3 });

export async function seconds(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

/** `once` returns figures by name. Each is printed as a median with its range. */
export async function measure(title, once, runs = RUNS) {
  const results = [];
  for (let run = 0; run < runs; run++) results.push(await once());
  console.log(title);
  for (const name of Object.keys(results[0])) {
    const all = results.map((result) => result[name]).sort((a, b) => a - b);
    console.log(`  ${name}: ${show(all[runs >> 1])}${runs > 1 ? ` (${show(all[0])} to ${show(all.at(-1))})` : ''}`);
  }
}
