//! Writes the two configurations, in Terraform's JSON syntax, which needs no schema to tell blocks from maps.
//!
//! Terraform orders a destroy by the addresses that the state records as dependencies, and does not rewrite those
//! when a resource moves. So `before` makes each resource under a name of its own, which `after` moves it from: what
//! it took to apply `before` then names nothing in the change. The graph's order is put in afresh:
//!
//! - A create or update has `depends_on`. A destroyed resource stays at `count = 0`, so that it can be named there.
//! - A destroy that must wait gets two `terraform_data`. `ready` is created once the wait is over. `hold` is destroyed
//!   after that, being `create_before_destroy`, and before the destroy, being its dependent.

use std::collections::BTreeMap;

use applyrace_model::providers::{ProviderRole, with_role};
use serde_json::{Map, Value, json};

use super::aws::{self, AwsPart, Spelling};
use super::order::{Order, Step};
use super::piece::{Origin, Piece, Role};
use super::{body, schema};

/// The file of each configuration.
pub const MAIN: &str = "main.tf.json";
const HELPER: &str = "terraform_data";

type Files = BTreeMap<String, String>;

/// `before` and `after`.
pub(super) fn render(pieces: &[Piece], aws: &AwsPart<'_>, order: &Order) -> (Files, Files) {
    let (mut before, mut after) = (Module::default(), Module::default());
    let names = |steps: &[Step]| -> Vec<String> {
        let name = |step: &Step| match *step {
            Step::Piece(index) => pieces[index].block(),
            Step::Join(index) => format!("{HELPER}.join_{index}"),
        };
        steps.iter().map(name).collect()
    };
    for (index, steps) in order.joins.iter().enumerate().filter(|(_, steps)| !steps.is_empty()) {
        after.resource(HELPER, &format!("join_{index}"), json!({ "depends_on": names(steps) }));
    }
    for (piece, steps) in pieces.iter().zip(&order.pieces) {
        let (kind, name) = (piece.resource_type.as_str(), piece.name.as_str());
        match (&piece.origin, &piece.before) {
            (Origin::Applied { follows }, Some(made)) => {
                let follows: Vec<String> = follows.iter().map(|name| format!("{name}_before")).collect();
                before.resource(
                    kind,
                    &format!("{name}_before"),
                    block(piece, literal(&made.body, Spelling::Before), follows),
                );
                after.push("moved", json!({ "from": format!("{}_before", piece.block()), "to": piece.address() }));
            }
            (Origin::Imported { id }, _) => {
                after.push("import", json!({ "to": piece.address(), "id": literal_text(id) }));
            }
            _ => {}
        }
        match (piece.role, &piece.before, &piece.after) {
            (Role::Forget, ..) => {
                after.push("removed", json!({ "from": piece.address(), "lifecycle": { "destroy": false } }));
            }
            (Role::Destroy, Some(old), _) => {
                let mut absent = literal(&old.body, Spelling::Constant);
                absent["count"] = json!(0);
                if !steps.is_empty() {
                    // `hold` depends on these empty blocks, to which its `create_before_destroy` can spread harmlessly.
                    before.resource(kind, name, absent.clone());
                    before.resource(HELPER, &format!("{name}_ready"), json!({ "count": 0 }));
                    let hold = json!({
                        "depends_on": [format!("{HELPER}.{name}_ready"), piece.block()],
                        "lifecycle": { "create_before_destroy": true },
                    });
                    before.resource(HELPER, &format!("{name}_hold"), hold);
                    after.resource(HELPER, &format!("{name}_ready"), json!({ "depends_on": names(steps) }));
                }
                after.resource(kind, name, absent);
            }
            (_, _, Some(new)) => {
                after.resource(kind, name, block(piece, literal(&new.body, Spelling::After), names(steps)))
            }
            _ => {}
        }
    }
    if !aws.known.is_empty() {
        before.resource(HELPER, aws::KNOWN, json!({ "input": aws.known }));
        after.resource(HELPER, aws::KNOWN, json!({ "lifecycle": { "ignore_changes": ["input"] } }));
    }
    (before.files(pieces, aws), after.files(pieces, aws))
}

fn block(piece: &Piece, mut block: Value, depends_on: Vec<String>) -> Value {
    if !depends_on.is_empty() {
        block["depends_on"] = json!(depends_on);
    }
    if !piece.ignored.is_empty() {
        block["lifecycle"] = json!({ "ignore_changes": piece.ignored });
    }
    block
}

#[derive(Default)]
struct Module(Value);

impl Module {
    fn resource(&mut self, kind: &str, name: &str, block: Value) {
        self.0["resource"][kind][name] = block;
    }

    fn push(&mut self, kind: &str, block: Value) {
        match &mut self.0[kind] {
            Value::Array(blocks) => blocks.push(block),
            none => *none = json!([block]),
        }
    }

    fn files(mut self, pieces: &[Piece], aws: &AwsPart<'_>) -> Files {
        let mut files = Files::new();
        let mut providers = Map::new();
        let uses = |name: &str| pieces.iter().any(|piece| piece.resource_type.starts_with(&format!("{name}_")));
        for provider in with_role(ProviderRole::Cluster).filter(|provider| uses(provider.name)) {
            providers.insert(provider.name.into(), json!({ "source": provider.source() }));
        }
        if let Some(kubernetes) = providers.get_mut("kubernetes") {
            let needs_3 =
                |piece: &Piece| piece.bodies().any(|body| schema::needs_provider_3(&piece.resource_type, body));
            kubernetes["version"] = if pieces.iter().any(needs_3) { "~> 3.0" } else { "~> 2.0" }.into();
        }
        if uses("helm") {
            let chart = "apiVersion: v2\nname: stand-in\nversion: 0.1.0\n";
            files.insert(format!("{}/Chart.yaml", body::STAND_IN_CHART), chart.to_owned());
        }
        for provider in with_role(ProviderRole::Aws).filter(|provider| uses(provider.name)) {
            aws.providers.add_to(&mut self.0, &providers.keys().collect::<Vec<_>>());
            providers.insert(provider.name.into(), json!({ "source": provider.source() }));
        }
        self.0["terraform"] = json!({ "required_providers": providers });
        files.insert(MAIN.to_owned(), format!("{:#}\n", self.0));
        files
    }
}

/// In this syntax every string is a template, and every key of a map too.
fn literal(value: &Value, spelling: Spelling) -> Value {
    match (value, aws::spelt(value, spelling)) {
        (_, Some(constant)) if matches!(spelling, Spelling::Constant) => literal(constant, spelling),
        (_, Some(template)) => template.clone(),
        (Value::String(text), _) => literal_text(text).into(),
        (Value::Array(items), _) => items.iter().map(|item| literal(item, spelling)).collect(),
        (Value::Object(map), _) => map.iter().map(|(key, it)| (literal_text(key), literal(it, spelling))).collect(),
        (other, _) => other.clone(),
    }
}

pub(super) fn literal_text(text: &str) -> String {
    text.replace("${", "$${").replace("%{", "%%{")
}
