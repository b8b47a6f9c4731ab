const ENGINE_TYPE = /^(session|turn|request|lease|checkpoint|usage|receipt|recovery)\./;
const PAYLOAD_MARK = /,"hash":"\w{64}","payload":/;

export const isEngineEvent = ({ type }: { type: string }): boolean => ENGINE_TYPE.test(type);

/** A stored line's text up to its payload, and the payload's. */
export function splitLine(line: string): { head: string; payload: string } {
  const mark = PAYLOAD_MARK.exec(line)!;
  const start = mark.index + mark[0].length;
  return { head: line.slice(0, start), payload: line.slice(start, -1) };
}
