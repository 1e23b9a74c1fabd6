//! Plans again once an apply is over, to see what it has left undone.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use applyrace_engine::actor::{Actor, ActorContext};
use applyrace_engine::api::Query;
use applyrace_engine::history::Phase;
use applyrace_engine::search::digest;
use applyrace_kubernetes::applies::DEFAULT_GAP;
use applyrace_model::json::remove;
use applyrace_model::{Role, System};
use applyrace_terraform::drift::Drift;
use async_trait::async_trait;
use serde_json::Value;

use super::{Errors, Terraform, plans};

/// What the plan of the last inspection would do.
pub(crate) type NextPlan = Rc<RefCell<Rc<Drift>>>;

pub(crate) struct Replanning {
    terraform: Rc<Terraform>,
    next_plan: NextPlan,
    /// Every system that is served. One that was left out would let two different ends share a plan.
    systems: Vec<System>,
    /// The plan depends only on the objects, their field owners and the state, and most orders end in the same.
    by_end_state: RefCell<HashMap<u64, Rc<Drift>>>,
}

impl Replanning {
    pub(crate) fn new(terraform: Rc<Terraform>, next_plan: NextPlan, systems: Vec<System>) -> Self {
        Self { terraform, next_plan, systems, by_end_state: RefCell::default() }
    }
}

/// A state's resources, without the versions and UIDs that differ between any two runs.
fn steady_resources(mut state: Value) -> Value {
    let resources = state["resources"].as_array_mut().into_iter().flatten();
    for instance in resources.flat_map(|resource| resource["instances"].as_array_mut()).flatten() {
        if let Some(metadata) = instance.pointer_mut("/attributes/metadata/0") {
            for key in ["uid", "resource_version", "generation"] {
                remove(metadata, key);
            }
        }
        if let Some(attributes) = instance.get_mut("attributes") {
            for key in ["uid", "live_uid"] {
                remove(attributes, key);
            }
        }
    }
    state["resources"].take()
}

#[async_trait(?Send)]
impl Actor for Replanning {
    fn name(&self) -> &str {
        "the next plan"
    }

    fn role(&self) -> Role {
        Role::Actor
    }

    async fn run(&self, phase: Phase, context: ActorContext) -> Errors {
        if phase != Phase::Inspect {
            return Vec::new();
        }
        let mut objects = Vec::new();
        for &system in &self.systems {
            objects.push(context.read(Query::Digest(system)).await.as_u64());
        }
        let end = digest(&(objects, applyrace_aws::steady(&steady_resources(self.terraform.state()).to_string())));
        if !self.by_end_state.borrow().contains_key(&end) {
            tracing::info!("the next plan is made");
            // It is made later, with a new token.
            context.sleep(DEFAULT_GAP).await;
            match plans::drift(&self.terraform, &mut self.terraform.task(context)).await {
                Ok(drift) => self.by_end_state.borrow_mut().insert(end, Rc::new(drift)),
                Err(failure) => return vec![failure.into()],
            };
        }
        self.next_plan.replace(self.by_end_state.borrow()[&end].clone());
        Vec::new()
    }
}
