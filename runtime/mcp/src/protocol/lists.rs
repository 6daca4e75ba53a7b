//! The lists of resources, templates and prompts, page by page.

use serde_json::{Value, json};

use super::Fault;
use super::access::Access;
use super::job::{content, invalid, parsed};
use crate::{Context, Service};

/// A page ends once it has this many entries. A handler's own page is never split.
const PAGE_SIZE: usize = 100;

pub fn prompts(access: Access, cursor: &Value) -> Result<Value, Fault> {
    let prompts = access.spec().extras.prompts.iter().filter(|prompt| access.allows(prompt.get));
    page("prompts", prompts.map(|prompt| prompt.listing).collect(), cursor)
}

pub fn templates(access: Access, cursor: &Value) -> Result<Value, Fault> {
    let all = access.spec().extras.resources.iter();
    let templates = all.filter(|resource| resource.is_template() && access.allows(resource.read));
    page("resourceTemplates", templates.map(|resource| resource.listing).collect(), cursor)
}

fn page(key: &str, listings: Vec<&str>, cursor: &Value) -> Result<Value, Fault> {
    let (start, _) = position(cursor, listings.len())?;
    let entries = listings[start..].iter().take(PAGE_SIZE).map(|listing| parsed(listing));
    let mut page = json!({key: entries.collect::<Result<Value, _>>()?});
    if start + PAGE_SIZE < listings.len() {
        page["nextCursor"] = (start + PAGE_SIZE).to_string().into();
    }
    Ok(page)
}

/// The resources without variables, and then those that each template's handler lists.
pub async fn resources(
    service: &dyn Service,
    cursor: &Value,
    context: &Context,
) -> Result<Value, Fault> {
    let access = Access { service, user: context.user() };
    let all = service.spec().extras.resources.iter().filter(|one| access.allows(one.read));
    let fixed = all.clone().filter(|resource| !resource.is_template());
    let sources: Vec<_> = fixed.chain(all.filter(|resource| resource.lister.is_some())).collect();
    let (start, mut after) = position(cursor, sources.len())?;
    let mut entries = Vec::new();
    for (index, resource) in sources.into_iter().enumerate().skip(start) {
        if entries.len() >= PAGE_SIZE {
            return Ok(json!({"resources": entries, "nextCursor": index.to_string()}));
        }
        let listing = parsed(resource.listing)?;
        let Some(lister) = &resource.lister else {
            entries.push(listing);
            continue;
        };
        let page =
            parsed(&content(service, lister, json!({"after": after.take()}), context).await?)?;
        entries.extend(page["entries"].as_array().into_iter().flatten().map(|entry| {
            json!({
                "uri": entry["uri"],
                "name": entry["name"],
                "description": listing["description"],
                "mimeType": resource.mime_type,
            })
        }));
        if let Some(next) = page["next"].as_str() {
            return Ok(json!({"resources": entries, "nextCursor": format!("{index}:{next}")}));
        }
    }
    Ok(json!({"resources": entries}))
}

/// A cursor is an index below `count`, and may go on with a colon and a handler's own cursor.
fn position(cursor: &Value, count: usize) -> Result<(usize, Option<&str>), Fault> {
    if cursor.is_null() || *cursor == "" {
        return Ok((0, None));
    }
    let text = cursor.as_str().unwrap_or_default();
    let (index, own) = text.split_once(':').map_or((text, None), |(index, own)| (index, Some(own)));
    let index = index.parse().ok().filter(|index| *index < count);
    Ok((
        index.ok_or_else(|| {
            invalid("That cursor is not one of this list's. Start again without one.")
        })?,
        own,
    ))
}
