// The built site in Chromium, with a profile on disk as a visitor has.

import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { chromium } from '@playwright/test';
import sirv from 'sirv';

import { launchOptions } from '../tests/browser/launch.js';

/** Gives `use` a page that has no address yet, and a function that opens the site in it. */
export async function visit(use) {
  const server = createServer(sirv('dist')).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const profile = mkdtempSync(join(tmpdir(), 'brokerlab-'));
  const context = await chromium.launchPersistentContext(profile, { ...launchOptions, viewport: { width: 1280, height: 720 } });
  const page = await context.newPage();
  const open = async (path = '', { ready = true } = {}) => {
    await page.goto(`http://127.0.0.1:${server.address().port}/${path}`);
    if (ready) await page.evaluate(() => window.brokerlab?.ready);
  };
  try {
    return await use(page, open);
  } finally {
    await context.close();
    server.close();
    rmSync(profile, { recursive: true });
  }
}
