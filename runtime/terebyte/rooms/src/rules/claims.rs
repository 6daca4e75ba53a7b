//! Claims, requests and reservations. No entry records that one has expired, so each query takes a
//! time and works out the state at that time.

use super::Judge;
use crate::error::ensure;
use crate::tables::{Store, Table};
use crate::{
    Agent, Answer, CLOCK_TOLERANCE, Claim, DoorId, EventKind, Moved, Page, Refusal, Request,
    Reservation, Result, RoomPath, Time,
};

/// How long a claim or a reservation lasts after it is made or its file is saved.
pub const CLAIM_TIME: Time = 30 * 60 * 1000;
const MAX_RESERVATIONS: usize = 100;
const MAX_HELD_BY_A_DOOR: usize = 500;

impl Store<'_> {
    pub fn claim(&self, path: &RoomPath, time: Time) -> Result<Option<Claim>> {
        self.get(Table::Claim.of(path))?.map_or(Ok(None), |claim| self.claim_as_of(claim, time))
    }

    /// The claim as it is at `time`, after any expiries and handovers to agents in its queue.
    pub fn claim_as_of(&self, mut claim: Claim, time: Time) -> Result<Option<Claim>> {
        if is_from_the_future(claim.until, time) {
            return Ok(None);
        }
        let mut began = claim.until - CLAIM_TIME;
        loop {
            let ends = claim.until.min(self.door_end(claim.holder, time)?);
            if time < ends {
                break;
            }
            began = began.max(ends);
            let Some(next) = claim.passed_to_next(began) else { return Ok(None) };
            claim = next;
        }
        for request in std::mem::take(&mut claim.requests) {
            if time < self.door_end(request.asker, time)? {
                claim.requests.push(request);
            }
        }
        Ok(Some(claim))
    }

    pub fn reservations(&self, path: &RoomPath, time: Time) -> Result<Vec<Reservation>> {
        self.reservations_as_of(self.get(Table::Reservations.of(path))?.unwrap_or_default(), time)
    }

    pub fn reservations_as_of(
        &self,
        all: Vec<Reservation>,
        time: Time,
    ) -> Result<Vec<Reservation>> {
        let mut live = Vec::new();
        for reservation in all {
            let ends = reservation.until.min(self.door_end(reservation.holder, time)?);
            if time < ends && !is_from_the_future(reservation.until, time) {
                live.push(reservation);
            }
        }
        Ok(live)
    }

    /// The first moment at which a door is closed. A revoked door counts as closed now, even if the
    /// time of its revocation is in the future.
    fn door_end(&self, door: DoorId, now: Time) -> Result<Time> {
        Ok(match self.get::<Agent>(Table::Agent.at(door))? {
            Some(Agent { revoked: Some(revoked), .. }) => revoked.min(now),
            Some(agent) => agent.terms.until.map_or(Time::MAX, |until| until + 1),
            None => now,
        })
    }
}

/// A claim made while the clocks were far ahead must not lock its file once they are corrected.
fn is_from_the_future(until: Time, time: Time) -> bool {
    until > time + CLAIM_TIME + 2 * CLOCK_TOLERANCE
}

impl Claim {
    fn new(path: RoomPath, holder: DoorId, why: String, time: Time) -> Self {
        Self {
            path,
            holder,
            why,
            until: time + CLAIM_TIME,
            requests: vec![],
            passes: vec![],
            next: vec![],
        }
    }

    fn passed_to_next(self, time: Time) -> Option<Self> {
        let mut queue = self.next.into_iter();
        let first = queue.next()?;
        Some(Self { next: queue.collect(), ..Self::new(self.path, first.asker, first.why, time) })
    }
}

impl Judge<'_, '_> {
    /// Checks that no claim blocks this agent's save, and renews the agent's own claim and
    /// reservations on the file. If the holder allowed one save, this uses it up.
    pub(super) fn pass_claim(&mut self, path: &RoomPath) -> Result<()> {
        let (author, time) = (self.header.door, self.header.time);
        let mut reservations = self.store.reservations(path, time)?;
        if !reservations.is_empty() {
            reservations
                .iter_mut()
                .filter(|each| each.holder == author)
                .for_each(|own| own.until = time + CLAIM_TIME);
            self.set_reservations(path, reservations);
        }
        let Some(mut claim) = self.store.claim(path, time)? else { return Ok(()) };
        if claim.holder == author {
            if let Some(request) =
                claim.requests.iter().find(|request| request.is_urgent()).cloned()
            {
                return Err(Refusal::UrgentRequest { path: claim.path, request }.into());
            }
            claim.until = time + CLAIM_TIME;
        } else if claim.passes.contains(&author) {
            claim.passes.retain(|door| *door != author);
        } else {
            return Err(Refusal::Held(claim.into()).into());
        }
        self.store.put(Table::Claim.of(path), &claim);
        Ok(())
    }

