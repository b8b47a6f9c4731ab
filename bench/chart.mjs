const [WIDTH, ROW, LABELS, RIGHT] = [760, 22, 400, 50];
const MAX_LABEL = 58;
const STYLE = `text{font:12px system-ui,sans-serif;fill:#1f2328}.page{fill:#fff}.store{font-weight:600}
line{stroke:#59636e}.ahead{fill:#0969da}.behind{fill:#bc4c00}
@media(prefers-color-scheme:dark){text{fill:#f0f6fc}.page{fill:#0d1117}line{stroke:#9198a1}.ahead{fill:#4493f8}.behind{fill:#f0883e}}`;

const number = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 2 }).format;
const escaped = (text) => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
const shortened = (text) => (text.length > MAX_LABEL ? `${text.slice(0, MAX_LABEL - 1)}…` : text);
const text = (x, y, content, attributes = '') =>
  `<text x="${x}" y="${y}"${attributes}>${escaped(content)}</text>`;

/** How many times faster Turnlog is than the best peer that decides a target, in its worst figure. */
function barOf({ id, title, store, targets }) {
  const ratios = targets
    .filter(({ peer, isMet }) => peer && isMet !== undefined)
    .map(({ value, atLeast }) => (atLeast === undefined ? 1 / value : value));
  return ratios.length === 0
    ? []
    : [{ label: shortened(`${id} ${title}`), store, ratio: Math.min(...ratios) }];
}

/** An SVG image, or nothing if no peer ran. Bars start at 1× on a logarithmic axis, so that 2× and ½× are equally long. */
export function chartOf({ results }) {
  const bars = results.flatMap(barOf);
  if (bars.length === 0) return undefined;
  const logs = bars.map(({ ratio }) => Math.log(ratio));
  const [least, most] = [Math.min(0, ...logs), Math.max(Math.LN2, ...logs)];
  const xOf = (ratio) =>
    Math.round(LABELS + ((Math.log(ratio) - least) / (most - least)) * (WIDTH - LABELS - RIGHT));
  const level = xOf(1);

  const heading = 'How many times faster Turnlog is than the best peer (logarithmic; the line is level)';
  const parts = [text(10, ROW, heading)];
  let y = ROW;
  for (const store of new Set(bars.map((bar) => bar.store))) {
    parts.push(text(10, (y += ROW * 1.5), `On ${store}`, ' class="store"'));
    for (const { label, ratio } of bars.filter((bar) => bar.store === store)) {
      const [left, right] = [Math.min(level, xOf(ratio)), Math.max(level, xOf(ratio))];
      parts.push(
        text(10, (y += ROW), label),
        `<rect class="${ratio < 1 ? 'behind' : 'ahead'}" x="${left}" y="${y - 12}" width="${right - left}" height="15"/>`,
        text(right + 6, y, `${number(ratio)}×`),
      );
    }
  }
  const height = y + ROW;
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img">
<title>${heading}</title>
<style>${STYLE}</style>
<rect class="page" width="${WIDTH}" height="${height}"/>
${parts.join('\n')}
<line x1="${level}" x2="${level}" y1="${ROW * 2}" y2="${y + 10}"/>
</svg>
`;
}
