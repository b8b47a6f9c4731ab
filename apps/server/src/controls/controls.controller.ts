import { Body, Controller, Post, Req } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { type Control, judgesTurn, lateInterruptOf, lateInterruptReceiptId } from '@turnlog/domain';
import { Operation } from '../http/authentication.js';
import { BusController } from '../http/bus-controller.js';
import { required, requireNoFields } from '../http/dto.js';
import { change, type Request } from '../http/request.js';
import { accepted, AcceptedDto, InterruptAcceptedDto, WithReceipt } from './accepted.js';
import { ControlDto, InterruptDto, ProfileChangeDto, RecoveryDecisionDto } from './controls.requests.js';

@ApiTags('Controls')
@Controller('v1/sessions/:id')
export class ControlsController extends BusController {
  @Post('interrupt')
  @Operation('sessions:control', 'Stop one running turn; the worker stays')
  @WithReceipt(InterruptAcceptedDto)
  async interrupt(
    @Req() request: Request,
    @Body() { target_turn_id: turnId }: InterruptDto,
  ): Promise<InterruptAcceptedDto> {
    const outcome = await this.commands.execute(change(request, { type: 'interrupt', turnId }));
    if (outcome.events.length > 0) return { ...accepted(outcome), no_op: false };
    return {
      receipt_id: lateInterruptReceiptId(lateInterruptOf(await outcome.session(), turnId)),
      receipt_status: 'accepted',
      no_op: true,
    };
  }

  @Post('turns/:turn_id/cancel')
  @Operation('sessions:control', 'Cancel a queued turn')
  @WithReceipt()
  async cancel(@Req() request: Request): Promise<AcceptedDto> {
    requireNoFields(request.body);
    return accepted(
      await this.commands.execute(change(request, { type: 'cancelTurn', turnId: request.params.turn_id! })),
    );
  }

  @Post('pause')
  @Operation('sessions:control', 'Let the running turn finish, then release the worker')
  @WithReceipt()
  pause(@Req() request: Request, @Body() body: ControlDto): Promise<AcceptedDto> {
    return this.control(request, 'pause', body);
  }

  @Post('resume')
  @Operation('sessions:control', 'Have a worker restore the checkpoint, and take messages again')
  @WithReceipt()
  resume(@Req() request: Request, @Body() body: ControlDto): Promise<AcceptedDto> {
    return this.control(request, 'resume', body);
  }

  @Post('terminate')
  @Operation('sessions:control', 'Cancel queued input and kill the run')
  @WithReceipt()
  terminate(@Req() request: Request, @Body() body: ControlDto): Promise<AcceptedDto> {
    return this.control(request, 'terminate', body);
  }

  @Post('close')
  @Operation('sessions:control', 'Cancel queued input, let the running turn finish, and close for good')
  @WithReceipt()
  close(@Req() request: Request, @Body() body: ControlDto): Promise<AcceptedDto> {
    return this.control(request, 'close', body);
  }

  @Post('profile')
  @Operation('sessions:control', "Take another profile, or the catalog's new settings, while no turn runs")
  @WithReceipt()
  async changeProfile(@Req() request: Request, @Body() body: ProfileChangeDto): Promise<AcceptedDto> {
    const command = {
      type: 'changeProfile',
      profileId: body.profile_id,
      expectedRevision: body.expected_revision,
    } as const;
    return accepted(await this.commands.execute(change(request, command)));
  }

  @Post('recovery-decisions')
  @Operation('sessions:recover', 'Decide how a session leaves recovery_required')
  @WithReceipt()
  async decideRecovery(@Req() request: Request, @Body() body: RecoveryDecisionDto): Promise<AcceptedDto> {
    const { decision, reason, expected_revision: expectedRevision } = body;
    if (judgesTurn(decision)) required(body.target_turn_id, 'target_turn_id', `decision is ${decision}`);
    if (decision === 'confirm_completed')
      required(body.evidence_ref, 'evidence_ref', `decision is ${decision}`);
    const named = { turnId: body.target_turn_id ?? null, evidenceRef: body.evidence_ref ?? null };
    return accepted(
      await this.commands.execute(
        change(request, { type: 'decideRecovery', decision, reason, expectedRevision, ...named }),
      ),
    );
  }

  private async control(request: Request, control: Control, body: ControlDto): Promise<AcceptedDto> {
    const command = {
      type: 'control',
      control,
      expectedRevision: body.expected_revision,
      reason: body.reason ?? null,
    } as const;
    return accepted(await this.commands.execute(change(request, command)));
  }
}