    /// Like [`pass_claim`](Self::pass_claim), but permission to save once does not allow a move.
    pub(super) fn require_unheld(&mut self, path: &RoomPath) -> Result<()> {
        match self.store.claim(path, self.header.time)? {
            Some(claim) if claim.holder != self.header.door => {
                Err(Refusal::Held(claim.into()).into())
            }
            _ => self.pass_claim(path),
        }
    }

    /// Claims and reservations follow their files, and replace any on the new paths.
    pub(super) fn move_claims(&mut self, moved: &[Moved]) -> Result<()> {
        let (time, mut following) = (self.header.time, Vec::new());
        for Moved { from, to, .. } in moved {
            let (claim, marks) =
                (self.store.claim(from, time)?, self.store.reservations(from, time)?);
            following.push((to, claim, marks));
            self.store.remove(Table::Claim.of(from));
            self.set_reservations(from, Vec::new());
        }
        for (to, claim, mut reservations) in following {
            if let Some(claim) = claim {
                for request in &claim.requests {
                    self.store.put(Table::Request.at(request.id), to);
                }
                self.store.put(Table::Claim.of(to), &Claim { path: to.clone(), ..claim });
            }
            reservations.iter_mut().for_each(|each| each.path = to.clone());
            self.set_reservations(to, reservations);
        }
        Ok(())
    }

    /// Deletes the claims and reservations that have ended, and returns how many the author still
    /// has.
    pub(super) fn sweep(&mut self) -> Result<usize> {
        let (author, time, mut held) = (self.header.door, self.header.time, 0);
        for stored in self.store.scan::<Claim>(Table::Claim.key(), Page::ALL)? {
            let key = Table::Claim.of(&stored.path);
            let claim = self.store.claim_as_of(stored.clone(), time)?;
            held += usize::from(claim.as_ref().is_some_and(|claim| claim.holder == author));
            match claim {
                None => self.store.remove(key),
                Some(claim) if claim != stored => self.store.put(key, &claim),
                Some(_) => {}
            }
        }
        for stored in self.store.scan::<Vec<Reservation>>(Table::Reservations.key(), Page::ALL)? {
            let live = self.store.reservations_as_of(stored.clone(), time)?;
            held += live.iter().filter(|each| each.holder == author).count();
            if live.len() < stored.len() {
                self.set_reservations(&stored[0].path, live);
            }
        }
        Ok(held)
    }

    fn check_claim_limit(&mut self) -> Result<()> {
        self.require_agent()?;
        let limit = "an agent may hold 500 claims and reservations; release some";
        Ok(ensure(self.sweep()? < MAX_HELD_BY_A_DOOR, Refusal::Invalid(limit))?)
    }

    pub(super) fn claim(&mut self, path: &RoomPath, why: String) -> Result<EventKind> {
        self.check_claim_limit()?;
        self.check_place(path)?;
        let new = Claim::new(self.store.spelling(path)?, self.header.door, why, self.header.time);
        let claim = match self.store.claim(path, self.header.time)? {
            Some(held) if held.holder != new.holder => {
                return Err(Refusal::Held(held.into()).into());
            }
            Some(own) if new.why.is_empty() => Claim { until: new.until, ..own },
            Some(own) => Claim { until: new.until, why: new.why, ..own },
            None => new,
        };
        self.store.put(Table::Claim.of(path), &claim);
        Ok(EventKind::Claimed { path: claim.path, why: claim.why, until: claim.until })
    }

