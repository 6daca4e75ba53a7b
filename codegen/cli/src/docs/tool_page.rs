//! The reference page of one tool.

use specsmith_spec::{Effect, ErrorStyle, Output, Spec, Tool, Type};

use super::example::Examples;
use super::markdown::{Markdown, code, text};
use super::shape::{self, Side};
use super::{reference, usage};

pub fn write(spec: &Spec, tool: &Tool, examples: &Examples) -> String {
    let mut page = opening(&tool.name, tool);
    page.block(facts(tool));
    parameters(&mut page, tool);
    questions(&mut page, tool);
    output(&mut page, tool);
    errors(&mut page, spec, tool);
    usage::write(&mut page, spec, tool, examples.help(tool));
    examples.write(&mut page, tool);
    page.finish()
}

/// A page with its heading and description.
pub fn opening(name: &str, tool: &Tool) -> Markdown {
    let mut page = Markdown::default();
    page.heading(1, &code(name));
    if let Some(title) = &tool.title {
        page.block(format!("**{}**", text(title)));
    }
    page.prose(&tool.description);
    if let Some(deprecation) = &tool.deprecated {
        page.block(format!("**{}**", text(&deprecation.to_string())));
    }
    page
}

pub fn permission(tool: &Tool) -> Option<String> {
    let name = code(tool.permission.as_ref()?);
    Some(format!("It needs the [permission](README.md#permissions) {name}."))
}

pub fn questions(page: &mut Markdown, tool: &Tool) {
    if !tool.is_asking() {
        return;
    }
    page.heading(2, "Questions");
    page.block(
        "The person answers in their client's form, or on the command's terminal. The call fails \
         with `declined` if they refuse, and with `cannot_ask` if there is no way to ask them.",
    );
    if let Some(confirm) = &tool.confirm {
        page.block(format!("Before it runs, they must agree to this: {}", text(confirm)));
    }
    for question in &tool.asks {
        page.block(
            format!("It may ask for {}. {}", code(&question.name), text(&question.description))
                .trim_end(),
        );
        page.table(["Field", "Type", "Description"], &shape::rows(question.fields(), Side::Input));
    }
}

fn facts(tool: &Tool) -> String {
    let mut facts = vec![match tool.effect {
        Effect::Read => "**Read-only:** it changes nothing.".to_owned(),
        Effect::Write => "**Writes:** it changes state, and destroys nothing.".to_owned(),
        Effect::Destructive => "**Destructive:** what it does can be irreversible.".to_owned(),
    }];
    facts.extend(tool.http.iter().map(|http| {
        let request = code(&format!("{} {}", http.method, http.path));
        format!("It sends {request} to the upstream {}.", code(&http.upstream))
    }));
    facts.extend(permission(tool));
    if !tool.mcp {
        facts.push("It is a command only: MCP does not offer it.".into());
    }
    facts.join(" ")
}

pub fn parameters(page: &mut Markdown, tool: &Tool) {
    page.heading(2, "Parameters");
    if tool.input.is_empty() {
        return page.block("None.");
    }
    page.table(["Name", "Type", "Description"], &shape::rows(&tool.input, Side::Input));
    if tool.input.iter().any(|field| matches!(field.ty.resolved(), Type::Duration(_))) {
        page.block("A duration has units, as in `500ms`, `5m` or `1h30m`.");
    }
}

pub fn output(page: &mut Markdown, tool: &Tool) {
    page.heading(2, "Output");
    if tool.http.is_some() {
        page.block("The upstream's reply, whole and unchecked. An empty one gives its status.");
    }
    let ty = match &tool.output {
        Output::Json(Type::Any) if tool.http.is_some() => return,
        Output::Text => return page.block("Plain text."),
        Output::Content => return page.block("Text, which may come with images."),
        Output::Messages => return page.block("Messages."),
        Output::Json(ty) => ty,
    };
    let also = if tool.structured { ", as text and as `structuredContent`" } else { "" };
    let mut sentences = vec![format!("A JSON {}{also}.", shape::name(ty))];
    if let Type::Declared(declared) = ty {
        sentences.push(text(&declared.description));
    }
    sentences.extend(shape::limits(ty));
    page.block(sentences.join(" ").trim_end());
    let rows = shape::rows_within(ty, Side::Output);
    if !rows.is_empty() {
        page.table(["Field", "Type", "Description"], &rows);
    }
}

pub fn errors(page: &mut Markdown, spec: &Spec, tool: &Tool) {
    page.heading(2, "Errors");
    if spec.errors == ErrorStyle::Json || !tool.errors.is_empty() {
        // A code that no tool lists can come from any of them.
        let is_listed = |code: &String| spec.handlers().any(|other| other.errors.contains(code));
        let applies = |code: &String| tool.errors.contains(code) || !is_listed(code);
        let listed = spec.error_codes.iter().filter(|error| applies(&error.name));
        let rows: Vec<_> = listed.map(reference::term).chain([invalid_arguments()]).collect();
        page.table(["Code", "Meaning"], &rows);
    } else {
        page.block("Bad arguments are refused, with what each one must be.");
    }
    if tool.http.is_some() {
        page.block(
            "The upstream's refusal is passed on in its own words, with the code `upstream_refused`, \
             or `upstream_not_found` for a 404. Any other fault on the way is `upstream_failed`.",
        );
    }
    page.block("See also [how any call fails](README.md#errors).");
}

pub fn invalid_arguments() -> [String; 2] {
    [code("invalid_arguments"), "An argument is missing, unknown or outside its limits.".into()]
}
