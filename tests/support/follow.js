// Following `next` through files and diffs, and putting the pages back together.

/** Every page of a two-block reply, as {header, text}. */
export async function pagesOf(mcp, tool, args) {
  const pages = [];
  for (let next = args; next; next = pages.at(-1).header.next) pages.push(await mcp.read(tool, next));
  return pages;
}

function bytesOf({ header, text }) {
  if (!header.not_utf8) return Buffer.from(text);
  const unescaped = Buffer.from(text)
    .toString('latin1')
    .replace(/\\x([0-9A-F]{2})/g, (_, digits) => String.fromCharCode(parseInt(digits, 16)));
  return Buffer.from(unescaped, 'latin1');
}

/** The source's bytes, with escapes undone. */
export const rebuild = (pages) => Buffer.concat(pages.map(bytesOf));
