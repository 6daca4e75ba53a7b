//! Changes to resources and prompts.

use serde_json::{Value, json};
use specsmith_spec::{Resource, Spec, UriPart};

use super::changes::{Changes, Paired, pair_by_name};
use super::server;

pub fn compare(old: &Spec, new: &Spec, changes: &mut Changes) {
    let [before, after] = [old, new].map(|spec| spec.resources.iter().map(|one| (&one.name, one)));
    for (name, paired) in pair_by_name(before, after) {
        let path = format!("resource {name}");
        let Some((before, after)) = kept(&path, paired, changes) else { continue };
        resource(&path, before, after, changes);
        server::handler(&path, [&before.handler, &after.handler], old.errors, changes);
    }
    let [before, after] = [old, new].map(|spec| spec.prompts.iter().map(|one| (&one.name, one)));
    for (name, paired) in pair_by_name(before, after) {
        let path = format!("prompt {name}");
        let Some((before, after)) = kept(&path, paired, changes) else { continue };
        changes.setting(
            false,
            &path,
            "complete",
            &json!(before.completed),
            &json!(after.completed),
        );
        server::handler(&path, [&before.handler, &after.handler], old.errors, changes);
    }
}

/// Records an addition or a removal. For an entry that both specs have, returns both versions.
fn kept<T>(path: &str, paired: Paired<T>, changes: &mut Changes) -> Option<(T, T)> {
    match paired {
        Paired::Removed => changes.add(true, path, "removed"),
        Paired::Added(_) => changes.add(false, path, "added"),
        Paired::Kept(old, new) => return Some((old, new)),
    }
    None
}

fn resource(path: &str, old: &Resource, new: &Resource, changes: &mut Changes) {
    let mut setting = |breaks, key, read: fn(&Resource) -> Value| {
        changes.setting(breaks, path, key, &read(old), &read(new));
    };
    // The variables of the query are compared as parameters.
    let still_fits = |(before, after): (&UriPart, &UriPart)| match (before, after) {
        (UriPart::Segment(before), UriPart::Path(after)) => before == after,
        _ => before == after,
    };
    let (before, after) = (&old.uri.parts, &new.uri.parts);
    let keeps_uris = before.len() == after.len() && before.iter().zip(after).all(still_fits);
    setting(!keeps_uris, "uri", |resource| json!(resource.uri.text));
    setting(true, "mime_type", |resource| json!(resource.mime_type));
    setting(old.is_listed, "list", |resource| json!(resource.is_listed));
    setting(false, "complete", |resource| json!(resource.completed));
}
