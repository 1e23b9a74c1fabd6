//! Leaves a program's requests at the gate, with what is known of their senders.

use std::collections::BTreeSet;

use applyrace_model::known::DEFINITION;
use applyrace_model::{Caveat, ObjectId, Verb};

use super::attribution::RequestPattern;
use super::cloud::is_for_the_cloud;
use super::expected::Key;
use super::requests::{Arrival, sort_key};
use super::{Answer, Group, Pace, Program};
use crate::api::aws::sts::Principal;
use crate::api::kubernetes::{identity, request};
use crate::api::{Call, Credential, Token};
use crate::gate::inbox::{Message, Sending};
use crate::gate::listener::HeldRequest;
use crate::history::Note;
use crate::strategy::World;

impl Program<'_> {
    /// Of a request, or with none, of whatever an operation sends first.
    pub(super) fn credential(&self, held: Option<&HeldRequest>, sender: &Key) -> Credential {
        let (dated, subject) = held.map_or((None, None), |held| (held.dated, held.subject.as_deref()));
        let mut own = self.task.credential();
        if let Credential::Token(token) = &mut own {
            token.is_renewed |= self.credentials.renewal.covers(&sender.0);
        }
        match (own, self.cloud, dated) {
            _ if self.pace == Pace::EagerAsAdmin => Credential::Fixed(identity::admin()),
            (Credential::Token(token), Some(cloud), _) => {
                let principal = subject.and_then(Principal::of_session).unwrap_or(cloud.applier.clone()).caller_arn();
                // An undated one is an exec plugin's, which is always new.
                let (now, slept) = (self.task.context.now(), self.relayed.as_ref().map(|it| it.slept_before(sender)));
                let age = dated.map(|(made, _)| now + slept.unwrap_or_default() - made).unwrap_or_default();
                Credential::Token(Token { principal, made: now, age, ..token })
            }
            (Credential::Token(token), None, Some((made, age))) => Credential::Token(Token { made, age, ..token }),
            (credential, ..) => credential,
        }
    }

    /// What is no step is answered at once, as a part of its sender's last step.
    fn is_step(&self, call: &Call, sender: &Key) -> bool {
        let schedules_more = self.pace == Pace::Scheduled;
        if request::is_discovery(&call.object) {
            let may_ask_late = || {
                self.attribution
                    .running
                    .get(sender)
                    .is_some_and(|it| it.habits().look_ups.is_some() && it.exchanges.may_learn_from_a_look_up())
            };
            return schedules_more && request::lists_kinds(call) && may_ask_late();
        }
        if request::is_watch(call) {
            return schedules_more && request::is_first_watch(call);
        }
        // To learn a manifest's schema the provider lists the CRDs, which its start stands for.
        !(self.is_applying && call.verb == Verb::Get && call.object == ObjectId::all(&DEFINITION, None))
    }

    /// Whether a wait for a deletion that nothing could finish is cut short. A scenario's own time-outs are its results.
    fn ends_hopeless_waits(&self) -> bool {
        self.task.strategy.surroundings.world == World::Open
    }

    pub(super) fn post_requests(&mut self) {
        let senders = self.requests.senders(&self.attribution);
        let mut fresh = std::mem::take(&mut self.requests.fresh).into_iter().zip(senders).peekable();
        while let Some((Arrival { call, held, command }, sender)) = fresh.next() {
            if self.lacks_slot(&sender) {
                self.defer(&sender, Arrival { call, held, command });
                continue;
            }
            if is_for_the_cloud(&call) {
                self.post_to_cloud(call, held, sender);
                continue;
            }
            let credential = self.credential(Some(&held), &sender);
            if !self.is_step(&call, &sender) {
                self.requests.held += 1;
                self.attribution.running.get_mut(&sender).into_iter().for_each(|operation| operation.waiting += 1);
                let answer =
                    |admission| Answer::Identified(Box::new(Arrival { call, held, command }), sender, admission);
                self.ask(Default::default(), |reply| Message::Identify { credential, reply }, answer);
                continue;
            }
            // Which of two like reads gets the earlier answer could not be repeated in a replay.
            let is_same = |(other, other_sender): &(Arrival, Key)| {
                call.verb == Verb::Get
                    && sort_key(&other.call) == sort_key(&call)
                    && (*other_sender == sender
                        || !self.attribution.is_exact && command.is_none() && other.command.is_none())
            };
            let same = std::iter::from_fn(|| fresh.next_if(is_same)).map(|(other, sender)| (sender, other.held));
            let group: Group = [(sender.clone(), held)].into_iter().chain(same).collect();
            self.post(call, Sending::new(credential), group);
        }
        if self.requests.is_watching() && !std::mem::replace(&mut self.is_awaiting_write, true) {
            let operations = self.attribution.running.values().filter(|_| self.ends_hopeless_waits());
            let deleted = operations.flat_map(|operation| operation.exchanges.deleted()).cloned().collect();
            self.ask(Default::default(), |reply| Message::AwaitWrite { deleted, reply }, Answer::Woken);
        }
    }

    pub(super) fn post(&mut self, call: Call, mut sending: Sending, group: Group) {
        let (is_exact, ends_hopeless_waits) = (self.attribution.is_exact, self.ends_hopeless_waits());
        // A plan writes nothing that could come between its reads.
        let plans_alone =
            self.relayed.is_some() && !self.is_applying && self.task.strategy.spec.all_actors().count() == 1;
        if group.len() > 1 && self.pace == Pace::Scheduled && !plans_alone && !request::is_discovery(&call.object) {
            self.task.context.tell(Message::Note(Note::Caveat(Caveat::IdenticalReads)));
        }
        let (mut awaited, mut name, mut causes) = (Vec::new(), String::new(), self.causes.clone());
        for key in group.iter().map(|(sender, _)| sender).collect::<BTreeSet<_>>() {
            let Some(operation) = self.attribution.running.get_mut(key) else { continue };
            let sent = group.iter().filter(|(sender, _)| sender == key).count();
            operation.waiting += sent;
            sending.labels.extend(operation.label.clone());
            // Where the sender is known, its requests have steps of their own, though another sends the like.
            let is_known = is_exact || operation.pattern == RequestPattern::Command;
            name.extend(operation.label.iter().filter(|_| is_known).map(ToString::to_string));
            let is_own = is_exact || operation.stands_for(&call);
            awaited.push(if is_own { std::mem::take(&mut operation.causes) } else { Vec::new() });
            causes.extend(operation.last.filter(|last| !self.causes.contains(last)));
            if is_for_the_cloud(&call) {
                continue;
            }
            let (habits, exchanges) = (operation.habits(), &operation.exchanges);
            let batch = exchanges.finished_batch.iter().filter(|_| habits.writes_in_batches);
            causes.extend(batch.filter(|step| !causes.contains(step)).collect::<Vec<_>>());
            if request::is_discovery(&call.object) {
                sending.also_reads.merge(&habits.look_ups.unwrap_or_default());
                continue;
            }
            let is_a_provider_s = is_exact && operation.pattern != RequestPattern::Command;
            (sending.status, sending.awaits) =
                (habits.status, exchanges.awaited_by(&call, habits.status, is_a_provider_s));
            if std::mem::take(&mut operation.has_slept) && exchanges.is_repeat(&call) && group.len() == 1 {
                sending.repeats = exchanges.reads.iter().map(|read| read.position).collect();
                sending.final_reply = (exchanges.reply_to_a_wait_for_a_successor(&call).filter(|_| key.1))
                    .or_else(|| exchanges.reply_to_a_wait_for_a_deletion().filter(|_| ends_hopeless_waits));
            }
        }
        // Only what all of them waited for: one could have come sooner by itself.
        let is_common =
            |cause: &&usize| awaited.len() == group.len() && awaited.iter().all(|causes| causes.contains(cause));
        let after = causes.iter().chain(awaited.iter().take(1).flatten().filter(is_common)).copied().collect();
        self.requests.held += 1;
        let request = Box::new(call.request.clone());
        let message = |reply| Message::Send { request, sending, reply };
        self.ask((name, after), message, |released| Answer::Released(Box::new(call), group, released));
    }
}
