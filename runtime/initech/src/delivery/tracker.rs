//! Judging an agent's condition from its reports, screen and output, and from what it was sent.

use std::time::{Duration, Instant};

use specsmith_terminal::{self as terminal, AgentState, Person, State, Terminal};

use super::composer::{Composer, text_of};
use super::condition::{Condition, Hold};
use super::dialog::DialogParts;
use super::outcome;
use super::profile::{Profile, Title};

/// How long a state must last to be trusted. A first report, a closed dialog or the end of a turn
/// may be followed at once by another state.
const SETTLE_TIME: Duration = Duration::from_millis(300);
/// How long without output counts as idle, when there is no other signal.
const QUIET_TIME: Duration = Duration::from_millis(1500);
/// If an agent has drawn its screen and then writes nothing for this long, it is assumed not to
/// report its state.
const REPORT_TIMEOUT: Duration = Duration::from_secs(5);
/// After this long, a starting agent counts as ready unless it shows a dialog.
const START_TIMEOUT: Duration = Duration::from_secs(30);
/// Output this soon after a person's key is its echo, not work.
const ECHO_TIME: Duration = Duration::from_millis(250);
/// How long an agent that reports its state may take to start work on a message.
const START_WORK_TIMEOUT: Duration = Duration::from_secs(10);
/// How long an idle agent may keep its composer hidden while it writes output, before it is
/// reported as needing a person.
const HIDDEN_COMPOSER_TIMEOUT: Duration = Duration::from_secs(30);
/// How many rows at the bottom of the screen are searched for a hint that the agent is working.
const STATUS_ROWS: usize = 8;

/// An agent's state at one moment.
#[derive(Clone, PartialEq, Eq)]
pub struct Observation {
    pub condition: Condition,
    pub hold: Option<Hold>,
    pub composer: Composer,
    /// It is idle, and has dealt with every message that was submitted to it.
    pub has_finished_work: bool,
    /// A view hides its composer, and no work is under way that might bring that back.
    pub is_stuck_in_view: bool,
    /// How many turns it has ended.
    pub turns: u64,
    /// Why its last turn failed.
    pub failure: Option<String>,
    pub background: Option<String>,
}

pub struct Tracker {
    profile: Profile,
    pub observation: Observation,
    /// The next time at which the state may change without any output or input.
    pub due: Option<Instant>,
    /// The message last written, which the composer may be showing.
    pub written: String,
    /// When a key or text last went to the composer.
    pub last_input: Option<Instant>,
    /// When the program was launched, or when its last start-up dialog closed. `None` once the
    /// agent has been ready.
    starting_since: Option<Instant>,
    first_report: Option<Instant>,
    last_activity: Option<Instant>,
    dialog_closed: Option<Instant>,
    /// Since when its composer has been out of view.
    hidden_since: Option<Instant>,
    /// The number and state of the last report seen.
    last_report: Option<(u64, AgentState)>,
    submission: Option<Submission>,
}

/// The last message submitted, until the agent has dealt with it.
struct Submission {
    at: Instant,
    report: Option<u64>,
    was_working: bool,
    is_command: bool,
    read_at: Option<Instant>,
    idle_since: Option<Instant>,
}

/// Compares deadlines with the present, and remembers the nearest future one, to look again then.
struct Clock {
    now: Instant,
    due: Option<Instant>,
}

impl Clock {
    fn has_passed(&mut self, moment: Instant) -> bool {
        if moment > self.now {
            self.due = Some(self.due.map_or(moment, |due| due.min(moment)));
        }
        moment <= self.now
    }

    fn is_within(&mut self, span: Duration, since: Option<Instant>) -> bool {
        since.is_some_and(|since| !self.has_passed(since + span))
    }
}

impl Tracker {
    pub fn new(profile: Profile) -> Self {
        Self {
            profile,
            observation: Observation {
                condition: Condition::Starting,
                hold: Some(Hold::Starting),
                composer: Composer::Hidden,
                has_finished_work: false,
                is_stuck_in_view: false,
                turns: 0,
                failure: None,
                background: None,
            },
            due: None,
            written: String::new(),
            last_input: None,
            starting_since: profile.has_composer().then(Instant::now),
            first_report: None,
            last_activity: None,
            dialog_closed: None,
            hidden_since: None,
            last_report: None,
            submission: None,
        }
    }

    /// For an agent that was ready before this daemon began. Its past turns are not counted.
    pub fn adopted(profile: Profile, state: &State) -> Self {
        let last_report = state.agent.as_ref().map(|report| (report.number, report.state));
        Self { starting_since: None, last_report, ..Self::new(profile) }
    }

    /// `state` is from just before the submit key was written.
    pub fn note_submit(&mut self, state: &State, is_command: bool) {
        self.last_input = None;
        self.submission = Some(Submission {
            at: Instant::now(),
            report: state.agent.as_ref().map(|report| report.number),
            was_working: reported(state) == Some(AgentState::Working),
            is_command,
            read_at: None,
            idle_since: None,
        });
    }

