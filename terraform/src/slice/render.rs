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

use super::aws::{self, AwsPart, ReferenceSpelling};
use super::order::{Predecessor, SliceOrder};
use super::resource::{PriorOrigin, SlicedAction, SlicedResource};
use super::{body, schema};

/// The file of each configuration.
pub const MAIN: &str = "main.tf.json";
const HELPER: &str = "terraform_data";

type ConfigurationFiles = BTreeMap<String, String>;

/// `before` and `after`.
pub(super) fn render(
    resources: &[SlicedResource],
    aws: &AwsPart<'_>,
    order: &SliceOrder,
) -> (ConfigurationFiles, ConfigurationFiles) {
    let (mut before, mut after) = (GeneratedModule::default(), GeneratedModule::default());
    let names = |steps: &[Predecessor]| -> Vec<String> {
        let name = |step: &Predecessor| match *step {
            Predecessor::Resource(index) => resources[index].block(),
            Predecessor::Join(index) => format!("{HELPER}.join_{index}"),
        };
        steps.iter().map(name).collect()
    };
    for (index, steps) in order.joins.iter().enumerate().filter(|(_, steps)| !steps.is_empty()) {
        after.resource(HELPER, &format!("join_{index}"), json!({ "depends_on": names(steps) }));
    }
    for (resource, steps) in resources.iter().zip(&order.resources) {
        let (kind, name) = (resource.resource_type.as_str(), resource.name.as_str());
        match (&resource.origin, &resource.before) {
            (PriorOrigin::Applied { follows }, Some(made)) => {
                let follows: Vec<String> = follows.iter().map(|name| format!("{name}_before")).collect();
                before.resource(
                    kind,
                    &format!("{name}_before"),
                    block(resource, literal(&made.body, ReferenceSpelling::Before), follows),
                );
                after
                    .push("moved", json!({ "from": format!("{}_before", resource.block()), "to": resource.address() }));
            }
            (PriorOrigin::Imported { id }, _) => {
                after.push("import", json!({ "to": resource.address(), "id": literal_text(id) }));
            }
            _ => {}
        }
        match (resource.role, &resource.before, &resource.after) {
            (SlicedAction::Forget, ..) => {
                after.push("removed", json!({ "from": resource.address(), "lifecycle": { "destroy": false } }));
            }
            (SlicedAction::Destroy, Some(old), _) => {
                let mut absent = literal(&old.body, ReferenceSpelling::Constant);
                absent["count"] = json!(0);
                if !steps.is_empty() {
                    // `hold` depends on these empty blocks, to which its `create_before_destroy` can spread harmlessly.
                    before.resource(kind, name, absent.clone());
                    before.resource(HELPER, &format!("{name}_ready"), json!({ "count": 0 }));
                    let hold = json!({
                        "depends_on": [format!("{HELPER}.{name}_ready"), resource.block()],
                        "lifecycle": { "create_before_destroy": true },
                    });
                    before.resource(HELPER, &format!("{name}_hold"), hold);
                    after.resource(HELPER, &format!("{name}_ready"), json!({ "depends_on": names(steps) }));
                }
                after.resource(kind, name, absent);
            }
            (_, _, Some(new)) => {
                after.resource(kind, name, block(resource, literal(&new.body, ReferenceSpelling::After), names(steps)))
            }
            _ => {}
        }
    }
    if !aws.known.is_empty() {
        before.resource(HELPER, aws::KNOWN, json!({ "input": aws.known }));
        after.resource(HELPER, aws::KNOWN, json!({ "lifecycle": { "ignore_changes": ["input"] } }));
    }
    (before.files(resources, aws), after.files(resources, aws))
}

fn block(resource: &SlicedResource, mut block: Value, depends_on: Vec<String>) -> Value {
    if !depends_on.is_empty() {
        block["depends_on"] = json!(depends_on);
    }
    if !resource.ignored.is_empty() {
        block["lifecycle"] = json!({ "ignore_changes": resource.ignored });
    }
    block
}

#[derive(Default)]
struct GeneratedModule(Value);

impl GeneratedModule {
    fn resource(&mut self, kind: &str, name: &str, block: Value) {
        self.0["resource"][kind][name] = block;
    }

    fn push(&mut self, kind: &str, block: Value) {
        match &mut self.0[kind] {
            Value::Array(blocks) => blocks.push(block),
            none => *none = json!([block]),
        }
    }

    fn files(mut self, resources: &[SlicedResource], aws: &AwsPart<'_>) -> ConfigurationFiles {
        let mut files = ConfigurationFiles::new();
        let mut providers = Map::new();
        let uses =
            |name: &str| resources.iter().any(|resource| resource.resource_type.starts_with(&format!("{name}_")));
        for provider in with_role(ProviderRole::Cluster).filter(|provider| uses(provider.name)) {
            providers.insert(provider.name.into(), json!({ "source": provider.source() }));
        }
        if let Some(kubernetes) = providers.get_mut("kubernetes") {
            let needs_3 = |resource: &SlicedResource| {
                resource.bodies().any(|body| schema::needs_provider_3(&resource.resource_type, body))
            };
            kubernetes["version"] = if resources.iter().any(needs_3) { "~> 3.0" } else { "~> 2.0" }.into();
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
fn literal(value: &Value, spelling: ReferenceSpelling) -> Value {
    match (value, aws::spelt(value, spelling)) {
        (_, Some(constant)) if matches!(spelling, ReferenceSpelling::Constant) => literal(constant, spelling),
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
