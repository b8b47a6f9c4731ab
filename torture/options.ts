import { randomInt } from 'node:crypto';
import { Command, InvalidArgumentError, Option } from 'commander';
import { POSTGRES_BIN } from '../libs/log/test/postgres/cluster.js';

export interface Options {
  seed: number;
  faults: number;
  store: 'sqlite' | 'postgresql' | 'eventstoredb';
  keep?: string;
}

const wholeNumber = (min: number, max: number) => (text: string) => {
  if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
  throw new InvalidArgumentError(`It must be a whole number from ${min} to ${max}.`);
};

export function parseOptions(): Options {
  const command = new Command('npm run torture --')
    .description(
      'Runs real servers and workers under load and faults, then checks every guarantee. Exits 1 on a finding.',
    )
    .option(
      '--seed <n>',
      "decides the faults and the clients' choices (default: random)",
      wholeNumber(0, 2 ** 32),
    )
    .option('--faults <n>', 'how many faults to inject', wholeNumber(1, 10_000), 50)
    .addOption(
      new Option('--store <name>', 'where the log is')
        .choices(['sqlite', 'postgresql', 'eventstoredb'])
        .default('sqlite'),
    )
    .option('--keep <folder>', 'keep the record and all output below this folder, also with no finding')
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
    .parse();
  const options = { seed: randomInt(1_000_000), ...command.opts() } as Options;
  if (options.store !== 'sqlite' && !POSTGRES_BIN)
    command.error(`error: --store ${options.store} needs PostgreSQL, and initdb was not found.`);
  return options;
}
