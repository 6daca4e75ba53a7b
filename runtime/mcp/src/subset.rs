//! `--read-only` and `--group`: serving only some of a server's tools.

use std::sync::Arc;

use clap::{Arg, ArgAction, ArgMatches, Command};
use serde_json::Value;

use crate::app::optional_flag;
use crate::{Authentication, Call, Context, Effect, Error, Result, Service, Spec, Tool};

const READ_ONLY: &str = "built-in read-only";
const GROUP: &str = "built-in group";

/// The part of a server that its clients get. The default is all of it.
///
/// `mcp` and `serve` take it as `--read-only` and `--group`. It implements `clap::Args`, so a
/// command of your own can take the same flags.
///
/// ```
/// # use runtime_fixture::journal::{Journal, api::tool};
/// let mut subset = specsmith_mcp::Subset::default();
/// subset.read_only = true;
/// let journal = subset.apply(std::sync::Arc::new(Journal::default())).unwrap();
/// assert!(!journal.offers(tool::APPEND));
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Subset {
    /// Leaves out each tool whose `effect` is not `read`.
    pub read_only: bool,
    /// Unless this is empty, it leaves out all that is in none of these groups, which includes
    /// every resource and prompt. Case does not matter.
    pub groups: Vec<String>,
}

struct Restricted {
    service: Arc<dyn Service>,
    subset: Subset,
}

impl Subset {
    /// Whether it leaves nothing out.
    pub fn is_everything(&self) -> bool {
        !self.read_only && self.groups.is_empty()
    }

    /// A service that hides and refuses what is not in this subset. It fails on an unknown group.
    pub fn apply(&self, service: Arc<dyn Service>) -> Result<Arc<dyn Service>> {
        if self.is_everything() {
            return Ok(service);
        }
        let groups = self.groups.iter().map(|typed| find_group(service.spec(), typed));
        let subset = Self { read_only: self.read_only, groups: groups.collect::<Result<_>>()? };
        Ok(Arc::new(Restricted { service, subset }))
    }

    pub(crate) fn flags() -> [Arg; 2] {
        let read_only = optional_flag(READ_ONLY).action(ArgAction::SetTrue);
        let group = optional_flag(GROUP).value_name("NAME").action(ArgAction::Append);
        [
            read_only.help("Offer only the tools that change nothing"),
            group.help("Offer only the tools of this group. Repeat it for more groups"),
        ]
    }

    pub(crate) fn read(matches: &ArgMatches) -> Self {
        let groups = matches.get_many(GROUP).into_iter().flatten().cloned().collect();
        Self { read_only: matches.get_flag(READ_ONLY), groups }
    }
}

/// The group's name as the spec writes it.
fn find_group(spec: &Spec, typed: &str) -> Result<String> {
    let mut groups = Vec::new();
    for group in spec.tools.iter().filter(|tool| tool.mcp).filter_map(|tool| tool.group) {
        if !groups.contains(&group) {
            groups.push(group);
        }
    }
    let exact = groups.iter().find(|group| **group == typed);
    let found =
        exact.or_else(|| groups.iter().find(|group| group.to_lowercase() == typed.to_lowercase()));
    found.map(|&group| group.to_owned()).ok_or_else(|| {
        Error::new(match groups.is_empty() {
            true => format!("{}'s tools have no groups. Leave out --group.", spec.name),
            false => format!("There is no group {typed:?}. Choose from: {}.", groups.join(", ")),
        })
    })
}

impl Service for Restricted {
    fn spec(&self) -> &'static Spec {
        self.service.spec()
    }

    fn instructions(&self) -> Option<String> {
        self.service.instructions()
    }

    fn offers(&self, tool: &Tool) -> bool {
        let Subset { read_only, groups } = &self.subset;
        (!read_only || tool.effect == Effect::Read)
            && (groups.is_empty() || groups.iter().any(|group| tool.group == Some(group)))
            && self.service.offers(tool)
    }

    fn authenticate<'a>(&'a self, context: &'a Context) -> Authentication<'a> {
        self.service.authenticate(context)
    }

    fn may_authenticate(&self) -> bool {
        self.service.may_authenticate()
    }

    fn call<'a>(&'a self, tool: &'static Tool, arguments: Value, context: &'a Context) -> Call<'a> {
        if self.offers(tool) {
            return self.service.call(tool, arguments, context);
        }
        let refusal = Error::new(format!("This server was started without {}.", tool.name));
        Box::pin(async move { self.spec().render(tool, Err(refusal), context) })
    }
}

impl clap::Args for Subset {
    fn augment_args(command: Command) -> Command {
        command.args(Self::flags())
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Subset {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self::read(matches))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::read(matches);
        Ok(())
    }
}
