// Turns prisma/models.prisma into the Prisma client, the DDL, and the fingerprint that names a generation.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { PrismaLibSql } from '@prisma/adapter-libsql';
import { bindMigrationAwareSqlAdapterFactory } from '@prisma/driver-adapter-utils';
import * as schemaEngine from '@prisma/schema-engine-wasm/schema_engine_bg';
import { filesUnder, isSource } from './sources.mjs';

const MODELS = 'prisma/models.prisma';
const OUTPUT = 'libs/projections/src/generated';

const schemaFor = (provider) => `
datasource db {
  provider = "${provider}"
}
generator client {
  provider            = "prisma-client"
  output              = "./${provider}"
  moduleFormat        = "esm"
  importFileExtension = "js"
}
${readFileSync(MODELS, 'utf8')}`;

function generateClient(provider) {
  const schema = `${OUTPUT}/${provider}.prisma`;
  writeFileSync(schema, schemaFor(provider));
  execFileSync(process.execPath, ['node_modules/prisma/build/index.js', 'generate', '--schema', schema], {
    stdio: 'pipe',
    // Generating needs no schema engine, but downloads one unless pointed at some file. Nor need it call home.
    env: { ...process.env, PRISMA_SCHEMA_ENGINE_BINARY: process.execPath, CHECKPOINT_DISABLE: '1' },
  });
}

async function generateDdl() {
  const wasm = readFileSync('node_modules/@prisma/schema-engine-wasm/schema_engine_bg.wasm');
  const { instance } = await WebAssembly.instantiate(wasm, { './schema_engine_bg.js': schemaEngine });
  schemaEngine.__wbg_set_wasm(instance.exports);
  instance.exports.__wbindgen_start();

  const content = schemaFor('sqlite');
  const adapter = bindMigrationAwareSqlAdapterFactory(new PrismaLibSql({ url: ':memory:' }));
  const engine = await schemaEngine.SchemaEngine.new({ datamodels: [[MODELS, content]] }, () => {}, adapter);
  const { stdout } = await engine.diff({
    from: { tag: 'empty' },
    to: { tag: 'schemaDatamodel', files: [{ path: MODELS, content }] },
    script: true,
    exitCode: null,
    filters: { externalTables: [], externalEnums: [] },
  });
  return stdout;
}

/** Covers all that decides what a row holds, so that no build serves rows made by other rules. */
function fingerprint() {
  const sources = filesUnder('libs/domain/src/session', 'libs/projections/src/projecting').filter(isSource);
  const digest = createHash('sha256');
  const others = ['libs/domain/src/money.ts', 'libs/domain/src/upcasters.ts', 'libs/log/src/line.ts'];
  for (const path of [MODELS, ...others, ...sources]) {
    digest.update(readFileSync(path, 'utf8').replaceAll('\r\n', '\n'));
  }
  return digest.digest('hex').slice(0, 12);
}

export async function generateReadModels() {
  rmSync(OUTPUT, { recursive: true, force: true });
  mkdirSync(OUTPUT, { recursive: true });
  for (const provider of ['sqlite', 'postgresql']) generateClient(provider);
  const constants = { DDL: await generateDdl(), FINGERPRINT: fingerprint() };
  const lines = Object.entries(constants).map(
    ([name, text]) => `export const ${name}: string = ${JSON.stringify(text)};\n`,
  );
  writeFileSync(`${OUTPUT}/schema.ts`, lines.join(''));
}
