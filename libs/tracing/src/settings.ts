/** The SDK would replace a value that it cannot read with a default, and send to a place that nobody named. */
export class WrongTracingSetting extends Error {}

const PROTOCOLS = ['http/protobuf', 'http/json'] as const;
const SAMPLERS = ['always_on', 'always_off', 'traceidratio'].flatMap((name) => [name, `parentbased_${name}`]);

export type Protocol = (typeof PROTOCOLS)[number];

/** Checks the `OTEL_` variables, which the SDK then reads itself. Gives null if they do not ask for traces. */
export function readProtocol(env: NodeJS.ProcessEnv): Protocol | null {
  const setting = (name: string): string | undefined => env[name]?.trim() || undefined;
  const otlpName = (option: string): string =>
    setting(`OTEL_EXPORTER_OTLP_TRACES_${option}`)
      ? `OTEL_EXPORTER_OTLP_TRACES_${option}`
      : `OTEL_EXPORTER_OTLP_${option}`;
  function oneOf<Choice extends string>(
    name: string,
    choices: readonly Choice[],
    value = setting(name)?.toLowerCase(),
  ): Choice | undefined {
    if (value === undefined || choices.includes(value as Choice)) return value as Choice | undefined;
    throw new WrongTracingSetting(
      `${name} must be one of ${choices.join(', ')}, not ${JSON.stringify(value)}.`,
    );
  }
  // The value is not repeated, since it may hold a secret.
  function check(name: string, isRight: (value: string) => boolean, form: string): void {
    const value = setting(name);
    if (value !== undefined && !isRight(value)) throw new WrongTracingSetting(`${name} must be ${form}.`);
  }

  if (oneOf('OTEL_SDK_DISABLED', ['true', 'false']) === 'true') return null;
  const exporter = oneOf('OTEL_TRACES_EXPORTER', ['otlp', 'none']);
  if (exporter === 'none' || !(exporter ?? setting(otlpName('ENDPOINT')))) return null;

  check(otlpName('ENDPOINT'), isHttpUrl, 'a URL that starts with http:// or https://');
  check('OTEL_RESOURCE_ATTRIBUTES', isPairList, 'a list such as key=value,key=value');
  // The SDK reads these two in lower case only.
  const sampler = oneOf('OTEL_TRACES_SAMPLER', SAMPLERS, setting('OTEL_TRACES_SAMPLER'));
  oneOf(otlpName('COMPRESSION'), ['gzip', 'none'], setting(otlpName('COMPRESSION')));
  if (sampler?.endsWith('ratio')) check('OTEL_TRACES_SAMPLER_ARG', isRatio, 'a number from 0 to 1');
  return oneOf(otlpName('PROTOCOL'), PROTOCOLS) ?? 'http/protobuf';
}

const isHttpUrl = (text: string): boolean => /^https?:\/\//i.test(text) && URL.canParse(text);
const isRatio = (text: string): boolean => Number(text) >= 0 && Number(text) <= 1;
const isPairList = (text: string): boolean =>
  text.split(',').every((pair) => /^\s*(?:[^=\s][^=]*=[^=]*)?$/.test(pair));
