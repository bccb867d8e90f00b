// How the browser tests and the benchmarks start a browser.

import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

function onPath(...names) {
  const folders = (process.env.PATH ?? '').split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

/** The headless shell comes first, since it opens a page in less time. */
const CHROMIUMS = ['chromium-headless-shell', 'chromium', 'chromium-browser', 'google-chrome'];

/** The path in $CHROMIUM, else of a browser on PATH, else undefined, for which Playwright uses its own download. */
export const findChromium = () => process.env.CHROMIUM || onPath(...CHROMIUMS);

/** An unmodified Firefox, through WebDriver BiDi. Playwright 1.65 sends a command that Firefox 157 lacks, hence the pin. */
export const firefox = {
  browserName: 'firefox',
  channel: 'moz-firefox',
  launchOptions: { executablePath: onPath('firefox-esr', 'firefox') },
};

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
