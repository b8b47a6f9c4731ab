import './log.css';
import { type ReactNode, useState } from 'react';
import { useSessionContext } from '../session/context.js';
import { useChosenSeq } from './chosen-seq.js';
import { EventDetail } from './event-detail.js';
import { EventList } from './event-list.js';
import { SeqPicker } from './seq-picker.js';
import { StateAtSeq } from './state-at-seq.js';

export function LogView(): ReactNode {
  const { session } = useSessionContext();
  return <Log key={session.id} sessionId={session.id} lastSeq={session.next_seq - 1} />;
}

function Log({ sessionId, lastSeq }: { sessionId: string; lastSeq: number }): ReactNode {
  const [chosen, setChosen] = useChosenSeq();
  // A new list starts at its selection, wherever the last one was scrolled to.
  const [listKey, setListKey] = useState(0);
  const within = (seq: number): number => Math.max(1, Math.min(lastSeq, Math.floor(seq)));
  const seq = within(chosen ?? lastSeq);
  const place = { sessionId, lastSeq, seq };
  const choice = { isFollowing: chosen === undefined, choose: (next: number) => setChosen(within(next)) };
  const follow = (): void => {
    setChosen(undefined);
    setListKey(listKey + 1);
  };

  return (
    <div className="log">
      <SeqPicker {...place} {...choice} follow={follow} />
      <EventList key={listKey} {...place} {...choice} />
      <div className="log-detail">
        <EventDetail {...place} />
        <StateAtSeq {...place} />
      </div>
    </div>
  );
}
