import { CheckReadModelsHandler } from './checking/check-read-models.query.js';
import { ListGenerationsHandler } from './queries/list-generations.query.js';
import { ReprojectHandler } from './reproject.command.js';

export const PROJECTION_HANDLERS = [CheckReadModelsHandler, ListGenerationsHandler, ReprojectHandler];
