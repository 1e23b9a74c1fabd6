//! Attribution and the detection of rest, from an apply's recorded events. No process runs.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use applyrace_engine::actor::ActorContext;
use applyrace_engine::api::{Access, Call, Classifier, Classifiers, ReadBehaviour};
use applyrace_engine::gate::listener::HeldRequest;
use applyrace_model::{Kind, ObjectId, Role, System, Time, Verb};
use bytes::Bytes;
use tokio::sync::oneshot;

use super::operation::ProviderCall;
use super::peer::CommandProcess;
use super::state::ProgramState;
use super::{ApplyGraph, NodeId, OperationId, Ownership, PlannedOperation, PlannedOperations, RequestPattern};
use crate::relay::{HeldOperation, Reach, RelayEvent, ResourceAction, Returned};

/// What OpenTofu 1.11.5 printed for a plan that destroys `old` and creates `new`. `last` depends on `new`, and has a
/// provisioner. All are `terraform_data`.
const RECORDED: &str = include_str!("recorded-apply.jsonl");
/// The relay holds only operations that go to a server, so the tests put this type in its place.
const RESOURCE_TYPE: &str = "kubernetes_config_map_v1";

/// An API in which the path of a request is the name of its object.
struct Things;

impl Classifier for Things {
    fn system(&self) -> System {
        System::Other("things")
    }

    fn parse(&self, request: &http::Request<Bytes>) -> Option<Call> {
        Some(Call {
            verb: Verb::Get,
            object: ObjectId::one(&Kind::named(self.system(), "", "Thing"), None, &request.uri().path()[1..]),
            part: None,
            fields: Vec::new(),
            access: Access::Read,
            body: serde_json::Value::Null,
            request: request.clone(),
            caller: None,
            is_poll: false,
            is_watch: false,
        })
    }
}

/// The nodes are `old`, `new` and `last`, and only `last` waits.
struct LastWaitsForNew;

impl ApplyGraph for LastWaitsForNew {
    fn node_count(&self) -> usize {
        3
    }

    fn waits_for(&self, node: NodeId) -> Vec<NodeId> {
        if node == 2 { vec![1] } else { Vec::new() }
    }

    fn must_precede(&self, first: NodeId, then: NodeId) -> bool {
        (first, then) == (1, 2)
    }
}

fn id(name: &str) -> OperationId {
    OperationId::new(&format!("{}.{name}", RESOURCE_TYPE), name == "old")
}

/// Each resource stands for the object of its own name.
fn plan() -> PlannedOperations {
    let operation = |(node, name): (NodeId, &'static str)| {
        let owns = move |call: &Call| if call.object.name() == name { Ownership::Likely } else { Ownership::Foreign };
        let (node, recogniser) = (Some(node), Some(Rc::new(owns) as _));
        (
            id(name),
            PlannedOperation { node, pattern: RequestPattern::OneByOne, recogniser, ..PlannedOperation::default() },
        )
    };
    PlannedOperations {
        by_id: ["old", "new", "last"].into_iter().enumerate().map(operation).collect(),
        of_type: |_| PlannedOperation::default(),
        graph: Some(Box::new(LastWaitsForNew)),
        nodes: Some([0, 1, 2].into()),
        count: 3,
        may_run_commands: true,
    }
}

struct RecordedApply<'p> {
    state: ProgramState<'p>,
    context: ActorContext,
}

impl<'p> RecordedApply<'p> {
    /// An apply whose first two operations have been announced, and are held by the relay.
    fn begun(planned: &'p PlannedOperations) -> Self {
        let mut apply = Self::new(planned);
        for name in ["old", "new"] {
            apply.prints("apply_start", name);
            apply.holds(name);
        }
        apply
    }

    fn new(planned: &'p PlannedOperations) -> Self {
        let classifiers = Classifiers::from_iter([Rc::new(Things) as Rc<dyn Classifier>]);
        let context = ActorContext::new(Arc::default(), classifiers, "tool", Role::Actor);
        Self { state: ProgramState::new(Some(planned), ReadBehaviour::default(), true, &context), context }
    }

    /// Feeds it the first recorded line of this type about this resource.
    fn prints(&mut self, event_type: &str, name: &str) {
        let is_wanted = |line: &&str| {
            let event: serde_json::Value = serde_json::from_str(line).unwrap();
            event["type"] == event_type && event["hook"]["resource"]["resource_name"] == name
        };
        let line = RECORDED.lines().find(is_wanted).unwrap().replace("terraform_data", RESOURCE_TYPE);
        assert!(self.state.read(line.as_bytes()), "{event_type} {name}");
    }

    fn holds(&mut self, name: &str) {
        let (resource_type, work) =
            (RESOURCE_TYPE.to_owned(), if name == "old" { ResourceAction::Destroy(0) } else { ResourceAction::Write });
        let held = HeldOperation { resource_type, work, sleep: Time::ZERO, lock: None, start: oneshot::channel().0 };
        self.state.take_in(vec![RelayEvent::Operation(held)]);
    }

    /// The scheduler has taken the start of these operations, or a write has woken them.
    fn sets_going(&mut self, names: &[&str], position: usize) {
        self.state.requests.answered.clear();
        self.state.requests.fresh.clear();
        for name in names {
            self.state.attribution.running.get_mut(&id(name)).unwrap().provider_call = ProviderCall::Running;
            self.state.wake(id(name), Some(position));
        }
    }

