use insta::assert_snapshot;

use super::check;
use crate::{Effect, Location, Type};

const SHOP: &str = "\
settings:
  url: {type: string, required: true}
  key: {type: string, secret: true}
upstreams:
  shop: {url: '{url}', headers: {X-Key: '{key}'}}
";

#[test]
fn a_parameter_goes_where_its_method_puts_it() {
    for (method, location, effect) in [
        ("get", Location::Query, Effect::Read),
        ("DELETE", Location::Query, Effect::Destructive),
        ("Patch", Location::Field, Effect::Destructive),
    ] {
        let input = "{id: {type: string, required: true}, note: string}";
        let tool = format!(
            "tools: {{a: {{description: A., http: '{method} /a/{{id}}', input: {input}}}}}"
        );
        let tool = check(&format!("{SHOP}{tool}")).unwrap().tools.remove(0);
        let http = tool.http.unwrap();
        let bindings: Vec<_> = http.bindings.iter().map(|one| (&*one.name, one.location)).collect();
        assert_eq!(
            (bindings, tool.effect, &*http.upstream),
            (vec![("note", location)], effect, "shop")
        );
    }
}

#[test]
fn a_parameter_called_input_can_have_a_type_of_its_own() {
    let spec = check("tools: {embed: {description: A., input: {input: {enum: [a, b]}}}}").unwrap();
    let Type::Enum(choices) = &spec.tools[0].input[0].ty else { panic!() };
    assert_eq!(choices.rust_name, "EmbedInputParameter");
}

#[test]
fn mistakes_in_upstreams() {
    let problems = check(
        "\
settings:
  url: string
  hosts: {type: array, items: string}
upstreams:
  a: {url: 'https://shop.test', timeout: 2h}
  b: {url: '{url}', headers: {Host: x, 'X Y': z, Authorization: Bearer abc}}
  c: {url: '{ulr}', query: {a: '{hosts}', b: '{url'}}
  d:
    url: {url}
tools:
  upstreams: {description: A.}
  e: {description: A., http: GET /e}
  f: {description: A., http: {upstream: z, method: GET, path: /f}}
",
    );
    assert_snapshot!(problems.unwrap_err().to_string());
}

#[test]
fn mistakes_in_requests() {
    let tools = "\
tools:
  a: {description: A., http: /a}
  b: {description: A., http: FETCH /b}
  c: {description: A., http: GET https://shop.test/c}
  d: {description: A., http: GET /d/../e}
  e: {description: A., http: 'GET /e/{di}/{id}', input: {id: string}}
  f: {description: A., http: {method: GET, path: /f, headers: {x-key: id}}, input: {id: string}}
  g: {description: A., http: {method: GET, path: /g, query: {b: a}}, input: {a: string, b: string}}
  h: {description: A., http: {method: PUT, path: /h, body: a, fields: [b]}, input: {a: any, b: any}}
  i: {description: A., http: {method: PUT, path: /i, content_type: text/csv}, input: {a: any}}
  j: {description: A., http: {method: GET, path: /j, styles: {a: commas}}, input: {a: any}}
  k: {description: A., http: GET /k, output: {fields: {}}, structured: true}
  l: {description: A., http: GET /l, output: text}
";
    assert_snapshot!(check(&format!("{SHOP}{tools}")).unwrap_err().to_string());
}
