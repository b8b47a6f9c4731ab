import { Client } from 'undici';

export const textOf = (parts) => Buffer.concat(parts).toString();

/** One kept-alive connection. It shares the cores with the server, so it neither decodes nor joins a body. */
export class Connection {
  #client;

  constructor(url) {
    this.#client = new Client(url, { headersTimeout: 60_000, bodyTimeout: 60_000 });
  }

  /** Gives the body in the parts that it arrived in. Fails on any status but the expected one. */
  send(request, expectedStatus) {
    return new Promise((resolve, reject) => {
      const parts = [];
      let status;
      this.#client.dispatch(request, {
        onRequestStart() {},
        onResponseStart: (_, statusCode) => void (status = statusCode),
        onResponseData: (_, part) => void parts.push(part),
        onResponseError: (_, error) => reject(error),
        onResponseEnd() {
          if (status === expectedStatus) return resolve(parts);
          const message = `${request.method} ${request.path} answered ${status}: ${textOf(parts).slice(0, 500)}`;
          reject(Object.assign(new Error(message), { status }));
        },
      });
    });
  }

  close() {
    return this.#client.close();
  }
}
