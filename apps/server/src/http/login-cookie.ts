import { forbidden, type Refusal } from '@turnlog/domain';
import { parse, serialize } from 'cookie';
import type { FastifyReply, FastifyRequest } from 'fastify';

const NAME = 'turnlog_login';

/** With 0 seconds it removes the cookie. */
export function setLoginCookie(reply: FastifyReply, token: string, maxAge: number): void {
  const { origin, 'x-forwarded-proto': protocol } = reply.request.headers;
  const secure = protocol === 'https' || origin?.startsWith('https:');
  reply.header(
    'set-cookie',
    serialize(NAME, token, { httpOnly: true, sameSite: 'strict', path: '/', maxAge, secure }),
  );
}

/** SameSite alone lets in a page on another port or subdomain, so the browser's own word on the sender decides. */
function isFromOwnPage({ headers }: FastifyRequest): boolean {
  const { origin, host, 'sec-fetch-site': site } = headers;
  if (site !== undefined) return site === 'same-origin' || site === 'none';
  return origin === undefined || URL.parse(origin)?.host === host;
}

export function loginCookieOf(request: FastifyRequest): string | Refusal | undefined {
  const token = parse(request.headers.cookie ?? '')[NAME];
  if (!token) return undefined;
  return isFromOwnPage(request)
    ? token
    : forbidden("The login cookie counts only for this server's own pages. Send a bearer token.");
}
