# An OpenAPI document with one of each thing that an import must translate or leave out.
openapi: 3.0.3
info: {title: The Town Library REST API (beta), version: 2}
servers:
  - url: https://{branch}.library.test/v2/
    variables: {branch: {default: main}}
security: [{token: []}, {card: []}]
paths:
  /books:
    get:
      operationId: listBooks
      tags: [Books]
      summary: List books
      description: The newest come first.
      parameters:
        - {name: "page[size]", in: query, schema: {type: integer, format: int32, default: 20, minimum: 0, exclusiveMinimum: true}}
        - {name: ids, in: query, explode: false, schema: {type: array, items: {type: string}}}
        - {name: year, in: query, style: deepObject, schema: {type: object, properties: {min: {type: integer}}}}
        - {name: Api-Version, in: header, required: true, description: Which version., schema: {type: string, default: "2026-01"}}
        - {name: Accept, in: header, schema: {type: string}}
        - {name: theme, in: cookie, schema: {type: string}}
      responses: {200: {description: Books.}}
    post:
      operationId: books/add
      tags: [Books]
      summary: Add a book.
      requestBody: {$ref: "#/components/requestBodies/Book"}
  /books/{title}:
    parameters:
      - {name: title, in: path, description: Its present title., schema: {type: string, nullable: true}}
    patch:
      operationId: editBook
      tags: [Books]
      summary: Change a book.
      requestBody:
        content:
          application/merge-patch+json:
            schema:
              properties:
                title: {type: string, pattern: "^(?!x)"}
                lendable: {type: boolean, default: true, description: Whether it may leave}
                shelf: {type: string, nullable: true, enum: [a, b, null]}
                cover: {$ref: "other.yaml#/Cover"}
              anyOf: [{required: [title]}, {required: [shelf, lendable]}]
    delete: {deprecated: true}
  /books/{title}/labels:
    put:
      operationId: help
      summary: Replace the labels.
      requestBody: {required: true, content: {application/json: {schema: {type: array, items: {type: string}}}}}
  /scans/{path}:
    get:
      operationId: getScan
      summary: Get a scan.
      servers: [{url: "https://scans.library.test"}]
      security: [{key: []}]
      parameters:
        - {name: path, in: path, required: true, x-multi-segment: true, schema: {type: string}}
        - {name: api_key, in: query, schema: {type: string}}
    post:
      operationId: addScan
      requestBody: {content: {multipart/form-data: {}}}
  /loans:
    post:
      operationId: lend
      summary: Lend a book.
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: {properties: {$reader: {type: object, additionalProperties: {type: string}}}}
            encoding: {$reader: {style: deepObject}}
components:
  securitySchemes:
    token: {type: oauth2, flows: {}}
    card: {type: http, scheme: Basic}
    key: {type: apiKey, in: query, name: api_key}
  requestBodies:
    Book: {content: {application/xml: {}, application/json: {schema: {$ref: "#/components/schemas/Book"}}}}
  schemas:
    Record:
      required: [id]
      properties: {id: {type: integer, readOnly: true}, note: {type: string, example: Worn.}}
    Book:
      allOf:
        - $ref: "#/components/schemas/Record"
        - required: [title]
          properties:
            title: {type: string, format: headline}
            author: {allOf: [{$ref: "#/components/schemas/Record"}, {properties: {name: {type: string}}}]}
            sequel: {$ref: "#/components/schemas/Book"}
            medium:
              oneOf:
                - {required: [kind], description: Printed., properties: {kind: {enum: [paper]}, pages: {type: integer}}}
                - {required: [kind], description: Read aloud., properties: {kind: {enum: [audio]}, hours: {type: number}}}
            source:
              oneOf:
                - {type: string}
                - {required: [shop], properties: {shop: {type: string}}}
                - {required: [donor], properties: {donor: {type: string}}}
            state: {type: integer, oneOf: [{const: 1, title: New}, {const: 2, title: Used}]}
            extras: {properties: {isbn: {type: string}}, additionalProperties: true}
