//! Providers that are handed a short-lived token once.

use std::collections::HashSet;

use applyrace_model::providers;
use serde_json::Value;

use crate::check::finding::{Harm, Noise};
use crate::check::report::CheckNotes;
use crate::check::{CheckContext, CheckRule, Party, SuggestedFix};
use crate::plan::configuration::targets;
use crate::plan::{Configuration, ProviderBlock};

/// The data sources and ephemeral resources whose tokens expire within the hour.
const SOURCES: [&str; 4] = [
    providers::EKS_TOKEN_SOURCE,
    "google_client_config",
    "google_service_account_access_token",
    "ibm_container_cluster_config",
];
const EKS_TOKEN_PREFIX: &str = "k8s-aws-v1.";

const EXPIRES: Harm = Harm::warning(
    CheckRule::TokenNotRenewed,
    Noise::Silent,
    "The token is fetched once, and on EKS lasts 15 minutes. In a late or long apply, requests are refused, and some \
     destroys take that for success.",
);
const THROUGH_LOCAL: &str =
    "The token comes through a local, which a plan does not show, and the module has a source of such tokens.";
const USE_EXEC: SuggestedFix = SuggestedFix::edit(
    "Replace the provider's token with an exec block, which is run again when a token expires. On EKS, have it run \
     `aws eks get-token --cluster-name NAME`.",
);

pub(super) fn check(context: &CheckContext, notes: &mut CheckNotes) {
    let configuration = context.plan.configuration();
    let mut busy = HashSet::new();
    let mut untraced = HashSet::new();
    for change in context.plan.changes().iter().filter(|change| change.phases().next().is_some()) {
        match configuration.resource(&change.block()).and_then(|block| configuration.provider_of(block)) {
            Some(provider) => busy.insert(std::ptr::from_ref(provider)),
            None => untraced.insert(providers::name_in(&change.resource_type)),
        };
    }
    let modules_with_sources: HashSet<&str> =
        configuration.references().keys().filter_map(|block| source_module(block)).collect();

    for provider in configuration.providers().filter(|provider| providers::is_in_cluster(&provider.provider_type)) {
        if !busy.contains(&std::ptr::from_ref(provider)) && !untraced.contains(provider.provider_type.as_str()) {
            continue;
        }
        let Some(harm) = harm(configuration, provider, &modules_with_sources) else { continue };
        let alias = provider.alias.as_ref().map(|alias| format!(".{alias}")).unwrap_or_default();
        let party =
            Party { role: "provider", address: format!("{}provider.{}{alias}", provider.module, provider.name) };
        notes.findings.push(harm.finding(
            format!("token of the {} provider", provider.provider_type),
            vec![party],
            USE_EXEC,
        ));
    }
}

/// The module of a block, if the block is a source of tokens.
fn source_module(block: &str) -> Option<&str> {
    let (rest, kind) = block.rsplit_once('.')?.0.rsplit_once('.')?;
    if SOURCES.contains(&kind) { rest.strip_suffix("data").or(rest.strip_suffix("ephemeral")) } else { None }
}

fn harm(configuration: &Configuration, provider: &ProviderBlock, modules_with_sources: &HashSet<&str>) -> Option<Harm> {
    let is_eks_token = |value: &Value| value.as_str().is_some_and(|token| token.starts_with(EKS_TOKEN_PREFIX));
    // Where the nested connection is an attribute, a plan merges the references of all its settings.
    let nested = provider.nested_connection();
    let own = provider.expressions.get("token").or(nested[0].get("token"));
    let token = own.or(nested.is_object().then_some(nested))?;
    if is_eks_token(&token["constant_value"]) {
        return Some(EXPIRES);
    }

    let mut pending = targets(&provider.module, &[token], &[]);
    let (mut seen, mut guess) = (HashSet::new(), None);
    while let Some(target) = pending.pop() {
        if source_module(&target).is_some()
            || target.strip_prefix("var.").and_then(|name| configuration.variable(name)).is_some_and(is_eks_token)
        {
            return Some(EXPIRES);
        }
        let Some((scope, _)) = target.rsplit_once('.') else { continue };
        if own.is_some() && scope.strip_suffix("local").is_some_and(|module| modules_with_sources.contains(module)) {
            guess = Some(EXPIRES.only_if(THROUGH_LOCAL));
        }
        // Only inputs and outputs pass a value on as it is.
        if (scope.ends_with(".var") || scope.ends_with(".output")) && seen.insert(target.clone()) {
            pending.extend(configuration.references().get(&target).into_iter().flatten().cloned());
        }
    }
    guess
}
