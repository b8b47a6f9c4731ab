import type { Credentials } from '@eventstore/db-client';
import { UnusableLog } from '../errors.js';

/** A log's URL, taken apart. The client prints its connection string in warnings, so that holds no password. */
export interface Address {
  readonly connectionString: string;
  readonly hosts: string;
  readonly credentials: Credentials | undefined;
  readonly streamPrefix: string | undefined;
}

// `URL` cannot parse the list of hosts that names a cluster.
const FORM =
  /^(?<scheme>esdb(?:\+discover)?):\/\/(?:(?<username>[^:@/?]+):(?<password>[^@?]+)@)?(?<hosts>[\w.:,-]+)\/?(?:\?(?<query>[^@]*))?$/;
const HOST = /^[\w.-]+(?::(?<port>\d+))?$/;
const MAX_PORT = 65_535;

/** The client would only warn of any other, and a misspelt `streamPrefix` would open another log. */
const PARAMETERS = [
  'streamPrefix',
  'tls',
  'tlsCAFile',
  'userCertFile',
  'userKeyFile',
  'connectionName',
  'keepAliveInterval',
  'keepAliveTimeout',
  'discoveryInterval',
  'gossipTimeout',
  'maxDiscoverAttempts',
];

export const wrongUrl = (cause: string): UnusableLog => new UnusableLog(`The EventStoreDB URL ${cause}`);

export function parseAddress(url: string): Address {
  const { scheme, username, password, hosts, query = '' } = FORM.exec(url)?.groups ?? {};
  if (!hosts?.split(',').every(isHost)) {
    throw wrongUrl(
      'must look like esdb://user:password@host:2113?tls=true, with any @ or ? in the password percent-encoded.',
    );
  }

  let streamPrefix: string | undefined;
  const forClient: string[] = [];
  for (const parameter of query.split('&').filter(Boolean)) {
    const name = parameter.split('=')[0]!;
    if (!PARAMETERS.includes(name)) {
      throw wrongUrl(`has the parameter ${JSON.stringify(name)}, and takes only ${PARAMETERS.join(', ')}.`);
    }
    if (name === 'streamPrefix') streamPrefix = parameter.slice(name.length + 1);
    else forClient.push(parameter);
  }
  if (streamPrefix !== undefined && !/^\w{1,64}$/.test(streamPrefix)) {
    throw wrongUrl('needs a streamPrefix of 1 to 64 letters, digits or underscores.');
  }

  return {
    connectionString: `${scheme}://${hosts}${forClient.length > 0 ? '?' : ''}${forClient.join('&')}`,
    hosts,
    credentials: username ? { username: decode(username), password: decode(password!) } : undefined,
    streamPrefix,
  };
}

function isHost(text: string): boolean {
  const match = HOST.exec(text);
  return match !== null && Number(match.groups!.port ?? 0) <= MAX_PORT;
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw wrongUrl('needs any % in its user or password written as %25.');
  }
}
