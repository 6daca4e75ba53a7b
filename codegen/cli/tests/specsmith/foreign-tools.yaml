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
- name: rich
  description: Has richer types, and loses none of them.
  inputSchema:
    type: object
    required: [parent]
    $defs:
      Tree: {type: object, properties: {left: {$ref: '#/$defs/Tree'}}}
      Cat: {type: object, description: A cat., required: [kind], properties: {kind: {type: string, const: cat}, lives: {type: integer}}}
    properties:
      link: {type: string, format: uri}
      day: {type: string, format: date}
      at: {type: string, format: date-time, pattern: Z$}
      file: {type: string, contentEncoding: base64}
      level: {type: integer, enum: [1, 2]}
      order: {enum: [up, UP, -up, null]}
      size: {type: string, oneOf: [{const: s, title: Small}, {const: l, title: Large}]}
      clear: {type: [string, 'null']}
      parent: {type: [integer, 'null']}
      gaps: {type: array, items: {type: [number, 'null']}}
      event: {anyOf: [{const: v1.0}, {type: string, pattern: '^[0-9]+$'}]}
      shape: {anyOf: [{type: string}, {type: object, properties: {x: {type: number}}}]}
      tree: {$ref: '#/$defs/Tree', description: A tree.}
      pet:
        discriminator: {propertyName: kind}
        oneOf: [{$ref: '#/$defs/Cat'}, {type: object, required: [kind], properties: {kind: {enum: [fish]}}}]
      _id: {type: string, deprecated: true}
- name: lossy
  description: Lose a little of each parameter.
  execution: {taskSupport: optional}
  inputSchema:
    type: object
    minProperties: 1
    required: [size]
    properties:
      size: {type: integer, default: 3}
      host: {type: string, format: hostname}
      code: {type: string, pattern: '(?=a)', maxLength: 9}
      count: {type: integer, default: many}
      level: {type: number, enum: [0.5, 2]}
      word: {anyOf: [{type: string, maxLength: 2}, {type: string, minLength: 5}]}
      shape: {anyOf: [{type: object, properties: {y: {type: number}}}, {type: object, properties: {x: {type: number}}}]}
      pair: {type: array, items: [{type: string}, {type: string}]}
      $top: {type: integer}
- {name: shop.close, inputSchema: {type: object}}
- {name: help, description: Explain., inputSchema: {type: object}}
- {name: Order, description: Clash in Rust., inputSchema: {type: object}}
