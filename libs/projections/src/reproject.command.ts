import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { ReadModels } from './read-models.js';

/** Begins a new generation beside the live one, or gives up the one that is being built. */
export class ReprojectCommand extends Command<void> {
  constructor(readonly action: 'begin' | 'cancel') {
    super();
  }
}

@CommandHandler(ReprojectCommand)
export class ReprojectHandler implements ICommandHandler<ReprojectCommand> {
  constructor(private readonly readModels: ReadModels) {}

  execute({ action }: ReprojectCommand): Promise<void> {
    const { succession } = this.readModels;
    return action === 'begin' ? succession.reproject() : succession.cancel();
  }
}
