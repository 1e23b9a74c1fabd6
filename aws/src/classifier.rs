//! Which of an operation's calls to AWS are steps: each write, and each read before the first write.
//!
//! A read after a write goes at once, as a part of that write's step, so a waiter adds no orders. What another
//! operation could have spoilt before such a read, it can spoil just after it, and the next plan reads the same again.

use std::time::Duration;

use applyrace_engine::api::{
    Access, Answered, Call, Classifier, Continuation, Conversation, Credential, Handling, Reply, Sender, Sending,
    StepCall,
};
use applyrace_engine::history::{self, Label};
use applyrace_kubernetes::api::identity;
use applyrace_model::{Kind, ObjectId, System, Verb};
use bytes::Bytes;
use serde_json::Value;

use crate::action::{ActionEffect, AwsAction};
use crate::conflicts::ReadPurpose;
use crate::errors::{Refused, is_denial, passes_in};
use crate::identifiers;
use crate::terms::{Outwaited, Resumed, Unfinished};

/// The aws provider sleeps for up to a minute or two before a waiter's first poll.
const LONGEST_WAITER_PAUSE: Duration = Duration::from_secs(300);

/// A provider that goes on after so many endings knows the refusal by its words.
const MOST_QUOTED_RETRIES: u32 = 3;

/// Understands the aws provider's calls.
pub struct AwsClassifier;

impl Classifier for AwsClassifier {
    fn system(&self) -> System {
        System::Aws
    }

    fn parse(&self, request: &http::Request<Bytes>) -> Option<Call> {
        parse(request)
    }

    fn conversation(&self) -> Box<dyn Conversation> {
        Box::<AwsConversation>::default()
    }
}

/// The call of a request that has been [named](Action::of).
fn parse(request: &http::Request<Bytes>) -> Option<Call> {
    let action = AwsAction::in_request(request)?;
    let (verb, access) = match action.effect() {
        ActionEffect::Reads => (Verb::Get, Access::Read),
        ActionEffect::Adds => (Verb::Post, Access::Write),
        ActionEffect::Removes => (Verb::Delete, Access::Write),
        ActionEffect::Changes => (Verb::Put, Access::Write),
    };
    // An id may be another in each trial, so a step is known by names alone.
    let named = identifiers::among(&action.parameters, action);
    let is_chosen = |it: &&identifiers::Identifier<'_>| {
        let member = it.parameter.member().to_lowercase();
        let is_an_id = member.ends_with("id")
            || member.ends_with("ids")
            || member.ends_with("identifier")
            || identifiers::is_ec2_id(&it.parameter.value);
        let is_made_up = it.parameter.value.starts_with("arn:") && it.object.service != "iam" && member != "topicarn";
        it.is_top_level() && !is_an_id && !is_made_up
    };
    let names: Vec<_> = named.iter().filter(is_chosen).map(|it| identifiers::steady(&it.object.name)).collect();
    let kind = Kind::named(System::Aws, &action.service, format!("{} {}", action.service, action.noun()).trim_end());
    Some(Call {
        object: ObjectId { kind, namespace: None, name: (!names.is_empty()).then(|| names.join(" ")) },
        part: request.extensions().get::<Resumed>().map(|_| "finished".to_owned()),
        fields: vec![action.name.clone()],
        body: Value::Null,
        request: request.clone(),
        caller: None,
        is_poll: false,
        is_watch: false,
        verb,
        access,
    })
}

/// What one operation has had from AWS.
#[derive(Default)]
struct AwsConversation {
    last: Option<LastStep>,
    has_written: bool,
    /// Whether IAM has denied one of its reads since its last step.
    is_denied: bool,
    /// Whether it has been refused for coming too soon. Whatever it sends after that has waited long enough.
    has_waited: bool,
}

struct LastStep {
    /// The digest of the call, which a retry shares.
    call: u64,
    position: usize,
    reply: Reply,
    /// Whether the call has been made again since.
    is_repeated: bool,
    /// How many of its retries have been held back.
    retries: u32,
}

fn digest(call: &Call) -> u64 {
    AwsAction::in_request(&call.request).map_or(0, |action| action.digest())
}

fn sending() -> Sending {
    // The request's own signature says who sends it.
    Sending::new(Credential::Fixed(identity::admin()))
}