    pub(super) fn release(&mut self, path: &RoomPath) -> Result<EventKind> {
        let (path, time) = (self.store.spelling(path)?, self.header.time);
        let is_releasable = |holder| self.is_member() || holder == self.header.door;
        let claim = self.store.claim(&path, time)?.filter(|claim| is_releasable(claim.holder));
        let reservations = self.store.reservations(&path, time)?.into_iter();
        let (released, kept): (Vec<_>, _) =
            reservations.partition(|each| is_releasable(each.holder));
        ensure(claim.is_some() || !released.is_empty(), Refusal::NothingToRelease(path.clone()))?;

        self.set_reservations(&path, kept);
        let holder = claim.as_ref().map(|claim| claim.holder);
        let passed_to_next = claim.and_then(|claim| claim.passed_to_next(time));
        let next =
            passed_to_next.map(|claim| self.store.claim_as_of(claim, time)).transpose()?.flatten();
        match &next {
            Some(next) => self.store.put(Table::Claim.of(&path), next),
            None if holder.is_some() => self.store.remove(Table::Claim.of(&path)),
            None => {}
        }
        Ok(EventKind::Released { path, holder, next: next.map(|claim| claim.holder) })
    }

    pub(super) fn request(
        &mut self,
        path: &RoomPath,
        why: String,
        urgency: u8,
    ) -> Result<EventKind> {
        self.require_agent()?;
        ensure((1..=5).contains(&urgency), Refusal::Invalid("urgency is 1 to 5"))?;
        let (id, asker) = (self.header.position, self.header.door);
        let held = self.store.claim(path, self.header.time)?.filter(|claim| claim.holder != asker);
        let mut claim = held.ok_or_else(|| Refusal::NotHeld(path.clone()))?;
        claim.requests.retain(|earlier| earlier.asker != asker);
        claim.requests.push(Request { id, asker, why: why.clone(), urgency });
        self.store.put(Table::Claim.of(path), &claim);
        self.store.put(Table::Request.at(id), path);
        Ok(EventKind::Requested { path: claim.path, holder: claim.holder, why, urgency })
    }

    pub(super) fn answer(&mut self, id: u64, answer: Answer, note: String) -> Result<EventKind> {
        let unknown = || Refusal::NoSuchRequest(id);
        let path: RoomPath = self.store.get(Table::Request.at(id))?.ok_or_else(unknown)?;
        let held = self.store.claim(&path, self.header.time)?;
        let mut claim =
            held.filter(|claim| claim.holder == self.header.door).ok_or_else(unknown)?;
        let request =
            claim.requests.extract_if(.., |request| request.id == id).next().ok_or_else(unknown)?;
        let asker = request.asker;
        match answer {
            Answer::Through if !claim.passes.contains(&asker) => claim.passes.push(asker),
            Answer::After if claim.next.iter().all(|queued| queued.asker != asker) => {
                claim.next.push(request)
            }
            _ => {}
        }
        self.store.put(Table::Claim.of(&path), &claim);
        self.store.remove(Table::Request.at(id));
        Ok(EventKind::Answered { path: claim.path, request: id, asker, answer, note })
    }

    pub(super) fn reserve(
        &mut self,
        path: &RoomPath,
        from_line: u64,
        to_line: u64,
        why: String,
    ) -> Result<EventKind> {
        self.check_claim_limit()?;
        ensure(
            (1..=to_line).contains(&from_line),
            Refusal::Invalid("from_line must be from 1 to to_line"),
        )?;
        let path = self.store.file(path)?.ok_or_else(|| Refusal::NoSuchFile(path.clone()))?.path;
        let (holder, until) = (self.header.door, self.header.time + CLAIM_TIME);
        let mut all = self.store.reservations(&path, self.header.time)?;
        all.retain(|each| {
            (each.holder, each.from_line, each.to_line) != (holder, from_line, to_line)
        });
        ensure(all.len() < MAX_RESERVATIONS, Refusal::Invalid("a file may have 100 reservations"))?;
        all.push(Reservation {
            path: path.clone(),
            holder,
            from_line,
            to_line,
            why: why.clone(),
            until,
        });
        self.set_reservations(&path, all);
        Ok(EventKind::Reserved { path, from_line, to_line, why, until })
    }

    fn set_reservations(&mut self, path: &RoomPath, all: Vec<Reservation>) {
        match all.is_empty() {
            true => self.store.remove(Table::Reservations.of(path)),
            false => self.store.put(Table::Reservations.of(path), &all),
        }
    }

    fn require_agent(&self) -> Result<(), Refusal> {
        ensure(!self.is_member(), Refusal::Invalid("claims never block the member, who needs none"))
    }
}
