import { memo, type ReactNode } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { Clipped } from './pieces.js';

const MAX_LENGTH = 50_000;
const MAX_MARKERS = 4000;
const DEEP_NESTING = /^(?:[ \t]*(?:>|[-*+][ \t]|\d{1,9}[.)][ \t])){30}/m;

/** The parser's time grows with the square of these, and would freeze the page. */
const isTooCostly = (text: string): boolean =>
  text.length > MAX_LENGTH || DEEP_NESTING.test(text) || (text.match(/[*_~[\]]/g)?.length ?? 0) > MAX_MARKERS;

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
