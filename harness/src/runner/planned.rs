//! What the program runner is told of each operation of an apply, before it starts.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::time::Duration;

use applyrace_engine::api::{Call, ReadBehaviour};
use applyrace_engine::search::Footprint;

/// One operation of an apply. The default stands for the program as a whole.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct OperationId {
    pub(crate) address: String,
    pub(crate) action: OperationAction,
}

/// A replaced resource has one operation of each kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum OperationAction {
    /// A create, an update or a read.
    #[default]
    Apply,
    Destroy,
}

impl OperationId {
    pub(crate) fn new(address: &str, is_destroy: bool) -> Self {
        let action = if is_destroy { OperationAction::Destroy } else { OperationAction::Apply };
        Self { address: address.to_owned(), action }
    }

    pub(super) fn is_whole_program(&self) -> bool {
        self.address.is_empty()
    }

    pub(super) fn is_destroy(&self) -> bool {
        self.action == OperationAction::Destroy
    }
}

/// The position of a node in an [`ApplyGraph`].
pub(crate) type NodeId = usize;

/// What waits for what in an apply. Besides the operations, its nodes are variables, providers and the like.
pub(crate) trait ApplyGraph {
    fn node_count(&self) -> usize;

    fn waits_for(&self, node: NodeId) -> Vec<NodeId>;

    /// Whether `then` waits for `first`, directly or through other nodes.
    fn must_precede(&self, first: NodeId, then: NodeId) -> bool;
}

/// How an operation sends its requests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum RequestPattern {
    /// The operation waits for each answer before it sends the next request.
    OneByOne,
    /// The operation may have several requests open at once.
    #[default]
    Any,
    /// The operation is running a provisioner's command, whose requests are known by the process that sent them.
    Command,
    /// The operation sends no request, as in a sleep.
    Silent,
}

/// How likely it is that an operation has made a call, going by the objects that the plan gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ownership {
    /// The call is for none of its objects.
    Foreign,
    /// The call is for one of its objects, but is not what the operation would do to that.
    SameObject,
    Likely,
}

type Recogniser = dyn Fn(&Call) -> Ownership;

#[derive(Clone, Default)]
pub(crate) struct PlannedOperation {
    /// The user's own address, if the plan's is a generated one.
    pub(crate) name: Option<String>,
    pub(crate) node: Option<NodeId>,
    /// For a destroy: the fingerprint of each object at this address that is to go.
    pub(crate) fingerprints: Vec<u64>,
    pub(crate) pattern: RequestPattern,
    pub(crate) behaviour: ReadBehaviour,
    /// What it reads before its first step, to find out how its objects are served.
    pub(crate) start_reads: Footprint,
    /// Whether it asks the server anything before its first step, so that it can be turned away as it starts.
    pub(crate) signs_in_at_start: bool,
    /// How long it may sleep before its first call, if that is longer than usual.
    pub(crate) longest_first_pause: Option<Duration>,
    /// Tells its own calls from those of others. `None` if the plan names no object of it.
    pub(crate) recogniser: Option<Rc<Recogniser>>,
    /// What each of its requests carries, for an API that has to know the operation's place in the apply.
    pub(crate) marks: http::Extensions,
}

impl PlannedOperation {
    pub(super) fn ownership_of(&self, call: &Call) -> Ownership {
        self.recogniser.as_ref().map_or(Ownership::Foreign, |recognise| recognise(call))
    }
}

/// All the operations of one apply.
pub(crate) struct PlannedOperations {
    pub(crate) by_id: HashMap<OperationId, PlannedOperation>,
    /// What is known of an operation that the plan lacks, from its resource's type.
    pub(crate) of_type: fn(&str) -> PlannedOperation,
    pub(crate) graph: Option<Box<dyn ApplyGraph>>,
    /// The nodes of all the operations, if each has one.
    pub(crate) nodes: Option<HashSet<NodeId>>,
    /// How many operations there are. A deposed object shares the id of the one at its address.
    pub(crate) count: usize,
    pub(crate) may_run_commands: bool,
}

impl PlannedOperations {
    /// Whether it is known of each operation what it waits for.
    pub(crate) fn has_every_edge(&self) -> bool {
        self.nodes.is_some()
    }
}
