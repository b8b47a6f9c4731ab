import * as fs from 'node:fs';
import { promisify } from 'node:util';

const PIECE_BYTES = 256 * 1024;
const read = promisify(fs.read);
const write = promisify(fs.write);

/**
 * Most files are small, and a trip to the thread pool costs several times what the call itself does.
 * So only what lies beyond a file's first piece is read and written there.
 */
export class OpenFile {
  private descriptor: number;

  constructor(path: fs.PathLike, flags: fs.OpenMode) {
    this.descriptor = fs.openSync(path, flags, 0o600);
  }

  stats(): fs.BigIntStats {
    return fs.fstatSync(this.descriptor, { bigint: true });
  }

  chmod(mode: number): void {
    fs.fchmodSync(this.descriptor, mode);
  }

  /** Ends early if the file does. */
  async *read(start: number, bytes: number): AsyncGenerator<Buffer> {
    for (let at = start; at < start + bytes;) {
      const piece = Buffer.allocUnsafe(Math.min(PIECE_BYTES, start + bytes - at));
      const call = [this.descriptor, piece, 0, piece.length, at] as const;
      const count = at < PIECE_BYTES ? fs.readSync(...call) : (await read(...call)).bytesRead;
      if (count === 0) return;
      at += count;
      yield piece.subarray(0, count);
    }
  }

  /** Gives the position after the last byte. */
  async write(start: number, pieces: AsyncIterable<Uint8Array>): Promise<number> {
    let at = start;
    for await (const piece of pieces) {
      for (const end = at + piece.length; at < end;) {
        const call = [this.descriptor, piece, piece.length - (end - at), end - at, at] as const;
        at += at < PIECE_BYTES ? fs.writeSync(...call) : (await write(...call)).bytesWritten;
      }
    }
    return at;
  }

  close(): void {
    if (this.descriptor >= 0) fs.closeSync(this.descriptor);
    // An upload that was refused may still ask for bytes, when the number is another file's.
    this.descriptor = -1;
  }
}
