import { parseJsonBody } from './json-body.js';

it.each(['{"email":"someone@example.com","password":hunter2}', 'hunter2', '{"password":"hunter2",}'])(
  'refuses %s without quoting it',
  (text) => expect(() => parseJsonBody(Buffer.from(text))).toThrow(/^The body is not JSON(?!.*hunter2)/),
);
