// Raw JSON-RPC over stdio, for what the official clients would never send or would hide.

/** Calls `receive` with each line of a stream. Unlike readline, it ends a line at "\n" alone. */
export function onLines(stream, receive) {
  let rest = '';
  stream.setEncoding('utf8').on('data', (chunk) => {
    const lines = chunk.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop();
    lines.forEach(receive);
  });
}
