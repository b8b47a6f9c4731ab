import { ApiKeys, Auth, Users } from './access.js';
import { Audit } from './audit.js';
import { Agents, Prices, Profiles, Repositories } from './catalog.js';
import { Projections } from './projections.js';
import { Projects } from './projects.js';
import { Receipts } from './receipts.js';
import { Sessions } from './sessions.js';
import { type ClientOptions, Transport } from './transport.js';
import { Usage, WorkspaceLimits } from './usage.js';
import { Workers } from './workers.js';

/** A client of one server. Calls give the wire body, and fail with a `TurnlogError`. */
export class Turnlog {
  readonly sessions: Sessions;
  readonly receipts: Receipts;
  readonly projects: Projects;
  readonly auth: Auth;
  readonly users: Users;
  readonly apiKeys: ApiKeys;
  readonly profiles: Profiles;
  readonly repositories: Repositories;
  readonly agents: Agents;
  readonly prices: Prices;
  readonly usage: Usage;
  readonly limits: WorkspaceLimits;
  readonly audit: Audit;
  readonly workers: Workers;
  readonly projections: Projections;

  constructor(options: ClientOptions) {
    const transport = new Transport(options);
    this.sessions = new Sessions(transport);
    this.receipts = new Receipts(transport);
    this.projects = new Projects(transport);
    this.auth = new Auth(transport);
    this.users = new Users(transport);
    this.apiKeys = new ApiKeys(transport);
    this.profiles = new Profiles(transport);
    this.repositories = new Repositories(transport);
    this.agents = new Agents(transport);
    this.prices = new Prices(transport);
    this.usage = new Usage(transport);
    this.limits = new WorkspaceLimits(transport);
    this.audit = new Audit(transport);
    this.workers = new Workers(transport);
    this.projections = new Projections(transport);
  }
}
