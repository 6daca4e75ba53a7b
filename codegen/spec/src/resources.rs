//! The checked model of resources and prompts, and their entries in MCP's lists.

use serde_json::{Value, json};

use crate::schema::set;
use crate::{Field, Output, Tool, Type, UriTemplate};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Resource {
    pub name: String,
    pub uri: UriTemplate,
    pub mime_type: String,
    /// Whether a handler lists the resources that fit the template.
    pub is_listed: bool,
    /// The parameters that a handler completes.
    pub completed: Vec<String>,
    /// Named `NAME_resource`. Its parameters are the template's variables.
    pub handler: Tool,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Prompt {
    pub name: String,
    /// The parameters that a handler completes.
    pub completed: Vec<String>,
    /// Named `NAME_prompt`.
    pub handler: Tool,
}

impl Resource {
    pub fn is_template(&self) -> bool {
        !self.handler.input.is_empty()
    }

    /// Whether its content is sent as a `blob`.
    pub fn is_binary(&self) -> bool {
        matches!(&self.handler.output, Output::Json(ty) if matches!(ty.resolved(), Type::Bytes))
    }

    /// Its entry in `resources/list`, or in `resources/templates/list`.
    pub fn listing(&self) -> Value {
        let key = if self.is_template() { "uriTemplate" } else { "uri" };
        let mut entry = json!({key: self.uri.text, "name": self.name});
        set(&mut entry, "title", self.handler.title.as_deref());
        entry["description"] = self.handler.full_description().into();
        entry["mimeType"] = self.mime_type.as_str().into();
        entry
    }
}

impl Prompt {
    /// Its entry in `prompts/list`. Arguments have no schemas there, so their descriptions also
    /// give enum values and defaults.
    pub fn listing(&self) -> Value {
        let tool = self.handler.listing();
        let argument = |field: &Field| {
            let property = &tool["inputSchema"]["properties"][&field.name];
            let mut words = Vec::from_iter(property["description"].as_str().map(str::to_owned));
            words.extend(property.get("enum").map(|values| format!("One of {values}.")));
            words.extend(field.default.as_ref().map(|default| format!("Default: {default}.")));
            let mut argument = json!({"name": field.name});
            set(&mut argument, "description", (!words.is_empty()).then(|| words.join(" ")));
            argument["required"] = field.required.into();
            argument
        };
        let mut entry = json!({"name": self.name});
        set(&mut entry, "title", self.handler.title.as_deref());
        entry["description"] = tool["description"].clone();
        entry["arguments"] = self.handler.input.iter().map(argument).collect();
        entry
    }
}
