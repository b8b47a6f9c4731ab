import { Body, Controller, Get, Put, Query, Req } from '@nestjs/common';
import { ApiOkResponse, ApiTags } from '@nestjs/swagger';
import { refuseUnlessLoggedIn, refuseUnlessLoggedInOwner, usageView } from '@turnlog/domain';
import { GetStorageQuery } from '@turnlog/engine';
import { Operation } from '../http/authentication.js';
import { BusController } from '../http/bus-controller.js';
import { change, type Request } from '../http/request.js';
import { SessionUsageDto } from '../sessions/sessions.answers.js';
import { BudgetDto, LimitsDto, LimitsQueryDto, SetLimitsDto } from './limits.dto.js';

@ApiTags('Usage')
@Controller('v1')
export class LimitsController extends BusController {
  @Get('limits')
  @Operation(
    [],
    'Get the limits: all, with their usage, for a logged-in owner; with scope=me, for anyone logged in',
    { takesQuery: true },
  )
  @ApiOkResponse({ type: LimitsDto })
  async get(@Req() { caller }: Request, @Query() { scope }: LimitsQueryDto): Promise<LimitsDto> {
    const refusal =
      scope === 'me'
        ? refuseUnlessLoggedIn(caller, 'Reading limits')
        : refuseUnlessLoggedInOwner(caller, "Reading the installation's limits");
    if (refusal) throw refusal;

    const { limits } = await this.workspace();
    if (scope === 'me') {
      const {
        queued_input_limit_per_session,
        max_turn_seconds,
        session_cost_limit_usd,
        session_token_limit,
      } = limits;
      return {
        limits: {
          queued_input_limit_per_session,
          max_turn_seconds,
          session_cost_limit_usd,
          session_token_limit,
        },
      };
    }
    const totals = await this.queries.execute(new GetStorageQuery());
    return {
      limits,
      usage: {
        storage: { used_bytes: Number(totals.inputBytes) },
        outputs: {
          used_bytes: Number(totals.outputBytes),
          updated_at: totals.outputsChangedAt,
          complete: totals.unrecordedOutputsCount === 0,
        },
      },
    };
  }

  @Put('limits')
  @Operation('admin', 'Set some or all limits; open sessions keep the ones they took')
  @ApiOkResponse({ type: LimitsDto })
  async set(@Req() request: Request, @Body() limits: SetLimitsDto): Promise<LimitsDto> {
    return { limits: (await this.changeWorkspace(request, { type: 'setLimits', limits })).limits };
  }

  @Put('sessions/:id/budget')
  @Operation('admin', "Change a session's cost or token limit")
  @ApiOkResponse({ type: SessionUsageDto })
  async setBudget(@Req() request: Request, @Body() body: BudgetDto): Promise<SessionUsageDto> {
    const outcome = await this.commands.execute(
      change(request, { type: 'setBudget', costLimitUsd: body.cost_limit_usd, tokenLimit: body.token_limit }),
    );
    return usageView(await outcome.session());
  }
}
