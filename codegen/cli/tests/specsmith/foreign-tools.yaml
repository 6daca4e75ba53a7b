# Tools as other libraries list them. The first has nothing that a spec lacks.
- name: order
  description: Order some goods.
  annotations: {title: Order, destructiveHint: false, idempotentHint: false, openWorldHint: true}
  inputSchema:
    $schema: https://json-schema.org/draft/2020-12/schema
    type: object
    required: [goods]
    $defs:
      Good: {type: object, required: [count], properties: {count: {type: integer, exclusiveMinimum: 0}}}
    properties:
      goods: {type: array, minItems: 1, items: {$ref: '#/$defs/Good'}}
      gift: {allOf: [{$ref: '#/$defs/Good'}], description: One more.}
      note: {anyOf: [{type: string}, {type: 'null'}], default: null, title: Note}
      budget: {type: [integer, 'null'], default: 500}
      shelf: {type: [string, integer], maxLength: 4, minimum: 1}
      speed: {oneOf: [{const: slow}, {const: fast}]}
      extras: {type: object}
  outputSchema: {type: object, properties: {id: {type: [string, 'null']}}}
- name: lossy
  description: Lose a little of each parameter.
  execution: {taskSupport: optional}
  inputSchema:
    type: object
    minProperties: 1
    required: [size]
    $defs:
      Tree: {type: object, properties: {left: {$ref: '#/$defs/Tree'}}}
    properties:
      size: {type: integer, default: 3}
      link: {type: string, format: uri}
      code: {type: string, pattern: '(?=a)', maxLength: 9}
      count: {type: integer, default: many}
      level: {type: integer, enum: [1, 2]}
      order: {enum: [up, UP]}
      clear: {type: [string, 'null']}
      shape: {anyOf: [{type: string}, {type: object, properties: {x: {type: number}}}]}
      tree: {$ref: '#/$defs/Tree'}
      $top: {type: integer}
- {name: shop.close, inputSchema: {type: object}}
- {name: help, description: Explain., inputSchema: {type: object}}
- {name: Order, description: Clash in Rust., inputSchema: {type: object}}
