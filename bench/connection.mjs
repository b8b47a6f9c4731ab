import { Client } from 'undici';

export const textOf = (parts) => Buffer.concat(parts).toString();

/** One kept-alive connection. It shares the cores with the server, so it neither decodes nor joins a body. */
export class Connection {
  #client;
  #isFollowing = false;

  constructor(url) {
    this.#client = new Client(url, { headersTimeout: 60_000, bodyTimeout: 60_000 });
  }

  /**
   * Gives the body in the parts that it arrived in. Fails on any status but the expected one.
   * With `onPart`, the parts go there instead of being kept.
   */
  send(request, expectedStatus, onPart) {
    return new Promise((resolve, reject) => {
      const parts = [];
      let status;
      this.#client.dispatch(request, {
        onRequestStart() {},
        onResponseStart: (_, statusCode) => void (status = statusCode),
        onResponseData: (_, part) =>
          void (onPart && status === expectedStatus ? onPart(part) : parts.push(part)),
        onResponseError: (_, error) => reject(error),
        onResponseEnd() {
          if (status === expectedStatus) return resolve(parts);
          const message = `${request.method} ${request.path} answered ${status}: ${textOf(parts).slice(0, 500)}`;
          reject(Object.assign(new Error(message), { status }));
        },
      });
    });
  }

  /** Opens an answer that does not end. It takes the connection until `close`, and any other end is an error. */
  follow(request, { onPart, onError }) {
    this.#isFollowing = true;
    return new Promise((resolve, reject) => {
      const fail = (error) => {
        reject(error);
        if (this.#isFollowing) onError(error);
      };
      this.#client.dispatch(request, {
        onRequestStart() {},
        onResponseStart: (_, status) =>
          status === 200 ? resolve() : reject(new Error(`GET ${request.path} answered ${status}.`)),
        onResponseData: (_, part) => void onPart(part),
        onResponseError: (_, error) => fail(error),
        onResponseEnd: () => fail(new Error(`GET ${request.path} ended.`)),
      });
    });
  }

  close() {
    if (this.#client.destroyed) return;
    if (!this.#isFollowing) return this.#client.close();
    this.#isFollowing = false;
    return this.#client.destroy();
  }
}
