// Ratios as bars on a logarithmic scale, with a tick at each target. It brings its own background, so it reads on any page.
const [WIDTH, LEFT, RIGHT, TOP, ROW] = [740, 270, 60, 62, 26];
const STYLE = `text{font:13px system-ui,sans-serif;fill:#1f2328}.page{fill:#fff}.grid{stroke:#d0d7de}.met{fill:#0969da}.missed{fill:#bc4c00}.goal{stroke:#1f2328;stroke-width:2}
@media(prefers-color-scheme:dark){text{fill:#e6edf3}.page{fill:#0d1117}.grid{stroke:#3d444d}.met{fill:#4493f8}.missed{fill:#db6d28}.goal{stroke:#e6edf3}}`;

export function chart(targets) {
  const most = Math.max(...targets.flatMap(({ reached, bound }) => [reached, bound]));
  const x = (ratio) => Math.round(LEFT + (Math.log(Math.max(ratio, 1)) / Math.log(most)) * (WIDTH - LEFT - RIGHT));
  const bottom = TOP + targets.length * ROW;
  const text = (left, y, content, anchor = 'start') =>
    `<text x="${left}" y="${y}" text-anchor="${anchor}">${content}</text>`;
  const upright = (kind, ratio, from, to) => `<path class="${kind}" d="M${x(ratio)} ${from}V${to}"/>`;
  const grid = [1, 10, 100]
    .filter((ratio) => ratio <= most)
    .flatMap((ratio) => [upright('grid', ratio, TOP - 4, bottom), text(x(ratio), bottom + 16, `${ratio}×`, 'middle')]);
  const bars = targets.flatMap(({ measure, reached, bound, met }, i) => {
    const y = TOP + i * ROW;
    return [
      text(LEFT - 10, y + 15, measure.replaceAll('`', ''), 'end'),
      `<rect class="${met ? 'met' : 'missed'}" x="${LEFT}" y="${y + 3}" width="${x(reached) - LEFT}" height="15"/>`,
      upright('goal', bound, y, y + 21),
      text(
        x(Math.max(reached, bound)) + 7,
        y + 15,
        `${Number(reached.toPrecision(3))}×${met ? '' : ', target missed'}`,
      ),
    ];
  });
  const heading = 'Times less than goern/forgejo-mcp';
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${bottom + 28}" viewBox="0 0 ${WIDTH} ${bottom + 28}" role="img">`,
    `<title>${heading}</title><style>${STYLE}</style><rect class="page" width="100%" height="100%" rx="6"/>`,
    `<text x="16" y="25" style="font-size:15px;font-weight:600">${heading}</text>`,
    text(16, 44, 'Logarithmic scale. A tick marks each target.'),
    ...grid,
    ...bars,
    '</svg>\n',
  ].join('\n');
}
