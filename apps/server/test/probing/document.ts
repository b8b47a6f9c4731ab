/** The server's OpenAPI document as a list of operations, each with its schemas written out. */

export interface Parameter {
  name: string;
  in: 'path' | 'query' | 'header';
  required?: boolean;
  schema: any;
}

type Content = Record<string, { schema?: any }>;

export interface Operation {
  /** Such as `GET /v1/sessions/{id}`. */
  route: string;
  method: string;
  path: string;
  tags: string[];
  parameters: Parameter[];
  requestBody?: { required?: boolean; content: Content };
  responses: Record<string, { content?: Content }>;
}

export function operationsOf({ paths, components }): Operation[] {
  const inline = (_: string, node: any) => {
    if (node?.$ref) return components.schemas[node.$ref.split('/').at(-1)];
    // A reference can have no sibling, so one that is described or nullable comes wrapped.
    if (node?.allOf?.length !== 1) return node;
    const { allOf, ...siblings } = node;
    return { ...inline('', allOf[0]), ...siblings };
  };
  return Object.entries<object>(JSON.parse(JSON.stringify(paths, inline))).flatMap(([path, item]) =>
    Object.entries(item).map(([verb, operation]) => {
      const method = verb.toUpperCase();
      return { ...operation, method, path, route: `${method} ${path}` };
    }),
  );
}
