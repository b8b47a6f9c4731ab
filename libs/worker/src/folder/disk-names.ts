import { isUtf8 } from 'node:buffer';

/** In a name that is not UTF-8, the bytes from 0x80 up are written as the lone surrogates from U+DC80 up. */
const ESCAPE_BASE = 0xdc00;
const ESCAPED_BYTE = /([\udc80-\udcff])/u;

export function nameOf(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return String.fromCharCode(...Array.from(bytes, (byte) => (byte < 0x80 ? byte : ESCAPE_BASE + byte)));
}

export function bytesOf(name: string): string | Buffer {
  if (!ESCAPED_BYTE.test(name)) return name;
  const pieces = name.split(ESCAPED_BYTE);
  return Buffer.concat(
    pieces.map((piece, at) => (at % 2 ? Buffer.of(piece.charCodeAt(0) - ESCAPE_BASE) : Buffer.from(piece))),
  );
}

/** A path of a manifest, as the file system takes it. */
export const onDisk = (base: string, path: string): string | Buffer => bytesOf(`${base}/${path}`);
