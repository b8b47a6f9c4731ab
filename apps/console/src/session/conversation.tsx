import './conversation.css';
import { type ReactNode, useRef } from 'react';
import { AttentionNotice } from './attention.js';
import { useSessionContext } from './context.js';
import { MessageBox } from './message-box.js';
import { Queue } from './queue.js';
import { Requests } from './requests.js';
import { SidePanel } from './side-panel.js';
import { type TranscriptHandle, TranscriptView } from './transcript/transcript-view.js';

export function Conversation(): ReactNode {
  const { session, transcript } = useSessionContext();
  const view = useRef<TranscriptHandle>(null);
  const dock = useRef<HTMLDivElement>(null);
  const box = useRef<HTMLTextAreaElement>(null);
  const focusNext = (): void =>
    (dock.current!.querySelector<HTMLElement>('.request') ?? box.current!).focus();
  return (
    <div className="conversation">
      <div className="talk">
        <a id="before-transcript" className="skip" href="#after-transcript">
          Skip the transcript
        </a>
        <TranscriptView transcript={transcript} ref={view} />
        <a id="after-transcript" className="skip" href="#before-transcript">
          Skip back over the transcript
        </a>
        <div ref={dock} className="dock" role="group" aria-label="What waits" tabIndex={0}>
          <AttentionNotice session={session} />
          <Requests sessionId={session.id} onFocusLost={focusNext} />
          <Queue />
        </div>
        <MessageBox ref={box} onSent={() => view.current?.scrollToEnd()} />
      </div>
      <SidePanel session={session} />
    </div>
  );
}
