import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Refusal } from '@turnlog/domain';
import type { Budget } from './budget.js';

/** About what a request's own objects take. It also covers a small answer. */
const REQUEST_BYTES = 10 * 1024;
/** An answer is held as it was read, and as it is sent. */
const ANSWER_COPIES = 2;

/** Live readers of a session are sent the same buffer, so it is charged once, to the first of them. */
const sharedFrames = new Map<Buffer, { readers: number; giveBack(): void }>();

/** What one request is charged: until its answer has left or its client has gone, and its work has ended. */
export class Ticket {
  private charged = 0;
  private bodyBytes = 0;
  private answerBytes = 0;
  private frames: Buffer | undefined;
  private tasks = 0;
  private isOpen = true;
  private isStream = false;
  private movedAtLastLook: number | undefined;

  constructor(
    readonly budget: Budget,
    readonly caller: string | null,
    private readonly request: IncomingMessage,
    private readonly response: ServerResponse,
  ) {}

  /** Makes room for the request, and for this much more of its body. */
  addBody(bytes: number): Refusal | undefined {
    return this.resize(this.bodyBytes + bytes, this.answerBytes);
  }

  /**
   * Makes room for holding this much of the answer at a time. An answer that has begun could only be cut, so it
   * overdraws and others are refused. To keep that small, a long answer asks for a full piece before it begins.
   */
  holdAnswer(bytes: number): Refusal | undefined {
    if (bytes <= REQUEST_BYTES || bytes * ANSWER_COPIES <= this.answerBytes) return undefined;
    if (!this.response.headersSent) return this.resize(this.bodyBytes, bytes * ANSWER_COPIES);
    this.answerBytes = bytes * ANSWER_COPIES;
    this.settle();
    return undefined;
  }

  /** A live stream holds its last frames until it gets the next. */
  holdFrames(frames: Buffer): Refusal | undefined {
    this.dropFrames();
    if (frames.length <= REQUEST_BYTES || !this.isOpen) return undefined;
    let shared = sharedFrames.get(frames);
    if (!shared) {
      const { budget, caller } = this;
      const bytes = frames.length * ANSWER_COPIES;
      const refusal = budget.refuse(caller, bytes);
      if (refusal) return refusal;
      budget.take(caller, bytes);
      sharedFrames.set(frames, (shared = { readers: 0, giveBack: () => budget.take(caller, -bytes) }));
    }
    shared.readers++;
    this.frames = frames;
    return undefined;
  }

  /** Work goes on when its client has gone, and so does the charge. */
  keepUntil(task: Promise<unknown>): void {
    const end = (): void => {
      this.tasks--;
      this.settle();
    };
    this.tasks++;
    task.then(end, end);
  }

  /** While it stays open, the limit on streams counts the request in place of this. */
  countAsStream(): void {
    this.isStream = true;
    this.settle();
  }

  close(): void {
    this.isOpen = false;
    this.dropFrames();
    this.settle();
  }

  /** Cuts the connection if it holds a body or an answer, and has moved less than this since the last look. */
  cutUnlessMoved(bytes: number): void {
    const { socket, complete, readableLength } = this.request;
    const awaitsBody = !complete && readableLength === 0;
    const holdsAnswer = this.response.writableLength > 0 || this.frames !== undefined;
    const before = this.movedAtLastLook;
    const moved = socket.bytesRead + socket.bytesWritten;
    this.movedAtLastLook = awaitsBody || holdsAnswer ? moved : undefined;
    if ((awaitsBody || holdsAnswer) && before !== undefined && moved - before < bytes) socket.destroy();
  }

  private resize(bodyBytes: number, answerBytes: number): Refusal | undefined {
    const refusal = this.budget.refuse(this.caller, this.costWith(bodyBytes + answerBytes) - this.charged);
    if (refusal) return refusal;
    this.bodyBytes = bodyBytes;
    this.answerBytes = answerBytes;
    this.settle();
    return undefined;
  }

  /** No request costs more than a caller may take, or it could never be served. */
  private costWith(bytes: number): number {
    return Math.min(this.budget.maxOfCaller, bytes + (this.isStream && this.isOpen ? 0 : REQUEST_BYTES));
  }

  private settle(): void {
    const cost = this.isOpen || this.tasks > 0 ? this.costWith(this.bodyBytes + this.answerBytes) : 0;
    if (cost !== this.charged) this.budget.take(this.caller, cost - this.charged);
    this.charged = cost;
  }

  private dropFrames(): void {
    if (!this.frames) return;
    const shared = sharedFrames.get(this.frames)!;
    if (--shared.readers === 0) {
      sharedFrames.delete(this.frames);
      shared.giveBack();
    }
    this.frames = undefined;
  }
}
