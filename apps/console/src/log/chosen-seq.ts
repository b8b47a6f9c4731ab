import { useEffect, useEffectEvent, useState } from 'react';
import { NavigationType, useLocation, useNavigationType } from 'react-router';
import { useUrlState } from '../parts/url-state.js';

export interface Choice {
  /** No seq is chosen, so the last one is selected. */
  isFollowing: boolean;
  choose(seq: number): void;
}

/** Browsers ration changes of the address, and a slider would use them up. */
const ADDRESS_DELAY_MS = 150;

/** The `seq` of the address. It changes at once, and the address follows. */
export function useChosenSeq(): [number | undefined, (seq: number | undefined) => void] {
  const [text, setText] = useUrlState('seq');
  const inAddress = /^\d+$/.test(text ?? '') ? Number(text) : undefined;
  const [chosen, setChosen] = useState(inAddress);

  const { key } = useLocation();
  const [seenKey, setSeenKey] = useState(key);
  const isOwnChange = useNavigationType() === NavigationType.Replace;
  if (key !== seenKey) {
    setSeenKey(key);
    if (!isOwnChange) setChosen(inAddress);
  }

  const write = useEffectEvent(setText);
  useEffect(() => {
    if (chosen === inAddress) return;
    const timer = setTimeout(() => write(chosen?.toString()), ADDRESS_DELAY_MS);
    return () => clearTimeout(timer);
  }, [chosen, inAddress]);
  return [chosen, setChosen];
}
