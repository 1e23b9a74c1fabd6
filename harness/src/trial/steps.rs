//! Takes in what the actors ask for, and carries out the step that was chosen.

use std::sync::Arc;

use applyrace_scenarios::format::Role;
use futures::FutureExt;
use futures::channel::oneshot::Sender;

use super::dormant::Poll;
use super::waiting::Waiter;
use super::{Decider, Detail, Done, Halt, Record, Trial};
use crate::gate::{Parked, Request};
use crate::lobby::{Note, Released, Visitor, Wish};
use crate::search::{Footprint, Step, StepName};
use crate::server::{Target, known};

impl Trial<'_> {
    /// True if the wish is granted at once.
    pub(super) async fn admit(
        &mut self,
        visitor: Visitor,
        wish: Wish,
        decider: &mut Decider<'_>,
    ) -> Result<bool, Halt> {
        let now = self.now();
        match wish {
            Wish::Send { request, sending, reply } => {
                let request = Request::parse(&request, &self.stage.kinds).ok_or_else(|| {
                    Halt::Unjudged(format!("{} asked for something that is not a resource", visitor.actor))
                })?;
                let parked = Box::new(Parked { name: StepName::default(), visitor, request, sending });
                match self.unchanged(&parked.sending.repeats) {
                    Some(reads) => self.dormant.polls.push(Poll { reads, parked, reply }),
                    None => self.park(parked, reply).await?,
                }
            }
            Wish::Start { limit, reply } => self.waiting.queue(visitor, limit, reply),
            Wish::FreeSlot => self.waiting.free_slot(&visitor.actor),
            Wish::Sleep { length, timer, reply } => self.waiting.set_timer(now + length, timer, reply),
            Wish::Linger { reply } => self.dormant.watchers.push(reply),
            Wish::Note(note) => self.account.notes.extend([note]),
            Wish::Await { trigger, reply } => return Ok(self.waiting.await_trigger(trigger, visitor, reply)),
            Wish::Peek { credential, reply } => {
                return Ok(reply.send(self.gate.peek(self.server, &credential, now).await?).is_ok());
            }
            Wish::Draw { span, reply } => {
                let length = decider.duration(&format!("{} ({})", visitor.operation, visitor.actor), span)?;
                return Ok(reply.send(length).is_ok());
            }
        }
        Ok(false)
    }

    /// What these reads touch, if each would get the same answer again.
    fn unchanged(&self, positions: &[usize]) -> Option<Footprint> {
        let events = &self.account.trace.events;
        let mut reads = Footprint::default();
        for &position in positions {
            let read = &events.get(position).filter(|event| event.at == self.now())?.step.footprint;
            if self
                .waiting
                .writes_since(position)
                .iter()
                .any(|&write| events[write].step.footprint.conflicts_with(read))
            {
                return None;
            }
            reads.merge(read);
        }
        (!positions.is_empty()).then_some(reads)
    }

    async fn park(&mut self, mut parked: Box<Parked>, reply: Sender<Released>) -> Result<(), Halt> {
        parked.name = self.waiting.name(&parked.visitor, Some(&parked.request));
        let step = self.step_of(&parked).await?;
        self.waiting.park(step, Waiter::Request(parked, reply));
        Ok(())
    }

    async fn step_of(&mut self, parked: &Parked) -> Result<Step, Halt> {
        let (owners, now) = (self.controllers.owners(&parked.request), self.now());
        let footprint = self.gate.footprint(self.server, parked, owners, now).await?;
        Ok(Step::new(parked.name.clone(), footprint, parked.visitor.after.clone()))
    }

    /// Carries out the trace's last step, or a prompt chore of that step.
    pub(super) async fn carry_out(&mut self, step: &Step, decider: &mut Decider<'_>) -> Result<Record, Halt> {
        let (position, now) = (self.account.trace.events.len() - 1, self.now());
        let Some(Waiter::Request(parked, reply)) = self.waiting.remove(step, position) else {
            return Ok(Record::default());
        };
        self.account.spent.requests += u32::from(parked.visitor.role == Role::Actor);
        self.redactor.learn(&parked.request.target, &parked.request.body);
        let before = match self.detail {
            Detail::History if parked.request.is_write() => Some(self.server.get(&parked.request.target).await?),
            _ => None,
        };
        let landed = self.gate.release(self.server, &parked, decider, now).await?;
        let mut changed = Vec::new();
        for target in landed.changed {
            if parked.request.target.name().ends_with('*') {
                self.waiting.note_generated(target.name(), parked.request.target.name());
            }
            let object = self.server.get(&target).await?;
            self.redactor.learn(&target, &object);
            self.account.notes.extend(self.blind_spot(&target));
            changed.push((target, object));
        }
        let record = Record::new(&parked, &landed.reply, before.as_deref(), &changed);
        if !changed.is_empty() {
            self.waiting.note_write(position);
            self.watch(Some(&step.footprint)).await?;
            for Poll { mut parked, reply, .. } in self.dormant.rouse(&step.footprint, position) {
                parked.visitor.after.push(position);
                self.park(parked, reply).await?;
            }
            let chores = self.controllers.react(changed, &step.name.actor, position);
            self.running.extend(chores.into_iter().map(|chore| chore.map(Done::Chore).boxed_local()));
        }
        for (other, waiter) in self.waiting.take_conflicting(&step.footprint) {
            let step = match &waiter {
                Waiter::Request(parked, _) => self.step_of(parked).await?,
                Waiter::Start { .. } => Arc::unwrap_or_clone(other),
            };
            self.waiting.park(step, waiter);
        }
        // An actor that no longer listens was killed, and has no use for its reply.
        drop(reply.send(Released { position: Some(position), reply: landed.reply, away: self.venue.lobby.away() }));
        Ok(record)
    }

    /// What this control plane does not do about such an object, though a real one would.
    pub(super) fn blind_spot(&self, target: &Target) -> Option<Note> {
        let caveat = match target.kind.plural.as_str() {
            "resourcequotas" => "a ResourceQuota refuses nothing here, as no controller counts usage",
            "validatingwebhookconfigurations" | "mutatingwebhookconfigurations" => {
                "admission webhooks are never called here"
            }
            _ if target.is(&known::DEFINITION)
                && self.venue.workshop.is_some()
                && !self.account.trace.events.is_empty() =>
            {
                "discovery is not scheduled, so a race between a new CRD and a look-up of its kind may be missed"
            }
            _ => return None,
        };
        Some(Note::Caveat(caveat.to_owned()))
    }
}
