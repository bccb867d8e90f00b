// Turns a page of docs/ into HTML for the site, which has no repository to link to.

import { gfmHeadingId } from 'marked-gfm-heading-id';

const ids = gfmHeadingId();

const page = (body) => `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>${body.match(/<h1.*?>(.*)<\/h1>/)[1]} - brokerlab</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="../base.css">
<link rel="stylesheet" href="../manual.css">
<body class="brokerlab"><main><a href="../">brokerlab</a>
${body}</main></body>
</html>
`;

export default {
  ...ids,
  hooks: { ...ids.hooks, postprocess: page },
  walkTokens(token) {
    if (token.type === 'link') token.href = token.href.replace(/^(\w+)\.md/, '$1.html');
  },
};
