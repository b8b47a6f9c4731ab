import { homedir } from 'node:os';
import { join } from 'node:path';

const BASICS =
  /^(PATH|USER|LOGNAME|SHELL|TERM|TZ|TMPDIR|LANG|LANGUAGE|LC_\w+|NO_PROXY|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|REQUESTS_CA_BUNDLE|VOLTA_HOME)$/i;
/** These can hold a password. */
const ROUTES = /^(HTTPS?_PROXY|ALL_PROXY|npm_config_registry)$/i;
const MODEL_PROVIDERS =
  /^((ANTHROPIC|OPENAI|AZURE_OPENAI|GEMINI|OPENROUTER|DASHSCOPE|QWEN|MISTRAL|GROQ|DEEPSEEK|XAI|OLLAMA)_\w+|GOOGLE_API_KEY|CODEX_API_KEY|CLAUDE_CODE_OAUTH_TOKEN)$/;
const SERVER_SECRETS = /^TURNLOG_\w*(KEY|PASSWORD|_URL)$/;
/** Anything shorter, such as `true`, would be found in text that has nothing to do with it. */
const MIN_SECRET_LENGTH = 6;

type Variable = readonly [name: string, value: string];

/** The variables that an agent gets: those on an allow-list, and those that the operator names. */
export class AgentEnvironment {
  private readonly variables: Variable[];
  private readonly caches: Record<string, string>;

  constructor(env: NodeJS.ProcessEnv, named: readonly string[], key: string) {
    const all = Object.entries(env) as Variable[];
    const secrets = all
      .filter(([name, value]) => SERVER_SECRETS.test(name) && value.length >= MIN_SECRET_LENGTH)
      .map(([, value]) => value)
      .concat(key);
    const isWithheld = ([name, value]: Variable): boolean =>
      name.startsWith('TURNLOG_') || secrets.some((secret) => value.includes(secret));

    const asked = named.map((setting) => variableOf(setting, env));
    const refused = asked.find(isWithheld);
    if (refused)
      throw new Error(`--env ${refused[0]} is refused: an agent gets none of Turnlog's settings or secrets.`);
    const allowed = all.filter(([name]) => [BASICS, ROUTES, MODEL_PROVIDERS].some((list) => list.test(name)));
    this.variables = [...allowed.filter((variable) => !isWithheld(variable)), ...asked];
    // Left in the session's home, npx and uvx would download the agent for each session, and into its checkpoints.
    this.caches = {
      npm_config_cache: env.npm_config_cache || env.NPM_CONFIG_CACHE || join(homedir(), '.npm'),
      UV_CACHE_DIR: env.UV_CACHE_DIR || join(homedir(), '.cache', 'uv'),
    };
  }

  withHome(home: string): Record<string, string> {
    return {
      ...this.caches,
      HOME: home,
      XDG_CONFIG_HOME: join(home, '.config'),
      XDG_DATA_HOME: join(home, '.local', 'share'),
      XDG_STATE_HOME: join(home, '.local', 'state'),
      XDG_CACHE_HOME: join(home, '.cache'),
      ...Object.fromEntries(this.variables),
    };
  }

  /** Puts a variable's name in place of its value, for text that goes into the log. */
  redact(text: string): string {
    return this.variables
      .filter(([name, value]) => !BASICS.test(name) && value.length >= MIN_SECRET_LENGTH)
      .sort(([, first], [, second]) => second.length - first.length)
      .reduce((redacted, [name, value]) => redacted.replaceAll(value, `[${name}]`), text);
  }
}

function variableOf(setting: string, env: NodeJS.ProcessEnv): Variable {
  const [, name, given] = /^([A-Za-z_]\w*)(?:=(.*))?$/s.exec(setting) ?? [];
  if (!name) throw new Error('--env takes NAME or NAME=VALUE, with a name of letters, digits and "_".');
  const value = given ?? env[name];
  if (value === undefined) throw new Error(`--env ${name} names a variable that is not set.`);
  return [name, value];
}
