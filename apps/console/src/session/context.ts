import type { Session } from '@turnlog/sdk';
import { useOutletContext } from 'react-router';
import type { Draft } from './draft.js';
import type { Transcript } from './transcript/transcript.js';

/** What the page gives its tabs. It outlives a change of tab. */
export interface SessionContext {
  session: Session;
  transcript: Transcript;
  draft: Draft;
}

export const useSessionContext = (): SessionContext => useOutletContext();
