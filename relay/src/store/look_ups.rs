//! Data sources and ephemeral resources. One that would find nothing here gets an object that matches it.

use applyrace_model::cloud::CloudOperation;
use applyrace_model::providers::is_in_aws;
use applyrace_model::resource_types::{CERTIFICATE, Mode, is_a_command, only_computes, words};
use applyrace_model::type_table;
use bytes::Bytes;
use rmpv::Value;
use tonic::Status;

use super::filling::Blanks;
use super::{StoreProvider, StoreSettings, StoreStage, racing, real_results};
use crate::fields::{found, look_up, opened};
use crate::{ProviderRequest, digest, values, wire};

/// Who answers a look-up.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Answerer {
    Store,
    /// The provider, and the store if that finds nothing.
    ProviderFirst,
    /// Only the provider. To make up what the change creates or destroys would hide a race.
    Provider,
}

pub(super) async fn look_up(provider: &StoreProvider, mode: Mode, call: ProviderRequest) -> Result<Bytes, Status> {
    let (type_name, config) = (call.type_name(), values::read(&call.request, look_up::CONFIG));
    let (result, diagnostics) =
        if mode == Mode::Data { (found::STATE, found::DIAGNOSTICS) } else { (opened::RESULT, opened::DIAGNOSTICS) };
    let seed = values::settings_of(&config);
    let key = digest(&(&type_name, &seed, provider.settings_digest()));
    // The first answer stands, so that a plan and its trials see one world.
    let was_found = provider.store.memory().found.get(&key).copied();
    let answerer = match (answerer(provider, mode, &type_name, &config, was_found), was_found) {
        (Answerer::ProviderFirst, Some(true)) if !only_computes(&type_name) => Answerer::Provider,
        (Answerer::ProviderFirst, Some(false)) if !only_computes(&type_name) => Answerer::Store,
        (answerer, _) => answerer,
    };
    if answerer != Answerer::Store {
        let answer = provider.inner.ask(call.clone()).await?;
        let is_found = !wire::has_errors(&answer, diagnostics) && !is_empty(&type_name, &values::read(&answer, result));
        if is_found || answerer == Answerer::Provider {
            provider.store.memory().found.insert(key, true);
            return Ok(answer);
        }
    }
    {
        let mut memory = provider.store.memory();
        memory.found.insert(key, false);
        memory.report.made_up.insert(type_name.clone());
    }
    let mut state = provider.filled((mode, &type_name), Blanks::Result, &seed, config.clone(), &[])?;
    if mode == Mode::Data {
        real_results::lay_over(&mut state, provider, &type_name, &config)?;
    }
    // To make up what the change creates or destroys would hide a race.
    if mode == Mode::Data && provider.is_modelled() && type_table::row(&type_name).is_some() {
        let operation = || CloudOperation::LookUp(racing::resource(&call, &state));
        if let Err(words) = racing::ask(provider, StoreStage::Planning, operation).await {
            return Ok(racing::failure(diagnostics, &words));
        }
    }
    Ok(values::write(&Bytes::new(), result, &state))
}

fn answerer(
    provider: &StoreProvider,
    mode: Mode,
    type_name: &str,
    config: &Value,
    was_found: Option<bool>,
) -> Answerer {
    let settings = provider.store.settings();
    let is_remote = |name: &str| config[name].as_str().is_some_and(|it| it.contains("://"));
    if provider.is_modelled() && !(provider.plans() && only_computes(type_name))
        || provider.writes_outside(type_name, config, &settings)
        || provider.is_beyond_helm(type_name, config, &settings)
    {
        Answerer::Store
    } else if is_a_command(type_name, mode) {
        match (settings.allows_commands, provider.is_dry()) {
            (false, _) => Answerer::Store,
            // It may need the cluster, which the dry pass does not have.
            (true, true) => Answerer::ProviderFirst,
            (true, false) => Answerer::Provider,
        }
    } else if type_name == CERTIFICATE {
        // Only an EKS cluster of the configuration's own has an issuer that the gate answers for.
        let has_issuer =
            !provider.is_dry() && settings.reach.declared.iter().any(|(kind, _)| kind == "aws_eks_cluster");
        if is_remote("url") && !has_issuer { Answerer::Store } else { Answerer::ProviderFirst }
    } else if only_computes(type_name) {
        Answerer::ProviderFirst
    } else if provider.is_dry() {
        Answerer::Store
    } else {
        answerer_in_a_race(provider, type_name, config, &settings, was_found)
    }
}

fn answerer_in_a_race(
    provider: &StoreProvider,
    type_name: &str,
    config: &Value,
    settings: &StoreSettings,
    was_found: Option<bool>,
) -> Answerer {
    let given = values::texts(config);
    let is_its_type = |kind: &str| words(kind).eq(words(type_name));
    let names_one = |name: &String| given.iter().any(|text| text.trim_end_matches('.') == name.trim_end_matches('.'));
    if settings.reach.declared.iter().any(|(kind, name)| is_its_type(kind) && names_one(name)) {
        return Answerer::Provider;
    }
    let memory = provider.store.memory();
    if is_in_aws(type_name) {
        // Some look-ups that find nothing are tried again for minutes, so the emulator gets only those that can.
        let may_find_one = settings.reach.is_seeded || given.iter().any(|text| memory.made.contains(*text));
        return if may_find_one { Answerer::ProviderFirst } else { Answerer::Store };
    }
    let may_race_with_a_chart = memory.stage == StoreStage::Trials && settings.reach.has_changing_chart;
    if may_race_with_a_chart && was_found.is_none() { Answerer::Provider } else { Answerer::ProviderFirst }
}

/// Some look-ups report no error when they find nothing.
fn is_empty(type_name: &str, result: &Value) -> bool {
    if only_computes(type_name) {
        return result.is_nil();
    }
    let metadata = &result["metadata"][0];
    let lacks_object = values::has(metadata, "uid") && metadata["uid"].as_str().is_none_or(str::is_empty);
    let has_no_ids = result["ids"].as_array().is_some_and(Vec::is_empty);
    result.is_nil() || lacks_object || has_no_ids || values::has(result, "object") && result["object"].is_nil()
}
