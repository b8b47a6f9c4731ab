import { memo, type ReactNode } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { Clipped } from './pieces.js';

const MAX_LENGTH = 50_000;
const MAX_MARKERS = 4000;
const MAX_LINES = 2000;
const MAX_CELLS = 10_000;
const DEEP_NESTING = /^(?:[ \t]*(?:>|[-*+][ \t]|\d{1,9}[.)][ \t])){30}/m;

/** An upper bound. A table runs to the next blank line, and its short rows are filled out. */
function cellCount(lines: string[]): number {
  let cells = 0;
  let columns = 0;
  for (const line of lines) {
    if (/^[ \t]*$/.test(line)) columns = 0;
    else if (line.includes('|')) columns = Math.max(columns, line.split('|').length);
    cells += columns;
  }
  return cells;
}

/** Parsing or drawing more than this would freeze the page. */
function isTooCostly(text: string): boolean {
  if (text.length > MAX_LENGTH || DEEP_NESTING.test(text)) return true;
  const lines = text.split(/\r\n?|\n/);
  const markers = text.match(/[*_~`[\]]/g)?.length ?? 0;
  return lines.length > MAX_LINES || markers > MAX_MARKERS || cellCount(lines) > MAX_CELLS;
}

/** A relative address would lead into this server, with the reader's login. */
function SafeLink({ href, children }: { href?: string; children?: ReactNode }): ReactNode {
  if (!href || !/^(https?:\/\/|mailto:)/i.test(href)) return children;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

const COMPONENTS: Components = {
  a: SafeLink,
  img: ({ src, alt }) => <SafeLink href={src}>[Image{alt && `: ${alt}`}]</SafeLink>,
  h1: 'h3',
  h2: 'h3',
  input: ({ checked }) => <input type="checkbox" checked={checked} disabled aria-label="Done" />,
  table: ({ children }) => (
    <div className="wide" tabIndex={0}>
      <table>{children}</table>
    </div>
  ),
};

/** HTML in it is shown as text, and no image is loaded. */
export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  return isTooCostly(text) ? (
    <p className="plain">
      <Clipped text={text} />
    </p>
  ) : (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={[remarkGfm]} components={COMPONENTS}>
        {text}
      </ReactMarkdown>
    </div>
  );
});