    pub fn observe(&mut self, terminal: &Terminal, person: &Person) {
        let (state, frame) = (terminal.state(), terminal.frame(0));
        let screen = frame.rows.iter().map(|row| text_of(row) + "\n").collect::<String>();
        // Claude Code clears its state report while it shows its list of sessions. Text typed into
        // that list's input would start a new session.
        let has_left = self.last_report.is_some() && state.agent.is_none();
        let composer =
            if has_left { Composer::Hidden } else { Composer::read(&frame, &self.profile) };
        let clock = &mut Clock { now: Instant::now(), due: None };

        let condition = if state.exit.is_some() {
            Condition::Exited
        } else if let Some(question) = self.dialog(&state, &screen, composer) {
            Condition::Dialog { question }
        } else {
            if matches!(self.observation.condition, Condition::Dialog { .. }) {
                self.dialog_closed = Some(clock.now);
                self.starting_since = self.starting_since.and(self.dialog_closed);
            }
            if self.is_starting(terminal, &state, &screen, clock) {
                Condition::Starting
            } else if self.is_working(&state, &screen, clock)
                || self.runs_silent_command(terminal, &state, clock)
            {
                Condition::Working
            } else {
                Condition::Idle
            }
        };

        let turns = self.observation.turns + u64::from(self.has_ended_turn(&state, &condition));
        let is_hidden = composer == Composer::Hidden && self.profile.has_composer();
        self.hidden_since = is_hidden.then(|| self.hidden_since.unwrap_or(clock.now));
        let is_input_pending = self.follow_submission(terminal, &state, &condition, clock);
        let is_typing = person.typing_until(&state).is_some_and(|end| !clock.has_passed(end));
        let is_redrawn = state.last_output > self.last_input;
        if composer == Composer::Empty
            && is_redrawn
            && matches!(condition, Condition::Idle | Condition::Working)
            && !clock.is_within(QUIET_TIME, self.last_input)
            && person.hold(terminal) == Some(terminal::Hold::Draft)
            && !terminal.has_unread_input()
        {
            person.forget_draft();
        }
        let hold = match &condition {
            Condition::Exited => Some(Hold::Exited),
            Condition::Starting => Some(Hold::Starting),
            Condition::Dialog { question } => Some(Hold::Dialog { question: question.clone() }),
            // A screen that is half drawn has no composer either.
            _ if clock.is_within(SETTLE_TIME, self.hidden_since) => Some(Hold::InputPending),
            _ if is_hidden => Some(Hold::View),
            _ if person.hold(terminal) == Some(terminal::Hold::Draft) => Some(Hold::Draft),
            _ if is_typing => Some(Hold::Typing),
            _ if !self.profile.has_composer() => None,
            Condition::Working if !self.profile.queues_while_working => Some(Hold::Working),
            _ if is_input_pending
                || clock.is_within(SETTLE_TIME, self.dialog_closed.max(self.last_input)) =>
            {
                Some(Hold::InputPending)
            }
            _ if composer != Composer::Filled => None,
            // An agent may report that it works before it redraws its composer.
            _ if clock.is_within(QUIET_TIME, self.submission.as_ref().map(|sent| sent.at)) => {
                Some(Hold::InputPending)
            }
            _ => Some(Hold::Draft),
        };
        let has_finished_work = condition == Condition::Idle && self.submission.is_none();
        // A spinner may take the composer's place, and a menu may be animated.
        let is_idle_for_long = condition == Condition::Idle
            && !clock.is_within(HIDDEN_COMPOSER_TIMEOUT, self.hidden_since);
        let is_stuck_in_view = hold == Some(Hold::View)
            && (is_idle_for_long || !clock.is_within(QUIET_TIME, state.last_output));
        let failure = (condition == Condition::Idle)
            .then(|| outcome::failure(terminal, &state, &self.profile))
            .flatten()
            .map(|reason| one_line(&reason));
        let background =
            outcome::background(&state, &screen, &self.profile).map(|what| one_line(&what));
        self.observation = Observation {
            condition,
            hold,
            composer,
            has_finished_work,
            is_stuck_in_view,
            turns,
            failure,
            background,
        };
        self.due = clock.due;
    }

    /// Whether a turn has ended since the last inspection. A mere pause in output does not count.
    fn has_ended_turn(&mut self, state: &State, condition: &Condition) -> bool {
        let has_stopped =
            self.observation.condition == Condition::Working && *condition == Condition::Idle;
        let Some(report) = &state.agent else {
            let was_at_work = self.title(state).is_some() || self.submission.is_some();
            return has_stopped && was_at_work && self.profile.has_composer();
        };
        let (number, before) = self.last_report.replace((report.number, report.state)).unzip();
        // A short turn can begin and end between two inspections.
        let is_new =
            before != Some(AgentState::Done) || number.is_some_and(|it| it + 1 < report.number);
        report.state == AgentState::Done && is_new
    }

