import assert from 'node:assert/strict';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';

const REQUESTS = 'undici:request:create';

/** Names each timing after the request that it really sent, and knows which routes are left. */
export class RouteWatch {
  #routes;
  #timed = new Set();

  constructor(watch, openApi) {
    this.watch = watch;
    this.#routes = Object.entries(openApi.paths)
      .flatMap(([path, methods]) => Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`))
      // `…/sessions/latest` before `…/sessions/{id}`.
      .sort((a, b) => a.split('{').length - b.split('{').length)
      .map((name) => ({ name, pattern: new RegExp(`^${name.replace(/\{\w+\}/g, '[^/?]+')}(\\?|$)`) }));
  }

  /** As `Stopwatch.time`. The `note` tells calls of one route apart. */
  time = async (action, expected, note) => {
    let sent;
    const listen = ({ request }) => (sent ??= `${request.method} ${request.path}`);
    const nameOf = () => {
      const route = this.#routes.find(({ pattern }) => pattern.test(sent));
      assert.ok(route, `${sent} is no route of the API.`);
      this.#timed.add(route.name);
      return note ? `${route.name} (${note})` : route.name;
    };
    subscribe(REQUESTS, listen);
    try {
      return await this.watch.time(nameOf, action, expected);
    } finally {
      unsubscribe(REQUESTS, listen);
    }
  };

  checkAllTimed() {
    const left = this.#routes.map(({ name }) => name).filter((name) => !this.#timed.has(name));
    assert.deepEqual(left, [], `The sweep does not time ${left.join(', ')}.`);
  }
}
