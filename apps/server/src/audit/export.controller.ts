import { Controller } from '@nestjs/common';
import { BusController } from '../http/bus-controller.js';

@Controller('v1/audit')
export class ExportController extends BusController {}
