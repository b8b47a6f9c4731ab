import { build } from 'esbuild';
import { rewriting } from '../../../scripts/rewriting.mjs';

async function bundled(rewrite: { files: RegExp; find: string }) {
  const { outputFiles } = await build({
    entryPoints: [require.resolve('pg/lib/stream.js')],
    plugins: [rewriting([{ ...rewrite, replacement: () => 'rewritten' }])],
    write: false,
    logLevel: 'silent',
  });
  return outputFiles[0].text;
}

describe("the bundle's rewrites", () => {
  it('change the source of a library', async () => {
    expect(await bundled({ files: /stream\.js$/, find: 'getStream' })).toContain('rewritten');
  });

  it.each([
    ['text', { files: /stream\.js$/, find: 'absent' }],
    ['file', { files: /moved\.js$/, find: 'getStream' }],
  ])('fail the build when their %s is gone', async (_, rewrite) => {
    await expect(bundled(rewrite)).rejects.toThrow(
      `No file that matches ${rewrite.files} holds ${rewrite.find}`,
    );
  });
});
