import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { expectRefusal, expectStatus, NO_WORKER, UNKNOWN_ID, useServer } from './support/api.js';
import { anyStore } from './support/stores.js';

describe.each(anyStore)('authentication on $name', (store) => {
  describe('with nothing set', () => {
    const api = useServer(store, NO_WORKER);
    const secretFile = (name) => join(api.server.dataDir, name);
    const secrets = () =>
      Promise.all(
        ['owner.key', 'owner.password'].map(async (name) =>
          (await readFile(secretFile(name), 'utf8')).trim(),
        ),
      );

    it('listens on loopback', () => {
      expect(new URL(api.server.url).hostname).toBe('127.0.0.1');
    });

    it.each(['owner.key', 'owner.password'])('writes %s for its user alone', async (name) => {
      expect((await stat(secretFile(name))).mode & 0o777).toBe(0o600);
    });

    it('prints where the key is, and no secret', async () => {
      expect(api.server.output).toContain(secretFile('owner.key'));
      for (const secret of await secrets()) {
        expect(secret.length).toBeGreaterThanOrEqual(16);
        expect(api.server.output).not.toContain(secret);
      }
    });

    it('guards every documented route under /v1 and /projects but login, before it reads the body', async () => {
      const { paths } = await api.read('/openapi.json');
      const guarded = Object.keys(paths).filter(
        (path) => /^\/(v1|projects)\b/.test(path) && path !== '/v1/auth/login',
      );
      expect(guarded.length).toBeGreaterThan(10);

      for (const path of guarded) {
        for (const method of Object.keys(paths[path]).map((name) => name.toUpperCase())) {
          const body = method === 'GET' ? undefined : '{not JSON';
          const answer = await api.request(method, path.replace(/\{\w+\}/g, UNKNOWN_ID), body, {
            authorization: undefined,
          });
          expectRefusal(answer, 401, 'UNAUTHENTICATED');
          expect(answer.headers.get('www-authenticate')).toMatch(/^Bearer/);
        }
      }
    });

    it('takes the key as a bearer token, and nothing near it', async () => {
      const [key, password] = await secrets();
      const list = (authorization) => api.get('/v1/sessions', { authorization });
      for (const token of ['', key.slice(0, -1), `${key}x`, password])
        expectRefusal(await list(`Bearer ${token}`), 401, 'UNAUTHENTICATED');
      for (const header of ['', key, `Basic ${key}`])
        expectRefusal(await list(header), 401, 'UNAUTHENTICATED');
      for (const scheme of ['Bearer', 'bearer']) expectStatus(await list(`${scheme} ${key}`), 200);
    });

    it('keeps the owner and the secrets across a rebuild', async () => {
      const owner = async () => (await api.read((await api.openSession()).lifecycle)).createdBy;
      const before = [await owner(), await secrets()];
      await api.rebuild();
      expect([await owner(), await secrets()]).toEqual(before);
    });

    describe('beside another installation', () => {
      const other = useServer(store, NO_WORKER);

      it('shares no secret with it', async () => {
        const answer = await other.get('/v1/sessions', { authorization: `Bearer ${api.server.key}` });
        expectRefusal(answer, 401, 'UNAUTHENTICATED');
        const password = await readFile(join(other.server.dataDir, 'owner.password'), 'utf8');
        expect(await secrets()).not.toContain(password.trim());
      });
    });
  });

  describe('with the secrets of the owner given', () => {
    const env = {
      TURNLOG_OWNER_KEY: 'a-key-chosen-for-this-test-0123456789',
      TURNLOG_OWNER_PASSWORD: 'a password chosen for this test',
    };
    const api = useServer(store, { ...NO_WORKER, env });

    it('takes that key, and neither writes nor prints a secret', async () => {
      expectStatus(await api.get('/v1/sessions', { authorization: `Bearer ${env.TURNLOG_OWNER_KEY}` }), 200);
      for (const name of ['owner.key', 'owner.password'])
        await expect(stat(join(api.server.dataDir, name))).rejects.toMatchObject({ code: 'ENOENT' });
      for (const secret of Object.values(env)) expect(api.server.output).not.toContain(secret);
    });
  });
});
