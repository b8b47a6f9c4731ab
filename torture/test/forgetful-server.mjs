// A planted bug, for `NODE_OPTIONS=--import=…`: a server acknowledges a few appends, and does not store them.
import { Server } from 'node:http';

const { emit } = Server.prototype;
let appends = 0;

Server.prototype.emit = function (name, request, response, ...rest) {
  const isAppend =
    name === 'request' && request.method === 'POST' && /^\/projects\/.*\/events$/.test(request.url);
  if (!isAppend || ++appends > 3) return emit.call(this, name, request, response, ...rest);
  response.writeHead(201, { 'content-type': 'application/json' }).end('{}');
  return true;
};
