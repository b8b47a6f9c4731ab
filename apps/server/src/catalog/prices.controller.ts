import { Body, Controller, Delete, Get, HttpCode, Put, Req } from '@nestjs/common';
import { ApiOkResponse, ApiTags } from '@nestjs/swagger';
import { invalidField, type Price } from '@turnlog/domain';
import { Operation } from '../http/authentication.js';
import { BusController } from '../http/bus-controller.js';
import { PRINTABLE_ID } from '../http/fields.js';
import type { Request } from '../http/request.js';
import { NewPriceDto, PriceDto, PriceListDto } from './catalog.dto.js';
import { CATALOG_READERS } from './names.js';

function priceView(model: string, price: Price): PriceDto {
  return {
    model,
    input_usd_per_million: price.input_tokens,
    output_usd_per_million: price.output_tokens,
    cached_usd_per_million: price.cached_tokens,
  };
}

@ApiTags('Catalog')
@Controller('v1/prices')
export class PricesController extends BusController {
  @Get()
  @Operation(CATALOG_READERS, 'List prices')
  @ApiOkResponse({ type: PriceListDto })
  async list(): Promise<PriceListDto> {
    return {
      items: Array.from((await this.workspace()).prices, ([model, price]) => priceView(model, price)),
    };
  }

  @Put(':model')
  @Operation('admin', "Set a model's price for what is reported from now on")
  @ApiOkResponse({ type: PriceDto })
  async set(@Req() request: Request, @Body() body: NewPriceDto): Promise<PriceDto> {
    const model = request.params.model!;
    if (!PRINTABLE_ID.test(model) || model !== model.trim())
      throw invalidField('model', 'must be 1 to 200 printable characters, with no space around them.');
    const { input_usd_per_million: input_tokens, output_usd_per_million: output_tokens } = body;
    const price = { input_tokens, output_tokens, cached_tokens: body.cached_usd_per_million ?? input_tokens };
    await this.changeWorkspace(request, { type: 'setPrice', model, price });
    return priceView(model, price);
  }

  @Delete(':model')
  @HttpCode(204)
  @Operation('admin', "Remove a model's price, which leaves its turns unreported")
  async remove(@Req() request: Request): Promise<void> {
    await this.changeWorkspace(request, { type: 'setPrice', model: request.params.model!, price: null });
  }
}
