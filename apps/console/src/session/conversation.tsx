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
  return (
    <div className="conversation">
      <div className="talk">
        <TranscriptView transcript={transcript} ref={view} />
        <div className="dock" role="group" aria-label="What waits" tabIndex={0}>
          <AttentionNotice session={session} />
          <Requests sessionId={session.id} />
          <Queue />
        </div>
        <MessageBox onSent={() => view.current?.scrollToEnd()} />
      </div>
      <SidePanel session={session} />
    </div>
  );
}
