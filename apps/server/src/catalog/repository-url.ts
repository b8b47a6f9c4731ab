import { invalidField } from '@turnlog/domain';

const PROTOCOLS = ['https:', 'http:', 'ssh:', 'git:', 'file:'];
const SCP_LIKE_OR_PATH = /^(?:(?:\w[\w.-]*@)?\w[\w.-]*:(?!:)[^@]+|\/.*)$/;
// Matched against the text, since parsing drops an empty port and the default one.
const PASSWORD_WITH_SLASH = /^\w+:\/\/[^/]*:\d*\/.*@/;
const TOKEN_WITH_SLASH = /^(?:https?|git):\/\/.*[^/]@/i;
/** Git passes the user and the host to ssh, which would take one with a leading dash for an option. */
const LEADING_DASH = /^\w+:\/\/(?:[^/]*@)?(?:-|%2d)/i;

/** Every reader of the catalog sees the URL, and a worker hands it to git. */
export function checkRepositoryUrl(text: string): string {
  const url = text.trim();
  const parts = url.includes('://') ? URL.parse(url) : undefined;
  // Over HTTP a user name alone is how tokens are passed. After a stray slash, a password would pass for a path.
  const hasSecret =
    parts &&
    (parts.password ||
      parts.search ||
      parts.hash ||
      (parts.username && (parts.protocol !== 'ssh:' || /%3a/i.test(parts.username))) ||
      PASSWORD_WITH_SLASH.test(url) ||
      TOKEN_WITH_SLASH.test(url));
  if (hasSecret || (!parts && /^[^/]*:.*@/.test(url))) {
    throw invalidField('url', 'must hold no password or token. Give workers their own credentials.');
  }
  const isAddress = parts
    ? PROTOCOLS.includes(parts.protocol) && !LEADING_DASH.test(url)
    : parts === undefined && SCP_LIKE_OR_PATH.test(url);
  if (!isAddress || /\p{Cc}/u.test(url)) {
    throw invalidField(
      'url',
      'must be an https, http, ssh, git or file URL, user@host:path, or an absolute path.',
    );
  }
  return url;
}