    fn sends(&mut self, object: &str, command: Option<CommandProcess>) {
        let request = http::Request::get(format!("/{object}")).body(Bytes::new()).unwrap();
        let held =
            HeldRequest { request, dated: None, subject: None, port: 0, refusal: None, respond: oneshot::channel().0 };
        self.state.requests.receive(held, command, &self.context.classifiers);
    }

    fn senders(&self) -> Vec<OperationId> {
        self.state.attribution.senders(&self.state.requests)
    }

    fn is_at_rest_after(&mut self, seconds: u64) -> bool {
        self.state.is_accounted_for(Duration::from_secs(seconds), false, &self.context).unwrap()
    }
}

#[test]
fn the_tool_is_at_rest_once_all_that_the_graph_lets_start_is_held() {
    let planned = plan();
    let mut apply = RecordedApply::new(&planned);
    apply.prints("apply_start", "old");
    apply.holds("old");
    assert!(!apply.state.has_handed_over(), "`new` waits for nothing, and has yet to come");
    apply.prints("apply_start", "new");
    assert!(!apply.state.has_handed_over(), "`new` is announced, but its call is not held yet");
    apply.holds("new");
    assert!(apply.state.has_handed_over());

    apply.sets_going(&["new"], 0);
    assert!(!apply.state.has_handed_over());
    apply.prints("apply_complete", "new");
    assert!(!apply.state.has_handed_over(), "the end of `new` has set `last` free");
    apply.prints("apply_start", "last");
    apply.holds("last");
    assert!(apply.state.has_handed_over());
    assert_eq!(apply.state.attribution.running[&id("last")].causes, [0]);
}

#[test]
fn a_call_that_comes_before_its_address_is_paired_with_it_later() {
    let planned = plan();
    let mut apply = RecordedApply::new(&planned);
    apply.holds("new");
    apply.prints("apply_start", "old");
    apply.prints("apply_start", "new");
    apply.state.take_in(Vec::new());
    let is_held = |name| apply.state.attribution.running[&id(name)].is_held();
    assert_eq!((is_held("old"), is_held("new")), (false, true));
}

#[test]
fn only_one_answer_at_a_time_is_let_through_ahead_of_an_operation() {
    let planned = plan();
    let mut apply = RecordedApply::new(&planned);
    let ((first, mut first_passed), (second, mut second_passed)) = (oneshot::channel(), oneshot::channel());
    apply.state.take_in([first, second].map(|pass| RelayEvent::Prelude { effect: Reach::Remote, pass }).into());
    assert!(first_passed.try_recv().is_ok() && second_passed.try_recv().is_err());
    apply.prints("apply_start", "new");
    apply.holds("new");
    assert!(second_passed.try_recv().is_ok());
}

#[test]
fn a_request_is_that_of_the_one_operation_at_work_whatever_it_asks_for() {
    let planned = plan();
    let mut apply = RecordedApply::begun(&planned);
    apply.sets_going(&["new"], 0);
    assert!(!apply.state.has_carried_on());
    apply.sends("old", None);
    assert_eq!(apply.senders(), [id("new")]);
    assert!(apply.state.has_carried_on());
}

#[test]
fn with_two_at_work_a_request_goes_to_the_owner_of_its_object_and_the_rest_to_whoever_is_left() {
    let planned = plan();
    let mut apply = RecordedApply::begun(&planned);
    for (owner, other) in [("old", "new"), ("new", "old")] {
        apply.sets_going(&["old", "new"], 0);
        apply.sends(owner, None);
        assert!(!apply.state.has_carried_on(), "{other} has sent nothing yet");
        apply.sends("another", None);
        assert_eq!(apply.senders(), [id(other), id(owner)]);
    }
}

#[test]
fn a_request_after_the_provider_has_returned_is_nobody_s() {
    let planned = plan();
    let mut apply = RecordedApply::begun(&planned);
    apply.sets_going(&["new"], 0);
    apply
        .state
        .take_in(vec![RelayEvent::Returned(Returned { address: id("new").address, work: ResourceAction::Write })]);
    apply.sends("new", None);
    assert_eq!(apply.senders(), [OperationId::default()]);
}

#[test]
fn an_operation_that_sleeps_is_waited_for_until_it_is_overdue() {
    let planned = plan();
    let mut apply = RecordedApply::begun(&planned);
    apply.sets_going(&["new"], 0);
    assert!(!apply.is_at_rest_after(1) && !apply.is_at_rest_after(14));
    assert!(!apply.state.attribution.running[&id("new")].is_overdue);
    assert!(apply.is_at_rest_after(16));
    assert!(apply.state.attribution.running[&id("new")].is_overdue);
}

#[test]
fn a_provisioner_is_known_by_its_process_and_is_waited_for_however_long_it_sleeps() {
    let planned = plan();
    let mut apply = RecordedApply::begun(&planned);
    apply.prints("apply_start", "last");
    apply.prints("provision_start", "last");
    apply.prints("provision_progress", "last");
    assert!(!apply.is_at_rest_after(600));
    apply.sends("new", Some(CommandProcess { id: 7, words: vec!["/bin/sh".into(), "-c".into(), "echo done".into()] }));
    assert_eq!(apply.senders(), [id("last")]);
    assert!(apply.is_at_rest_after(0));
}
