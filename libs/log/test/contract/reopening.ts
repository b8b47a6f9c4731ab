import { LogUnavailable, SeqConflict, START } from '../../src/index.js';
import { entriesOf, newWriter, type Subject } from './subject.js';

export function describeReopening(subject: Subject) {
  describe('close and open', () => {
    it('keeps the id, the events and their positions', async () => {
      const writer = newWriter();
      const { id } = subject.log;
      const first = await subject.log.append(writer.next(2));
      const second = writer.next(3);
      await subject.log.append(second);

      await subject.reopen();
      expect(subject.log.id).toBe(id);
      expect(await subject.linesIn(writer.stream)).toEqual(writer.lines);
      expect((await subject.follow(first)).entries).toEqual(entriesOf([second]));
    });

    it('still tells a resend, a conflict and the next chunk apart', async () => {
      const writer = newWriter();
      const chunk = writer.next(2);
      const position = await subject.log.append(chunk);

      await subject.reopen();
      expect(await subject.log.append(chunk)).toBe(position);
      await expect(subject.log.append(writer.rival(0).next(2))).rejects.toThrow(SeqConflict);
      expect(await subject.log.append(writer.next())).toBeGreaterThan(position);
    });

    it('finishes the appends under way before it closes', async () => {
      const writer = newWriter();
      await Promise.all([subject.log.append(writer.next(3)), subject.reopen()]);
      expect(await subject.linesIn(writer.stream)).toEqual(writer.lines);
    });

    it('is unavailable once closed', async () => {
      const { log } = subject;
      const chunk = newWriter().next();
      await log.close();

      await expect(log.append(chunk)).rejects.toThrow(LogUnavailable);
      await expect(log.read(chunk.stream, { afterSeq: 0, maxBytes: 1000 })).rejects.toThrow(LogUnavailable);
      await expect(log.readAll(START, 1000)).rejects.toThrow(LogUnavailable);
      await expect(log.end()).rejects.toThrow(LogUnavailable);
    });
  });
}
