import './transcript.css';
import { useMutation } from '@tanstack/react-query';
import { useVirtualizer } from '@tanstack/react-virtual';
import {
  type ReactNode,
  type Ref,
  useCallback,
  useEffect,
  useImperativeHandle,
  useLayoutEffect,
  useRef,
  useState,
  useSyncExternalStore,
} from 'react';
import { Failure, Loading } from '../../parts/states.js';
import { UnfoldedContext } from './pieces.js';
import { RowGuard } from './row-guard.js';
import { RowView } from './row-view.js';
import type { Transcript } from './transcript.js';

const ROW_ESTIMATE_PX = 56;
const AT_END_PX = 24;
/** Older events are asked for while the reader is still this far from the first row. */
const LOAD_AHEAD_PX = 2000;

export interface TranscriptHandle {
  scrollToEnd(): void;
}

interface Props {
  transcript: Transcript;
  ref: Ref<TranscriptHandle>;
}

export function TranscriptView({ transcript, ref }: Props): ReactNode {
  useSyncExternalStore(transcript.subscribe, transcript.getVersion);
  const { rows, hasOlder, isOpen } = transcript;
  const scroller = useRef<HTMLDivElement>(null);
  const [unfolded] = useState(() => new Set<number>());
  // oxlint-disable-next-line react/incompatible-library -- The console does not use the React Compiler.
  const list = useVirtualizer({
    count: isOpen ? rows.length : 0,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => rows[index]!.key, [rows]),
    estimateSize: () => ROW_ESTIMATE_PX,
    overscan: 6,
    paddingStart: 16,
    paddingEnd: 12,
    anchorTo: 'end',
    followOnAppend: true,
    scrollEndThreshold: AT_END_PX,
  });
  useImperativeHandle(ref, () => list, [list]);
  useLayoutEffect(() => list.scrollToEnd(), [list, isOpen]);

  // A card or a longer draft takes room from the list, which must not push its end out of sight.
  useEffect(() => {
    const element = scroller.current!;
    let height = element.clientHeight;
    const observer = new ResizeObserver(() => {
      const lost = height - element.clientHeight;
      height = element.clientHeight;
      if (lost > 0 && list.isAtEnd(AT_END_PX + lost)) list.scrollToEnd();
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, [list]);

  const items = list.getVirtualItems();
  const [isAtEnd, setAtEnd] = useState(true);
  useEffect(() => {
    transcript.isHeld = !isAtEnd;
    return () => void (transcript.isHeld = false);
  }, [transcript, isAtEnd]);

  const { mutate: loadOlder, isPending, error } = useMutation({ mutationFn: () => transcript.loadOlder() });
  const wantsOlder = hasOlder && !isPending && !error && (items[0]?.start ?? 0) < LOAD_AHEAD_PX;
  useEffect(() => {
    if (wantsOlder) loadOlder();
  }, [wantsOlder, rows, loadOlder]);

  return (
    <div className="transcript">
      <div className="older">
        <Failure error={error} retry={loadOlder} />
        {isOpen && isPending && items[0]?.index === 0 && (
          <span className="badge">Loading earlier events…</span>
        )}
      </div>
      <div
        ref={scroller}
        className="scroller"
        role="region"
        aria-label="Transcript"
        tabIndex={0}
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) =>
          setAtEnd(scrollHeight - scrollTop - clientHeight <= AT_END_PX)
        }
      >
        {!isOpen && !error && <Loading />}
        <div className="rows" style={{ height: list.getTotalSize() }}>
          <UnfoldedContext value={unfolded}>
            {items.map(({ key, index, start }) => (
              <div
                key={key}
                ref={list.measureElement}
                className={`entry is-${rows[index]!.kind}`}
                data-index={index}
                style={{ top: start }}
              >
                <RowGuard seq={rows[index]!.entry.seq}>
                  <RowView row={rows[index]!} changedAt={rows[index]!.changedAt} />
                </RowGuard>
              </div>
            ))}
          </UnfoldedContext>
        </div>
      </div>
      {!isAtEnd && (
        <button
          className="to-end"
          onClick={() => {
            list.scrollToEnd();
            scroller.current!.focus();
          }}
        >
          Go to the end
        </button>
      )}
    </div>
  );
}
