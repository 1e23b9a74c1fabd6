//! One command of the tool whose providers are behind the relay.

use applyrace_model::Time;
use applyrace_terraform::Node;
use tokio::sync::mpsc;

use super::attribution::{Attribution, Stage};
use super::event::{ApplyEvent, EventKind};
use super::expected::{Expected, Key};
use super::outlook::Outlook;
use super::pairing::Pairing;
use crate::actors::ActorContext;
use crate::actors::relay::{Effect, Event, HeldOperation, Relay, Returned, Work};

/// How a command uses the relay.
#[derive(Clone, Copy)]
pub(in crate::actors) struct Relaying<'r> {
    pub(in crate::actors) relay: &'r Relay,
    pub(in crate::actors) is_apply: bool,
    /// How many operations may run at once. The tool itself has no limit, so that the scheduler picks them.
    pub(in crate::actors) limit: Option<usize>,
}

pub(super) struct Relayed<'p> {
    pub(super) relay: &'p Relay,
    pub(super) limit: Option<usize>,
    events: Option<mpsc::UnboundedReceiver<Event>>,
    /// With a plan, the operations on the cluster are held. Without one, all of them go as they come.
    expected: Option<&'p Expected>,
    context: ActorContext,
    pairing: Pairing,
    outlook: Option<Outlook<'p>>,
    /// How many operations have been held or have ended without that.
    seen: usize,
    /// The virtual time that sleeps had taken when the last step was answered.
    delay: Time,
    /// Until this is set, a provider may be in the middle of something.
    pub(super) is_clean: bool,
}

impl<'p> Relayed<'p> {
    pub(super) fn new(relaying: Relaying<'p>, expected: Option<&'p Expected>, context: &ActorContext) -> Self {
        let Relaying { relay, is_apply, limit } = relaying;
        Self {
            events: is_apply.then(|| relay.listen()),
            outlook: expected.and_then(Outlook::of),
            pairing: Pairing::default(),
            context: context.clone(),
            delay: context.delay(),
            seen: 0,
            is_clean: false,
            relay,
            limit,
            expected,
        }
    }

    pub(super) fn is_apply(&self) -> bool {
        self.events.is_some()
    }

    fn on_node(&mut self, key: &Key, act: impl FnOnce(&mut Outlook<'p>, Node)) {
        let node = self.expected.and_then(|expected| expected.resources.get(key)?.node);
        if let Some((outlook, node)) = self.outlook.as_mut().zip(node) {
            act(outlook, node);
        }
    }

    /// Before `attribution` has read it.
    pub(super) fn read(&mut self, event: &ApplyEvent, attribution: &Attribution<'_>) {
        self.pairing.read(event, self.expected);
        let was_never_held = attribution.running.get(&event.key).is_some_and(|it| matches!(it.stage, Stage::Unheld));
        match event.kind {
            EventKind::Started { .. } => return self.on_node(&event.key, Outlook::announce),
            EventKind::Completed => self.on_node(&event.key, Outlook::complete),
            EventKind::Failed => self.on_node(&event.key, Outlook::stop),
            _ => return,
        }
        self.seen += usize::from(was_never_held);
    }

    pub(super) async fn next_event(&mut self) -> Option<Event> {
        self.events.as_mut()?.recv().await
    }

    /// Takes in `first` and whatever else has come. True if there was anything.
    pub(super) fn take_in(&mut self, first: Option<Event>, attribution: &mut Attribution<'_>) -> bool {
        let rest = std::iter::from_fn(|| self.events.as_mut()?.try_recv().ok());
        let events: Vec<Event> = first.into_iter().chain(rest).collect();
        let has_news = !events.is_empty();
        for event in events {
            match event {
                // Nothing else needs an address where nothing is held.
                Event::Prelude { effect, .. } if self.expected.is_none() && effect != Effect::MadeUp => {}
                Event::Prelude { pass, .. } => self.pairing.add_prelude(pass),
                Event::Operation(call)
                    if self.expected.is_none() && Effect::of(&call.resource_type) != Effect::MadeUp =>
                {
                    call.start.send(String::new()).ok();
                }
                Event::Operation(call) => self.pairing.add_call(call),
                Event::Returned(Returned { address, work }) => {
                    attribution.returned(&(address, matches!(work, Work::Destroy(_))))
                }
            }
        }
        let paired = self.pairing.advance();
        self.dispatch(paired, attribution);
        has_news
    }

    fn dispatch(&mut self, paired: Vec<(Key, HeldOperation)>, attribution: &mut Attribution<'_>) {
        for (key, call) in paired {
            let is_scheduled = Effect::of(&call.resource_type) == Effect::Remote && !key.0.is_empty();
            // A deposed object's destroy goes with that of the object at its address.
            match attribution.running.get_mut(&key).filter(|it| is_scheduled && matches!(it.stage, Stage::Unheld)) {
                Some(operation) => {
                    (operation.stage, operation.lock) = (Stage::Held(call.start), call.lock);
                    self.seen += 1;
                    self.on_node(&key, Outlook::stop);
                }
                None => {
                    let (now, mut until) = (self.delay, self.delay + call.sleep);
                    self.on_node(&key, |outlook, node| until = outlook.sleep(node, now, call.sleep));
                    self.context.delay_until(until);
                    call.start.send(key.0).ok();
                }
            }
        }
    }

    /// The tool's threads are asleep. False if this sets it going again.
    pub(super) fn settle(&mut self, attribution: &mut Attribution<'_>) -> bool {
        if !self.pairing.is_idle() {
            let paired = self.pairing.settle();
            self.dispatch(paired, attribution);
            return false;
        }
        if let Some(outlook) = self.outlook.as_mut().filter(|_| !self.relay.is_busy()) {
            let held = attribution.running.values().filter(|it| !matches!(it.stage, Stage::Unheld));
            let held: std::collections::HashSet<Node> = held.filter_map(|it| it.node).collect();
            outlook.skip_unannounced(|node| held.contains(&node));
        }
        true
    }

    /// Whether the tool is known to have started all that it can.
    pub(super) fn has_started_all(&self) -> bool {
        let has_seen_all = self.expected.is_some_and(|expected| self.seen >= expected.count);
        (has_seen_all || self.outlook.as_ref().is_some_and(Outlook::is_quiet))
            && self.pairing.is_idle()
            && !self.relay.is_busy()
            && self.relay.panic().is_none()
    }

    /// How long the sleeps that an operation has waited for took.
    pub(super) fn slept_before(&self, key: &Key) -> Time {
        let node = self.expected.and_then(|expected| expected.resources.get(key)?.node);
        self.outlook.as_ref().zip(node).map_or(self.delay, |(outlook, node)| outlook.delay(node))
    }

    pub(super) fn begin_turn(&mut self) {
        self.delay = self.context.delay();
    }
}

impl Drop for Relayed<'_> {
    /// What a provider went on to send would land in the next trial.
    fn drop(&mut self) {
        if !self.is_clean {
            self.relay.restart();
        }
    }
}
