// How the browser tests and the benchmark start Chromium.

import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

/** The path in $CHROMIUM, else of a browser on PATH, else undefined, for which Playwright uses its own download. */
export function findChromium() {
  const folders = (process.env.PATH ?? '').split(delimiter);
  return process.env.CHROMIUM || NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

/** For `chromium.launch` and `chromium.launchPersistentContext`. The flags keep the browser off the network. */
export const launchOptions = {
  executablePath: findChromium(),
  args: [
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-quic',
    '--disable-sync',
    '--no-first-run',
  ],
};
