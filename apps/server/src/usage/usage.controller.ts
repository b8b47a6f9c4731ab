import { Controller, Get, Query, Req } from '@nestjs/common';
import { ApiOkResponse, ApiTags } from '@nestjs/swagger';
import { groupName, invalidField, readingSight, refuseUsageScope } from '@turnlog/domain';
import { SumUsageQuery, type UsageFilter } from '@turnlog/projections';
import { Operation } from '../http/authentication.js';
import { BusController } from '../http/bus-controller.js';
import { required, requireUnset } from '../http/dto.js';
import { parseInstant } from '../http/instants.js';
import type { Request } from '../http/request.js';
import { UsageQueryDto, UsageSummaryDto } from './usage.dto.js';

function filterOf({ scope, agent_id, group_by, ...bounds }: UsageQueryDto, callerId: string): UsageFilter {
  const since = parseInstant(bounds.since, 'since');
  const until = bounds.until === undefined ? undefined : parseInstant(bounds.until, 'until');
  if (until !== undefined && until < since) throw invalidField('until', 'is before since.');

  const when = `scope is ${scope}`;
  requireUnset(scope === 'agent' ? { group_by } : { agent_id }, when);
  if (scope === 'agent') return { since, until, agentId: required(agent_id, 'agent_id', when) };
  return { since, until, createdBy: scope === 'me' ? callerId : undefined };
}

@ApiTags('Usage')
@Controller('v1/usage')
export class UsageController extends BusController {
  @Get('summary')
  @Operation('sessions:read', 'Sum the usage of the sessions created in a period', { takesQuery: true })
  @ApiOkResponse({ type: UsageSummaryDto })
  async summary(@Req() { caller }: Request, @Query() query: UsageQueryDto): Promise<UsageSummaryDto> {
    const { scope, group_by: grouping } = query;
    const filter = filterOf(query, caller.actor.id);
    const workspace = await this.workspace();
    const refusal = refuseUsageScope(workspace, caller, scope, filter.agentId);
    if (refusal) throw refusal;

    const { total, groups } = await this.queries.execute(
      new SumUsageQuery(readingSight(caller), filter, grouping),
    );
    if (!grouping) return total;
    return {
      ...total,
      groups: groups.map(({ id, ...sum }) => ({ id, name: groupName(workspace, grouping, id), ...sum })),
    };
  }
}
