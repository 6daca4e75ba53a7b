//! What one process remembers from call to call.

use specsmith_mcp::Result;
use terebyte_rooms::Terms;

use super::bases::Bases;
use super::door::Door;
use super::doors::Doors;

pub struct Session {
    pub doors: Doors,
    bases: Bases,
    /// Whether this call's reply ends in a file's text, so that news must first mark the end.
    pub ends_in_file_text: bool,
}

/// One call in one room. Each group of tools adds its methods.
pub struct Visit<'a> {
    pub door: &'a Door,
    pub terms: Terms,
    pub bases: &'a mut Bases,
    pub ends_in_file_text: &'a mut bool,
}

impl Session {
    pub fn new(doors: Doors, bases: Bases) -> Self {
        Self { doors, bases, ends_in_file_text: false }
    }

    pub fn visit(&mut self, room: Option<&str>) -> Result<Visit<'_>> {
        let Self { doors, bases, ends_in_file_text } = self;
        let door = doors.choose(room)?;
        Ok(Visit { door, terms: door.terms()?, bases, ends_in_file_text })
    }
}
