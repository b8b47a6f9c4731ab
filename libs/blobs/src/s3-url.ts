export interface S3Address {
  readonly bucket: string;
  /** Empty, or ends in a slash. */
  readonly prefix: string;
  readonly endpoint: string | undefined;
  readonly region: string | undefined;
}

const FORM = 'must be of the form s3://bucket[/prefix][?endpoint=URL&region=NAME].';

/** An error's message follows the name of the setting, and repeats nothing of the URL. */
export function parseS3Url(text: string): S3Address {
  const url = URL.parse(text);
  if (text.includes('@'))
    throw new Error('must hold no credentials. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.');
  if (!url || !/^[\w.-]+$/.test(url.host) || url.hash) throw new Error(FORM);
  const { endpoint, region, ...others } = Object.fromEntries(url.searchParams);
  if (Object.keys(others).length > 0) throw new Error(FORM);
  if (endpoint !== undefined && !/^https?:$/.test(URL.parse(endpoint)?.protocol ?? ''))
    throw new Error('must have an endpoint that starts with https:// or http://.');
  if (region !== undefined && !/^[\w-]+$/.test(region)) throw new Error(FORM);

  let folders: string[];
  try {
    folders = decodeURIComponent(url.pathname).split('/').filter(Boolean);
  } catch {
    throw new Error(FORM);
  }
  return { bucket: url.host, prefix: folders.map((name) => `${name}/`).join(''), endpoint, region };
}
