import { expect, test } from '@playwright/test';

test('the page loads its wasm and starts', async ({ page }) => {
  const wasm = page.waitForResponse('**/*.wasm');
  await page.goto('./');
  const headers = (await wasm).headers();
  expect(headers['content-type']).toBe('application/wasm');
  expect(headers['cache-control']).toMatch(/no-store|no-cache/);
  await expect(page.locator('body')).toHaveText('Ready');
});
