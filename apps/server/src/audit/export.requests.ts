import { Id } from '../http/fields.js';

export class ExportDto {
  @Id({ optional: true, description: 'Exports this session alone.' }) session_id?: string;
}