    fn dialog(&self, state: &State, screen: &str, composer: Composer) -> Option<String> {
        let parts = DialogParts::read(screen, &self.profile);
        let is_shown = match reported(state) {
            Some(AgentState::Blocked) => true,
            _ if self.title(state) == Some(Title::Dialog) => true,
            _ if composer != Composer::Hidden && self.starting_since.is_none() => false,
            // A menu of the agent's own, such as a model picker, may go unreported.
            Some(_) if self.starting_since.is_none() => parts.has_hint && parts.count() >= 2,
            _ if self.starting_since.is_some() => parts.count() >= 1,
            _ => parts.count() >= 2 && !parts.are_echo_of(&self.written),
        };
        let report = state.agent.as_ref().filter(|report| report.state == AgentState::Blocked);
        is_shown.then(|| {
            let question = report.and_then(|report| report.message.clone()).or(parts.question);
            let question = question.or_else(|| report?.kind.clone());
            one_line(question.as_deref().unwrap_or("a choice to make"))
        })
    }

    fn is_starting(
        &mut self,
        terminal: &Terminal,
        state: &State,
        screen: &str,
        clock: &mut Clock,
    ) -> bool {
        let Some(since) = self.starting_since else { return false };
        let is_ready = if state.agent.is_some() {
            clock.has_passed(since.max(*self.first_report.get_or_insert(clock.now)) + SETTLE_TIME)
        } else {
            let is_unlikely_to_report = !self.profile.reports_state && self.hidden_since.is_none();
            let quiet_time = if is_unlikely_to_report { QUIET_TIME } else { REPORT_TIMEOUT };
            let is_quiet = state
                .last_output
                .is_some_and(|last| clock.has_passed(last.max(since) + quiet_time));
            let reads_keys = terminal.tty_mode().is_some_and(|mode| !mode.canonical);
            is_quiet && reads_keys && !screen.trim().is_empty()
                || clock.has_passed(since + START_TIMEOUT)
        };
        self.starting_since.take_if(|_| is_ready).is_none()
    }

    fn is_working(&mut self, state: &State, screen: &str, clock: &mut Clock) -> bool {
        if let Some(reported) = reported(state) {
            return reported == AgentState::Working;
        }
        if let Some(title) = self.title(state) {
            return title == Title::Working;
        }
        let is_echo =
            |output: &Instant| self.last_input.is_some_and(|input| *output < input + ECHO_TIME);
        self.last_activity = self.last_activity.max(state.last_output.filter(|at| !is_echo(at)));
        let mut status =
            screen.lines().rev().filter(|row| !row.trim().is_empty()).take(STATUS_ROWS);
        status.any(|row| {
            self.profile.working_hints.iter().any(|hint| row.to_lowercase().contains(hint))
        }) || clock.is_within(QUIET_TIME, self.last_activity)
    }

    /// Returns whether the agent is a shell whose command has neither ended nor asked for input.
    fn runs_silent_command(&self, terminal: &Terminal, state: &State, clock: &mut Clock) -> bool {
        let is_running = !self.profile.has_composer()
            && state.agent.is_none()
            && terminal.foreground().is_some_and(|program| program.pid != terminal.pid())
            && terminal.reading() <= terminal::Reading::Busy;
        if is_running {
            // A command can end or start to read without any output, so look again.
            clock.has_passed(clock.now + SETTLE_TIME);
        }
        is_running
    }

    /// Returns whether the last message may still be in the composer. Stops tracking the message
    /// once the agent has dealt with it.
    fn follow_submission(
        &mut self,
        terminal: &Terminal,
        state: &State,
        condition: &Condition,
        clock: &mut Clock,
    ) -> bool {
        let Some(sent) = self.submission.as_mut().filter(|_| state.exit.is_none()) else {
            return false;
        };
        if sent.read_at.is_none() && self.profile.has_composer() && terminal.has_unread_input() {
            // No event fires when the program reads its input, so poll at growing intervals.
            clock.has_passed(clock.now + sent.at.elapsed().min(QUIET_TIME));
            return true;
        }
        let read_at = *sent.read_at.get_or_insert(clock.now);
        let has_begun = state.agent.as_ref().is_some_and(|now| Some(now.number) != sent.report);
        let is_taken = if sent.was_working {
            clock.has_passed(read_at + SETTLE_TIME)
        } else {
            has_begun || clock.has_passed(read_at + QUIET_TIME)
        };

        sent.idle_since =
            (*condition == Condition::Idle).then(|| sent.idle_since.unwrap_or(clock.now));
        let may_yet_begin = state.agent.is_some() && !has_begun && !sent.is_command;
        let is_done = is_taken
            && sent.idle_since.is_some()
            && !(sent.was_working && clock.is_within(SETTLE_TIME, sent.idle_since))
            && !(may_yet_begin && clock.is_within(START_WORK_TIMEOUT, sent.read_at));
        self.submission.take_if(|_| is_done);
        !is_taken
    }

    fn title(&self, state: &State) -> Option<Title> {
        self.profile.read_title(state.title.as_deref()?)
    }
}

fn reported(state: &State) -> Option<AgentState> {
    state.agent.as_ref().map(|report| report.state)
}

/// Reduces text from an agent to one short line, for a title or a reply.
fn one_line(text: &str) -> String {
    const MAX_LENGTH: usize = 200;
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    line.chars().take(MAX_LENGTH).collect()
}
