import { Injectable } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import type { Workspace, WorkspaceCommand } from '@turnlog/domain';
import { ChangeWorkspaceCommand, GetWorkspaceQuery } from '@turnlog/engine';
import type { Request } from './request.js';

/** A controller translates: every write becomes a command, and every read a query. */
@Injectable()
export abstract class BusController {
  constructor(
    protected readonly commands: CommandBus,
    protected readonly queries: QueryBus,
  ) {}

  protected workspace(): Promise<Workspace> {
    return this.queries.execute(new GetWorkspaceQuery());
  }

  protected changeWorkspace({ caller }: Request, command: WorkspaceCommand): Promise<Workspace> {
    return this.commands.execute(new ChangeWorkspaceCommand(command, caller));
  }
}
