import { readFileSync } from 'node:fs';

/** An esbuild plugin that changes sources as they load. A rewrite that finds nothing, as after an upgrade, fails the build. */
export const rewriting = (rewrites) => ({
  name: 'rewriting',
  setup({ onLoad, onEnd }) {
    const unused = new Set(rewrites);
    for (const filter of new Set(rewrites.map(({ files }) => files))) {
      onLoad({ filter }, ({ path }) => {
        let contents = readFileSync(path, 'utf8');
        for (const rewrite of rewrites.filter(({ files }) => files.test(path))) {
          const changed = contents.replaceAll(rewrite.find, rewrite.replacement(path));
          if (changed !== contents) unused.delete(rewrite);
          contents = changed;
        }
        return { contents };
      });
    }
    onEnd(({ errors }) => {
      // A build that has failed may not have reached the files.
      if (errors.length > 0) return;
      return {
        errors: [...unused].map(({ files, find }) => ({
          text: `No file that matches ${files} holds ${find}. Update or remove that rewrite in scripts/bundle.mjs.`,
        })),
      };
    });
  },
});
