import { Projects } from './projects.js';
import { Receipts } from './receipts.js';
import { Sessions } from './sessions.js';
import { type ClientOptions, Transport } from './transport.js';

/** A client of one server. Calls give the wire body, and fail with a `TurnlogError`. */
export class Turnlog {
  readonly sessions: Sessions;
  readonly receipts: Receipts;
  readonly projects: Projects;

  constructor(options: ClientOptions) {
    const transport = new Transport(options);
    this.sessions = new Sessions(transport);
    this.receipts = new Receipts(transport);
    this.projects = new Projects(transport);
  }
}
