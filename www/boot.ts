// Starts the page.

import init from './brokerlab-web.js';

await init();
document.body.textContent = 'Ready';
