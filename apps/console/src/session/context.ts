import type { Session } from '@turnlog/sdk';
import type { RefObject } from 'react';
import { useOutletContext } from 'react-router';
import type { Transcript } from './transcript/transcript.js';

export interface Draft {
  text: string;
  /** The last message whose sending was not confirmed, and the key that makes a retry of it safe. */
  attempt?: { message: string; idempotencyKey: string };
}

/** What the page gives its tabs. It outlives a change of tab. */
export interface SessionContext {
  session: Session;
  transcript: Transcript;
  draft: RefObject<Draft>;
}

export const useSessionContext = (): SessionContext => useOutletContext();
