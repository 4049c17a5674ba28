// From a tool's input schema to the fields of a form, and from what was typed there to arguments.

const text = (value) => (typeof value === 'string' ? value : '');

/** The one type that a schema allows beside null. Anything less plain is typed as JSON. */
function kindOf(schema) {
  if (Array.isArray(schema.enum)) return 'choice';
  const options = [schema.anyOf ?? schema.oneOf ?? schema].flat();
  const types = options.flatMap((option) => option?.type).filter((type) => type !== 'null');
  if (types.length !== 1) return 'json';
  if (types[0] === 'boolean') return 'choice';
  return ['string', 'number', 'integer'].includes(types[0]) ? types[0] : 'json';
}

export function fieldsOf(inputSchema) {
  const required = [inputSchema?.required].flat();
  return Object.entries(inputSchema?.properties ?? {}).map(([name, given]) => {
    const schema = given ?? {};
    const kind = kindOf(schema);
    return {
      name,
      kind,
      type: text(schema.type) || (kind === 'choice' ? '' : kind),
      choices: Array.isArray(schema.enum) ? schema.enum : [true, false],
      required: required.includes(name),
      description: text(schema.description),
      placeholder: schema.default === undefined ? '' : JSON.stringify(schema.default),
    };
  });
}

/** JSON text, not a value, so that a long number keeps every digit. */
function jsonOf(field, typed) {
  if (field.kind === 'string') return JSON.stringify(typed);
  let value;
  try {
    value = JSON.parse(typed);
  } catch {
    // Named below.
  }
  if (field.kind === 'integer' && !Number.isInteger(value)) throw new Error(`${field.name} must be a whole number.`);
  if (field.kind === 'number' && typeof value !== 'number') throw new Error(`${field.name} must be a number.`);
  if (value === undefined) throw new Error(`${field.name} must be JSON, such as ["a", "b"], {"a": 1} or "text".`);
  return typed;
}

/** The arguments as JSON text. An empty field is left out, unless it is a required string. */
export function argumentsOf(fields, typed) {
  const members = fields.flatMap((field) => {
    const entry = typed.get(field.name) ?? '';
    if (entry === '' && !field.required) return [];
    if (entry === '' && field.kind !== 'string') throw new Error(`${field.name} is required.`);
    return `${JSON.stringify(field.name)}: ${jsonOf(field, entry)}`;
  });
  return `{${members.join(', ')}}`;
}
