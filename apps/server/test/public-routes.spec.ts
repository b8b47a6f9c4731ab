import { expectStatus, NO_WORKER, useServer } from './support/api.js';
import { anyStore } from './support/stores.js';

const ROUTES = [
  'POST /v1/sessions',
  'GET /v1/sessions',
  'GET /v1/sessions/{}',
  'PATCH /v1/sessions/{}',
  'POST /v1/sessions/{}/messages',
  'GET /v1/sessions/{}/turns',
  'GET /v1/sessions/{}/turns/{}',
  'GET /v1/sessions/{}/usage',
  'GET /v1/sessions/{}/events',
  'GET /v1/sessions/{}/events/{}',
  ...[
    'interrupt',
    'turns/{}/cancel',
    'pause',
    'resume',
    'terminate',
    'close',
    'recovery-decisions',
    'answers',
  ].map((route) => `POST /v1/sessions/{}/${route}`),
  'GET /v1/sessions/{}/pending-requests',
  'GET /v1/receipts/{}',
  'POST /projects',
  'GET /projects',
  'POST /projects/{}/repo-bootstraps',
  'POST /projects/{}/sessions',
  'GET /projects/{}/sessions',
  'GET /projects/{}/sessions/latest',
  'GET /projects/{}/sessions/{}',
  'PATCH /projects/{}/sessions/{}',
  'POST /projects/{}/sessions/{}/transition',
  'POST /projects/{}/sessions/{}/events',
  'GET /projects/{}/sessions/{}/events',
  'GET /projects/{}/sessions/{}/events/{}',
];

describe.each(anyStore)('routes that need no key, on $name', (store) => {
  const api = useServer(store, NO_WORKER);
  const get = (path) => api.get(path, { authorization: undefined });

  it.each(['/healthz', '/readyz'])('%s is 200', async (path) => {
    expectStatus(await get(path), 200);
  });

  describe('/openapi.json', () => {
    let document;
    let operations;
    beforeAll(async () => {
      document = expectStatus(await get('/openapi.json'), 200);
      operations = Object.entries(document.paths).flatMap(([path, methods]) =>
        Object.entries(methods).map(([method, operation]) => ({
          ...operation,
          path,
          route: `${method.toUpperCase()} ${path.replace(/\{\w+\}/g, '{}')}`,
        })),
      );
    });
    const operationOf = (route) => operations.find((operation) => operation.route === route);
    const resolve = (reference) =>
      reference
        .split('/')
        .slice(1)
        .reduce((node, name) => node?.[name], document);

    it.each(ROUTES)('describes %s', (route) => {
      const { path, summary, parameters, requestBody, responses, security } = operationOf(route);
      expect({
        summary,
        pathParameters: parameters
          .filter((each) => each.in === 'path')
          .map(({ name }) => `{${name}}`)
          .sort(),
        takesBody: requestBody !== undefined,
        describesSuccess: Object.entries<any>(responses).some(
          ([status, { content }]) => status < '300' && content,
        ),
        needsKey: (security ?? document.security ?? []).length > 0,
      }).toEqual({
        summary: expect.stringMatching(/\w/),
        pathParameters: (path.match(/\{\w+\}/g) ?? []).sort(),
        takesBody: !route.startsWith('GET') && !route.endsWith('/cancel'),
        describesSuccess: true,
        needsKey: true,
      });
    });

    it('refers only to schemas that it holds', () => {
      const references = [...JSON.stringify(document).matchAll(/"\$ref":"(.+?)"/g)].map((match) => match[1]);
      expect(references.length).toBeGreaterThan(0);
      expect(references.filter((reference) => !resolve(reference))).toEqual([]);
    });

    it('names the members that the server gives', async () => {
      const session = await api.startSession();
      for (const [route, path] of [
        ['GET /v1/sessions/{}', session.v1],
        ['GET /v1/sessions/{}/turns/{}', `${session.v1}/turns/1`],
        ['GET /v1/sessions/{}/usage', `${session.v1}/usage`],
        ['GET /v1/sessions/{}/events', `${session.v1}/events`],
        ['GET /v1/receipts/{}', session.receipt],
        ['GET /projects/{}/sessions/{}', session.lifecycle],
      ]) {
        const { properties } = resolve(
          operationOf(route).responses[200].content['application/json'].schema.$ref,
        );
        expect(Object.keys(properties).sort()).toEqual(Object.keys(await api.read(path)).sort());
      }
    });
  });

  it('/docs loads its scripts, styles and images from this server alone', async () => {
    const page = await get('/docs');
    expectStatus(page, 200);
    expect(page.headers.get('content-type')).toContain('text/html');

    const linksIn = (text, pattern, base) =>
      [...text.matchAll(pattern)].map((match) => new URL(match[1], base));
    const isOutside = ({ protocol, origin }) => protocol !== 'data:' && origin !== api.server.url;
    const assets = linksIn(page.text, /(?:src|href)=["']([^"']+)/g, `${api.server.url}/docs`);
    expect(assets.length).toBeGreaterThan(0);
    expect(assets.filter(isOutside)).toEqual([]);

    for (const url of assets.filter(({ protocol }) => protocol !== 'data:')) {
      const asset = await get(url.pathname);
      expectStatus(asset, 200);
      const styles = url.pathname.endsWith('.css') ? asset.text : '';
      expect(linksIn(styles, /(?:url\(|@import\s+(?=["']))["']?([^"')]+)/g, url).filter(isOutside)).toEqual(
        [],
      );
    }
  });

  it('/docs does not have its schema checked by the online validator of Swagger UI', async () => {
    expect((await get('/docs/swagger-ui-init.js')).text).toMatch(/"validatorUrl":\s*(null|"none")/);
  });

  it('allow no other origin by default', async () => {
    const { headers } = await api.get('/v1/sessions', { origin: 'http://localhost:1' });
    expect(headers.get('access-control-allow-origin')).toBeNull();
  });
});
