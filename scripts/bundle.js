// Finishes what Trunk has staged: splits the wasm, bundles the scripts, and writes the manual as HTML.

import { copyFile, mkdir, readFile, readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

import { build, transform } from 'esbuild';

import { manualPage } from './manual.js';
import { split } from './split.js';

const out = process.env.TRUNK_STAGING_DIR;
const read = (path) => readFile(path, 'utf8');

const sheets = async (names) => (await Promise.all(names.split(' ').map((name) => read(`www/styles/${name}.css`)))).join('');
const minified = async (css) => (await transform(css, { loader: 'css', minify: true })).code;

/** The page's stylesheets, made to answer to the element's box and theme in place of the window's. */
async function elementStyles() {
  const css = (await sheets('base page stage inspector panes language lessons cluster guest'))
    // An element shows less than the page, so it is stacked only when it is narrower.
    .replaceAll('@media (width < 820px)', '@container lab (width < 600px)')
    .replaceAll('@media (width', '@container lab (width')
    .replaceAll('@media (prefers-color-scheme: dark)', '.dark');
  return minified(css);
}

async function assets() {
  const found = await readdir('www', { recursive: true });
  const paths = found.map((path) => path.replaceAll('\\', '/')).filter((path) => /^(lessons\/.*\/.*|i18n\/(?!.*en\.json).*)\.\w+$/.test(path));
  // Without the query, Vite would put the small ones into the script.
  const entry = (path) => `[${JSON.stringify(path)}, new URL(${JSON.stringify(`./${path}?no-inline`)}, import.meta.url)]`;
  return `export const styles = ${JSON.stringify(await elementStyles())};
    export const files = new Map([${paths.sort().map(entry)}]);`;
}

// wasm-bindgen's glue keeps its one instance in a variable. Inside a function, it can have any number.
const glue = join(out, 'brokerlab-web.js');
const linking = (await read(glue)).replaceAll('= __wbg_get_imports()', '= { ...__wbg_get_imports(), ...placeholders }');
const tables = await split(join(out, 'brokerlab-web_bg.wasm'));
const generated = {
  './brokerlab-web.js': `export const tables = ${JSON.stringify(tables)};
    export default function (placeholders) { ${linking}; return wasm_bindgen; }`,
  'brokerlab:assets': await assets(),
};
await rm(glue);

const plugin = {
  name: 'generated',
  setup(bundler) {
    bundler.onResolve({ filter: /brokerlab/ }, ({ path }) => (path in generated ? { path, namespace: 'generated' } : undefined));
    bundler.onLoad({ filter: /./, namespace: 'generated' }, ({ path }) => ({ contents: generated[path] }));
  },
};
const bundle = (format, entries) =>
  build({
    entryPoints: Object.entries(entries).map(([name, source]) => ({ out: name, in: `www/scripts/${source}.ts` })),
    outdir: out,
    format,
    bundle: true,
    minify: true,
    target: 'es2022',
    external: ['./guest.js', 'node:*'],
    plugins: [plugin],
  });
await bundle('iife', { brokerlab: 'loader', frame: 'frame' });
await bundle('esm', { boot: 'boot', guest: 'guest', element: 'define', index: 'index', node: 'node' });
await writeFile(join(out, 'page.css'), await minified(await sheets('base header page stage inspector panes compare language lessons cluster share tools')));
await copyFile('www/scripts/brokerlab.d.ts', join(out, 'index.d.ts'));

await mkdir(join(out, 'docs'), { recursive: true });
for (const name of (await readdir('docs')).filter((name) => name.endsWith('.md'))) {
  await writeFile(join(out, 'docs', name.replace(/md$/, 'html')), manualPage(await read(`docs/${name}`)));
}
