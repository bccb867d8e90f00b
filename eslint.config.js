import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

export default defineConfig(
  globalIgnores(['.tools/', 'dist/', 'runner/', 'target/', 'test-results/']),
  {
    files: ['www/scripts/*.ts'],
    extends: [js.configs.recommended, typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
  },
  {
    files: ['tests/**/*.js', 'bench/**/*.js', 'scripts/*.js', '*.config.js'],
    extends: [js.configs.recommended],
    languageOptions: { globals: globals.node },
  },
  {
    // These also hold functions that Playwright runs in the page.
    files: ['tests/**/*.js', 'bench/**/*.js', 'scripts/profile.js'],
    languageOptions: { globals: { ...globals.browser, brokerlab: 'readonly' } },
  },
);
