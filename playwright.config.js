import { defineConfig } from '@playwright/test';

import { firefox, launchOptions } from './tests/browser/launch.js';

const port = Number(process.env.BROKERLAB_TEST_PORT ?? 4173);
const baseURL = `http://127.0.0.1:${port}/`;

export default defineConfig({
  projects: [
    ...['browser', 'sites', 'package'].map((name) => ({ name, testDir: `tests/${name}` })),
    { name: 'firefox', testDir: 'tests/browser', use: firefox, grepInvert: /@chromium/, workers: 1 },
  ],
  workers: 2,
  retries: 0,
  reporter: 'list',
  use: { baseURL, launchOptions },
  webServer: {
    // --dev reads files afresh and forbids caching.
    command: `npx sirv dist --dev --quiet --host 127.0.0.1 --port ${port}`,
    url: baseURL,
  },
});
