//! A user's own Terraform change, as a schedule saves it.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use applyrace_model::{Caveat, Error, Place, Time};
use applyrace_scenarios::format::{Actor, Identity};
use applyrace_scenarios::{Manifest, Operator, Spec, Strategy, read_manifests};
use applyrace_terraform::sandbox::{Folder, Inputs, Tool};
use serde::{Deserialize, Serialize};
use serde_json::Value;

const RUNNER: &str = "terraform";
const RUNNER_ARN: &str = "arn:aws:iam::111122223333:role/applyrace";

/// Two configurations, and how to get from one to the other. A schedule holds all of this.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// What its row is called, in place of `change`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// What applies it.
    pub tool: Tool,
    /// Applied before all else, to make what data sources expect to find.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seed: Option<Folder>,
    /// Whether the AWS resources in the two configurations were rebuilt from a plan.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_rebuilt: bool,
    /// Applied once, to make the state that the change starts from.
    pub before: Folder,
    /// Planned once, and applied in every order.
    pub after: Folder,
    /// Whether the plan is a destroy.
    pub destroy: bool,
    /// How many operations may run at once. With none, any number may.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parallelism: Option<NonZeroUsize>,
    /// Variables, and leave to run commands.
    pub inputs: Inputs,
    /// The objects that exist beforehand. It never holds a Secret.
    pub setup: Vec<Value>,
    /// A file with more of them.
    pub setup_file: Option<PathBuf>,
    /// Which operator owns which finalizer, ahead of the built-in table.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub operators: Vec<Operator>,
    /// The principal that runs it, let in by aws-auth alone. Without one it has an access entry.
    pub principal: Option<String>,
    /// The user's address for each generated one.
    pub names: BTreeMap<String, String>,
    /// What a verdict on it does not cover.
    pub caveats: Vec<Caveat>,
    /// Why it can be found wrong, but never right.
    pub doubt: Option<String>,
}

impl Change {
    /// The first apply of `after`.
    pub fn new(tool: Tool, after: Folder) -> Self {
        Self {
            name: None,
            tool,
            seed: None,
            is_rebuilt: false,
            before: Folder::Files(BTreeMap::new()),
            after,
            destroy: false,
            parallelism: None,
            inputs: Inputs::default(),
            setup: Vec::new(),
            setup_file: None,
            operators: Vec::new(),
            principal: None,
            names: BTreeMap::new(),
            caveats: Vec::new(),
            doubt: None,
        }
    }

    /// The same change in a form that needs no set-up file, unless that holds a Secret.
    pub(crate) fn self_contained(&self, manifests: &[Manifest]) -> Self {
        if manifests.iter().any(|manifest| manifest.object["kind"] == "Secret") {
            return self.clone();
        }
        Self {
            setup: manifests.iter().map(|manifest| manifest.object.clone()).collect(),
            setup_file: None,
            ..self.clone()
        }
    }

    pub(crate) fn strategy(&self) -> Result<Strategy, Error> {
        let given = self.setup.iter().map(|object| Manifest {
            object: object.clone(),
            manager: None,
            place: Place::file("the set-up"),
        });
        let from_file = self.setup_file.as_deref().map(read_manifests).transpose()?;
        let runner = Identity {
            principal: Some(self.principal.clone().unwrap_or(RUNNER_ARN.to_owned())),
            access_entry: self.principal.is_none(),
            ..Identity::default()
        };
        let spec = Spec {
            name: self.name.clone().unwrap_or("change".to_owned()),
            title: match &self.principal {
                Some(principal) => format!("run as {principal}, who is let in by aws-auth"),
                None => "run with an access entry, which aws-auth cannot take away".to_owned(),
            },
            identities: [(RUNNER.to_owned(), runner)].into(),
            actors: [(
                RUNNER.to_owned(),
                Actor { identity: Some(RUNNER.to_owned()), parallelism: self.parallelism, ..Actor::default() },
            )]
            .into(),
            // The tool polls for it in real time, and has no deadline in virtual time that a delay could break.
            namespace_deletion: Some(Time::ZERO.into()),
            ..Spec::default()
        };
        Ok(Strategy::of_spec(
            if self.destroy { "destroy" } else { "apply" },
            spec,
            given.chain(from_file.into_iter().flatten()).collect(),
        ))
    }
}
