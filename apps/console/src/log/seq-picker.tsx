import { type ReactNode, useState } from 'react';
import { count } from '../parts/format.js';
import type { Choice } from './chosen-seq.js';
import type { Place } from './ranges.js';

export function SeqPicker({
  seq,
  lastSeq,
  isFollowing,
  choose,
  follow,
}: Place & Choice & { follow(): void }): ReactNode {
  // What is being typed may be empty or out of range, and new events must not overwrite it.
  const [typed, setTyped] = useState<string>();
  return (
    <div className="log-picker row">
      <input
        type="range"
        aria-label="Seq"
        min={1}
        max={lastSeq}
        value={seq}
        onChange={({ target }) => choose(target.valueAsNumber)}
      />
      <input
        type="number"
        aria-label="Go to seq"
        min={1}
        max={lastSeq}
        value={typed ?? seq}
        onFocus={({ target }) => setTyped(target.value)}
        onBlur={() => setTyped(undefined)}
        onChange={({ target }) => {
          setTyped(target.value);
          if (target.value) choose(target.valueAsNumber);
        }}
      />
      <span className="muted small">of {count(lastSeq)}</span>
      <button type="button" aria-pressed={isFollowing} onClick={follow}>
        {isFollowing ? 'Following' : 'Follow the end'}
      </button>
    </div>
  );
}
