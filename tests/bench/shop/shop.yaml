format: 1
name: shop
version: 0.1.0
description: Get an item from an upstream.
settings:
  url: {type: string, required: true, description: The upstream's address.}
upstreams:
  shop: {url: "{url}"}
tools:
  get_item:
    description: Get an item.
    http: GET /items/{id}
    input:
      id: {type: integer, required: true, description: Its number.}
