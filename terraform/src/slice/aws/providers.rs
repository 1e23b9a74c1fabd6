//! The provider blocks of a slice's AWS part: one for each region and assumed role.

use applyrace_model::json::{items, text};
use applyrace_model::providers::{self, EKS_TOKEN_SOURCE, ProviderRole};
use indexmap::IndexSet;
use serde_json::{Value, json};

use super::is_in_aws;
use crate::plan::{Change, Plan, ProviderBlock};
use crate::slice::render::literal_text;

const DEFAULT_REGION: &str = "us-east-1";

#[derive(Default)]
pub(in crate::slice) struct AwsProviderBlocks {
    /// Each a region, and perhaps a role.
    used: IndexSet<(String, Option<String>)>,
    roles: Vec<String>,
    /// The names of the cluster providers whose token is made with the plan.
    with_a_kept_token: Vec<String>,
    /// An ARN of the user's account.
    account: Option<String>,
}

/// A constant, a root variable, or what a resource of the same module already has.
fn value_of(plan: &Plan, provider: &ProviderBlock, expression: &Value) -> Option<String> {
    let reference = text(&expression["references"][0]);
    let of_resource = || {
        let (address, attribute) = reference.rsplit_once('.')?;
        plan.all()
            .find(|change| change.address == format!("{}{address}", provider.module))
            .map(|change| &change.before[attribute])
    };
    let variable = match reference.strip_prefix("var.") {
        Some(name) if provider.module.is_empty() => plan.configuration().variable(name),
        _ => None,
    };
    expression.get("constant_value").or(variable).or_else(of_resource)?.as_str().map(str::to_owned)
}

fn role_of(plan: &Plan, provider: &ProviderBlock) -> Option<String> {
    let last = items(&provider.expressions["assume_role"]).last()?;
    value_of(plan, provider, &last["role_arn"]).filter(|role| role.starts_with("arn:") && role.contains(":role/"))
}

impl AwsProviderBlocks {
    pub(super) fn of(plan: &Plan) -> Self {
        let all = || plan.configuration().providers();
        let is_read_late = plan.reads().iter().any(|read| read.resource_type == EKS_TOKEN_SOURCE);
        let keeps_token = |it: &&ProviderBlock| {
            !is_read_late && it.expressions.to_string().contains(&format!("\"data.{EKS_TOKEN_SOURCE}."))
        };
        let accounts = plan.all().filter(|it| is_in_aws(it)).filter_map(|it| text(&it.before["arn"]).split(':').nth(4));
        Self {
            used: IndexSet::new(),
            roles: all().filter_map(|provider| role_of(plan, provider)).collect(),
            with_a_kept_token: all().filter(keeps_token).map(|it| it.provider_type.clone()).collect(),
            account: accounts
                .filter(|it| it.parse::<u64>().is_ok())
                .last()
                .map(|it| format!("arn:aws:iam::{it}:policy/")),
        }
    }

    pub(super) fn roles(&self) -> Vec<&str> {
        self.roles.iter().map(String::as_str).collect()
    }

    /// A plan does not say which provider a resource had that has left the configuration, so that gets the default one.
    pub(super) fn alias_of(&mut self, plan: &Plan, change: &Change) -> String {
        let configuration = plan.configuration();
        let own = configuration.resource(&change.block()).and_then(|block| configuration.provider_of(block));
        let is_default = |it: &&ProviderBlock| {
            providers::named(&it.provider_type).is_some_and(|known| known.role == ProviderRole::Aws)
                && it.alias.is_none()
                && it.module.is_empty()
        };
        let provider = own.or_else(|| configuration.providers().find(is_default));
        let in_arn = text(&change.before["arn"]).split(':').nth(3).map(str::to_owned);
        let set = provider.and_then(|provider| value_of(plan, provider, &provider.expressions["region"]));
        let anywhere = || {
            plan.all()
                .find_map(|it| text(&it.before["arn"]).split(':').nth(3).filter(|it| !it.is_empty()).map(str::to_owned))
        };
        let region = in_arn.filter(|it| !it.is_empty()).or(set).or_else(anywhere).unwrap_or(DEFAULT_REGION.to_owned());
        format!("p{}", self.used.insert_full((region, provider.and_then(|provider| role_of(plan, provider)))).0)
    }

    /// Adds them to a module that has the providers `required`.
    pub(in crate::slice) fn add_to(&self, module: &mut Value, required: &[&String]) {
        let block = |(index, (region, role)): (usize, &(String, Option<String>))| {
            let roles: Vec<Value> = role.iter().map(|role| json!({"role_arn": literal_text(role)})).collect();
            json!({"alias": format!("p{index}"), "region": literal_text(region), "assume_role": roles})
        };
        module["provider"]["aws"] = self.used.iter().enumerate().map(block).collect();
        // The sandbox takes the account from the ARNs that it finds.
        module["locals"] = json!({"account": self.account});
        for name in required.iter().filter(|name| self.with_a_kept_token.contains(name)) {
            module["data"][EKS_TOKEN_SOURCE]["kept"] = json!({"name": "cluster", "provider": "aws.p0"});
            let token = json!({"token": format!("${{data.{EKS_TOKEN_SOURCE}.kept.token}}")});
            module["provider"][name] = match providers::named(name).and_then(|provider| provider.connection_block) {
                Some(block) => json!({block: token}),
                None => token,
            };
        }
    }
}
