import { Transcript } from './transcript.js';
import { TurnSpeech } from './turn-speech.js';

type Step = [type: string, payload: object, turnId?: string];

const delta = (text: string): Step => ['assistant_delta', { text }];
const whole = (text: string): Step => ['assistant', { text }];
const ended: Step = ['turn.ended', { status: 'interrupted', terminal_reason: null }];

const linesOf = (steps: Step[]) =>
  steps.map(([type, payload, turnId = '1'], index) =>
    JSON.stringify({ seq: index + 1, type, actor: { kind: 'agent' }, turnId, payload }),
  );

/** Each piece goes through UTF-8 by itself, as it does on the way to a terminal. */
const written = (pieces: string[]) => pieces.map((piece) => Buffer.from(piece).toString()).join('');

/** The entries without their seqs and padding. */
function entriesOf(steps: Step[], isLive: boolean) {
  const transcript = new Transcript();
  const pieces = linesOf(steps).map((line) => transcript.add(line) + (isLive ? transcript.flush() : ''));
  return written([...pieces, transcript.end()])
    .split('\n')
    .slice(0, -1)
    .map((line) => line.slice(8).replace(/ +/, ': '));
}

describe.each([
  ['stored', false],
  ['live', true],
])('a %s transcript', (_, isLive) => {
  it.each<[string, Step[], string[]]>([
    ['shows a streamed message once', [delta('he'), delta('l'), whole('hello')], ['agent: hello']],
    ['keeps messages apart', [delta('a'), whole('a'), delta('a'), whole('a')], ['agent: a', 'agent: a']],
    [
      'keeps half-streamed text',
      [delta('ha'), delta('lf'), ended],
      ['agent: half', 'turn: 1    interrupted'],
    ],
    ['keeps text that is still streaming', [delta('ha'), delta('lf')], ['agent: half']],
    [
      "keeps one turn's text out of the next",
      [delta('a'), ['assistant', { text: 'ab' }, '2']],
      ['agent: a', 'agent: ab'],
    ],
    ['joins an emoji split between deltas', [delta('\ud83d'), delta('\ude00')], ['agent: 😀']],
    ['hides bookkeeping', [delta('a'), ['usage.reported', {}], delta('b'), whole('ab')], ['agent: ab']],
    [
      'shows tool calls between messages',
      [
        delta('a'),
        ['tool_use', { name: 'Bash', input: { run: 'ls' } }],
        ['tool_result', { is_error: true, text: 'no' }],
        delta('b'),
        whole('b'),
      ],
      ['agent: a', 'tool: Bash {"run":"ls"}', 'error: no', 'agent: b'],
    ],
    [
      'shows content of any other shape as it is',
      [
        ['assistant', { text: 1 }],
        ['tool_use', {}],
        ['constructor', { a: null }],
      ],
      ['agent: [assistant] {"text":1}', 'agent: [tool_use] {}', 'agent: [constructor] {"a":null}'],
    ],
  ])('%s', (_name, steps, expected) => expect(entriesOf(steps, isLive)).toEqual(expected));
});

describe('a message that differs from its deltas', () => {
  const steps = [delta('draft'), whole('final')];

  it('replaces them when stored', () => expect(entriesOf(steps, false)).toEqual(['agent: final']));

  it('follows them when live', () =>
    expect(entriesOf(steps, true)).toEqual(['agent: draft', 'agent: final']));

  it('replaces them in an answer', () => {
    const answer = new TurnSpeech();
    const pieces = linesOf([...steps, delta('half')]).map((line) => answer.add(JSON.parse(line)));
    expect(written([...pieces, answer.end()])).toBe('draft\nfinal\nhalf\n');
    expect(answer.text).toBe('final\nhalf');
  });
});

it('does not split an answer around a message that arrives meanwhile', () =>
  expect(
    entriesOf([delta('he'), ['turn.queued', { message: 'next' }, '2'], delta('llo'), whole('hello')], false),
  ).toEqual(['user: next', 'agent: hello']));
