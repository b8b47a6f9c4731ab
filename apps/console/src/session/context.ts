import type { Session } from '@turnlog/sdk';
import { useOutletContext } from 'react-router';
import type { Transcript } from './transcript/transcript.js';

/** What the page gives its tabs. It outlives a change of tab. */
export interface SessionContext {
  session: Session;
  transcript: Transcript;
}

export const useSessionContext = (): SessionContext => useOutletContext();
