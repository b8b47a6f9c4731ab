import type { INestApplication } from '@nestjs/common';
import {
  ApiProperty,
  DocumentBuilder,
  getSchemaPath,
  type OpenAPIObject,
  type ParameterObject,
  SwaggerModule,
} from '@nestjs/swagger';
import { REFUSAL_STATUS, type RefusalCode } from '@turnlog/domain';
import type { ErrorBody, ProjectErrorBody } from '@turnlog/sdk';

const codes = Object.keys(REFUSAL_STATUS);

class ErrorDetailDto {
  @ApiProperty({ enum: codes }) code!: RefusalCode;
  @ApiProperty() message!: string;
  @ApiProperty() retryable!: boolean;
  @ApiProperty() request_id!: string;
  @ApiProperty({ type: Object }) details!: Record<string, unknown>;
}

class ErrorDto implements ErrorBody {
  @ApiProperty() error!: ErrorDetailDto;
}

class ProjectErrorDto implements ProjectErrorBody {
  @ApiProperty({ type: 'integer' }) statusCode!: number;
  @ApiProperty({ enum: codes }) code!: RefusalCode;
  @ApiProperty() message!: string;
}

/** Adds what follows from a route's path alone: its path parameters and its shape of error. */
function describePaths(document: OpenAPIObject): OpenAPIObject {
  document.paths = Object.fromEntries(
    Object.entries(document.paths).map(([path, item]) => [path.replace(/\*$/, '{path}'), item]),
  );
  for (const [path, item] of Object.entries(document.paths)) {
    const schema = { $ref: getSchemaPath(path.startsWith('/projects') ? ProjectErrorDto : ErrorDto) };
    const names = Array.from(path.matchAll(/\{(\w+)\}/g), ([, name]) => name!);
    for (const operation of [item.get, item.post, item.put, item.patch, item.delete]) {
      if (!operation) continue;
      const declared = (operation.parameters ?? []) as ParameterObject[];
      const undeclared = names.filter(
        (name) => !declared.some((each) => each.in === 'path' && each.name === name),
      );
      const inPath = undeclared.map((name) => ({
        name,
        in: 'path' as const,
        required: true,
        schema: { type: 'string' },
      }));
      operation.parameters = [...inPath, ...declared];
      operation.responses.default = { description: 'A refusal', content: { 'application/json': { schema } } };
    }
  }
  return document;
}

/** The reference page takes all its files from this server. The document is built when first asked for. */
export function serveOpenApi(app: INestApplication): void {
  const config = new DocumentBuilder()
    .setTitle('Turnlog')
    .setDescription(
      'Agent sessions as event streams. `/v1` is the agent-run view, `/projects` the lifecycle view.',
    )
    .setVersion('1')
    .addBearerAuth({ type: 'http', bearerFormat: 'API key' })
    .build();
  const build = (): OpenAPIObject =>
    describePaths(SwaggerModule.createDocument(app, config, { extraModels: [ErrorDto, ProjectErrorDto] }));
  SwaggerModule.setup('docs', app, build, {
    customSiteTitle: 'Turnlog API',
    raw: ['json'],
    jsonDocumentUrl: 'openapi.json',
    swaggerOptions: { validatorUrl: null },
  });
}
