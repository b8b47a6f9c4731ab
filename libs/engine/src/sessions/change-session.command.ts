import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { SessionRequest } from './command-group.js';
import { type Outcome, SessionWriter } from './session-writer.js';

/** Carries any of the domain's commands to an existing session. */
export class ChangeSessionCommand extends Command<Outcome> {
  constructor(readonly request: SessionRequest) {
    super();
  }
}

@CommandHandler(ChangeSessionCommand)
export class ChangeSessionHandler implements ICommandHandler<ChangeSessionCommand> {
  constructor(private readonly writer: SessionWriter) {}

  execute({ request }: ChangeSessionCommand): Promise<Outcome> {
    return this.writer.execute(request);
  }
}
