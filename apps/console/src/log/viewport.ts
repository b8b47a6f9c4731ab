import { type RefObject, type UIEvent, useEffectEvent, useLayoutEffect, useRef, useState } from 'react';

export const ROW_HEIGHT = 48;

/**
 * Browsers cap an element's height, so the scrollbar spans at most this many rows. In a longer log the span
 * moves whenever scrolling comes to rest.
 */
const SPAN_ROWS = 120_000;

interface Viewport {
  /** The rows in view. */
  firstSeq: number;
  rowCount: number;
  spanHeight: number;
  topOf(seq: number): number;
  onScroll(event: UIEvent): void;
  onScrollEnd(event: UIEvent): void;
}

/** Which rows of one height are in view. It keeps `seq` there, unless one has scrolled away from the end. */
export function useViewport(
  scroller: RefObject<HTMLElement | null>,
  { seq, lastSeq, isFollowing }: { seq: number; lastSeq: number; isFollowing: boolean },
): Viewport {
  const [height, setHeight] = useState(0);
  // `above` is the height of the rows before the span, and `top` counts from the log's first row.
  const [span, setSpan] = useState({ above: 0, top: 0 });
  const [top, setTop] = useState(0);
  const followed = useRef<number>(undefined);

  const aboveFor = (offset: number): number =>
    Math.max(0, Math.min(Math.floor(offset / ROW_HEIGHT) - SPAN_ROWS / 2, lastSeq - SPAN_ROWS)) * ROW_HEIGHT;
  const scrollTo = (offset: number): void => {
    setSpan({ above: aboveFor(offset), top: offset });
    setTop(offset);
  };

  const reveal = useEffectEvent((wanted: number, shown: number, follows: boolean) => {
    const now = span.above + scroller.current!.scrollTop;
    const hasLeftEnd = follows && followed.current && now + shown < (followed.current - 1) * ROW_HEIGHT;
    followed.current = follows ? wanted : undefined;
    if (hasLeftEnd) return;
    const rowTop = (wanted - 1) * ROW_HEIGHT;
    const nearest = Math.min(rowTop, Math.max(now, rowTop + ROW_HEIGHT - shown));
    const target = Math.abs(nearest - now) > shown ? rowTop - (shown - ROW_HEIGHT) / 2 : nearest;
    scrollTo(Math.max(0, Math.min(target, lastSeq * ROW_HEIGHT - shown)));
  });

  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setHeight(entry!.target.clientHeight));
    observer.observe(scroller.current!);
    return () => observer.disconnect();
  }, [scroller]);
  useLayoutEffect(() => {
    if (height > 0) reveal(seq, height, isFollowing);
  }, [seq, height, isFollowing]);
  useLayoutEffect(() => {
    scroller.current!.scrollTo({ top: span.top - span.above });
  }, [scroller, span]);

  return {
    firstSeq: Math.floor(top / ROW_HEIGHT) + 1,
    rowCount: Math.ceil(height / ROW_HEIGHT),
    spanHeight: Math.min(lastSeq, SPAN_ROWS) * ROW_HEIGHT,
    topOf: (each) => (each - 1) * ROW_HEIGHT - span.above,
    onScroll: ({ currentTarget }) => setTop(span.above + currentTarget.scrollTop),
    onScrollEnd: ({ currentTarget }) => {
      const now = span.above + currentTarget.scrollTop;
      if (aboveFor(now) !== span.above) scrollTo(now);
    },
  };
}