fn purpose(label: &Label) -> ReadPurpose {
    match &label.action {
        history::LabelAction::Destroy => ReadPurpose::Destroy,
        history::LabelAction::Other(action) if action == "read" => ReadPurpose::Report,
        history::LabelAction::Other(_) => ReadPurpose::Write,
    }
}

impl LastStep {
    /// A retry waits for a write that could change its answer. With none left to come, the retries are ended.
    fn held_back(&self, call: &Call) -> Sending {
        let ending = Refused::for_good(Some(&self.reply).filter(|_| self.retries <= MOST_QUOTED_RETRIES));
        let final_reply = AwsAction::in_request(&call.request).map(|it| (ending.reply_to(it), None));
        Sending { repeats: vec![self.position], final_reply, ..sending() }
    }
}

impl Conversation for AwsConversation {
    fn classify(&mut self, call: &mut Call, sender: &Sender<'_>) -> Handling {
        let mut is_step = call.is_write();
        if self.has_waited {
            call.request.extensions_mut().insert(Outwaited);
        }
        if sender.is_scheduled
            && let Some(label) = sender.label
        {
            call.request.extensions_mut().insert(purpose(label));
            match self.last.as_mut().filter(|last| last.call == digest(call)) {
                // The SDK sends it again, and AWS does it again.
                Some(last) if matches!(last.reply, Reply::Lost) => is_step = true,
                Some(last) if passes_in(&last.reply).is_some() => {
                    let waited = passes_in(&last.reply).unwrap_or_default();
                    return Handling::Step(Box::new(StepCall { waited, ..*StepCall::new(sending()) }));
                }
                // A second try may be the last, with no loop around it, so it must not be made to wait.
                Some(last) if last.reply.error().is_some() && !last.is_repeated => {
                    last.is_repeated = true;
                    return Handling::Repeat(last.reply.clone());
                }
                Some(last) if last.reply.error().is_some() => {
                    last.retries += 1;
                    return Handling::Step(StepCall::new(last.held_back(call)));
                }
                Some(_) => {}
                None => is_step |= !self.has_written,
            }
        }
        if is_step { Handling::Step(StepCall::new(sending())) } else { Handling::Immediate(Box::new(sending())) }
    }

    fn note_reply(&mut self, &Answered { call, position, reply, .. }: &Answered<'_>) -> Option<Reply> {
        self.has_waited |= passes_in(reply).is_some();
        match position {
            Some(position) => {
                self.has_written |= call.is_write();
                self.is_denied = false;
                self.last = Some(LastStep {
                    call: digest(call),
                    position,
                    reply: reply.clone(),
                    is_repeated: false,
                    retries: 0,
                });
            }
            None if matches!(reply, Reply::Lost) => return self.last.as_ref().map(|last| last.reply.clone()),
            None => self.is_denied |= is_denial(reply),
        }
        None
    }

    fn continuation(&mut self, answered: &Answered<'_>) -> Option<Continuation> {
        let mut request = answered.call.request.clone();
        let was_resumed = request.extensions_mut().insert(Resumed).is_some();
        let unfinished = match answered.reply {
            Reply::Answer(answer) => *answer.raw.extensions().get()?,
            Reply::Lost if was_resumed => Unfinished::Waits,
            _ => return None,
        };
        let call = parse(&request)?;
        self.note_reply(answered);
        let (sending, takes) = match (unfinished, &self.last) {
            (Unfinished::Takes(span), _) => (sending(), Some(span)),
            (Unfinished::Waits, Some(last)) => (last.held_back(&call), None),
            (Unfinished::Waits, None) => (sending(), None),
        };
        Some(Continuation { call, sending, after: self.last.as_ref().map(|last| last.position), takes })
    }

    fn note_new_client(&mut self) {
        *self = Self::default();
    }

    fn longest_pause(&self) -> Option<Duration> {
        self.last.is_some().then_some(LONGEST_WAITER_PAUSE)
    }

    fn was_refused_nothing(&self) -> bool {
        self.has_written && !self.is_denied && self.last.as_ref().is_some_and(|last| last.reply.error().is_none())
    }

    fn has_broken_a_rule(&self) -> bool {
        self.is_denied || self.last.as_ref().is_some_and(|last| last.reply.broken_rule().is_some())
    }
}
