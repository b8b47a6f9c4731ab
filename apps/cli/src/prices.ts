import type { Price } from '@turnlog/sdk';
import { Command } from 'commander';
import { dollars, notBlank } from './arguments.js';
import { clientCommand, type ClientFlags, jsonCommand, withClient } from './client-command.js';
import { tell } from './output.js';
import { type Columns, printRows } from './table.js';

const COLUMNS: Columns<Price> = {
  MODEL: ({ model }) => model,
  'INPUT ($/M)': ({ input_usd_per_million }) => input_usd_per_million,
  'OUTPUT ($/M)': ({ output_usd_per_million }) => output_usd_per_million,
  'CACHED ($/M)': ({ cached_usd_per_million }) => cached_usd_per_million,
};

const list = jsonCommand('list')
  .description('list prices')
  .action((flags: ClientFlags) =>
    withClient(flags, (client) => printRows(COLUMNS, client.prices.list(), flags)),
  );

const set = jsonCommand('set')
  .description("set a model's price, in dollars for a million tokens")
  .argument('<model>', 'the model, as workers report it', notBlank)
  .requiredOption('--input <usd>', 'for input tokens', dollars)
  .requiredOption('--output <usd>', 'for output tokens', dollars)
  .option('--cached <usd>', 'for cached tokens (default: as input)', dollars)
  .action((model: string, flags: ClientFlags & { input: string; output: string; cached?: string }) =>
    withClient(flags, async (client) => {
      const price = await client.prices.set(model, {
        input_usd_per_million: flags.input,
        output_usd_per_million: flags.output,
        cached_usd_per_million: flags.cached,
      });
      await printRows(COLUMNS, [price], flags);
    }),
  );

const remove = clientCommand('remove')
  .description("remove a model's price, which leaves its turns unreported")
  .argument('<model>', 'the model', notBlank)
  .action((model: string, flags: ClientFlags) =>
    withClient(flags, async (client) => {
      await client.prices.remove(model);
      tell(`Removed the price of ${model}.`);
    }),
  );

export const pricesCommand = new Command('prices')
  .description('list, set and remove prices')
  .addCommand(list, { isDefault: true })
  .addCommand(set)
  .addCommand(remove);
