//! The calls for a managed resource.

use applyrace_model::cloud::CloudOperation;
use applyrace_model::placeholder::{has_generated, has_token};
use applyrace_model::protobuf;
use applyrace_model::providers::{is_in_aws, stays_here};
use applyrace_model::resource_types::{Mode, is_a_command, is_planned_remotely};
use bytes::Bytes;
use rmpv::Value;
use tonic::Status;

use super::filling::{Blanks, skeleton};
use super::mark::Mark;
use super::unchanged::{Emulated, is_unchanged};
use super::wrapper::MODELLED_DEADLINE;
use super::{StoreProvider, StoreStage, backups, defaults, racing};
use crate::fields::{TYPE_NAME, applied, change, found, import, imported, moving, planned, read, upgrade};
use crate::wire::{self, MessageWriter};
use crate::{ProviderRequest, digest, values};

/// What a plan or an apply is about.
struct ResourceChange {
    type_name: String,
    prior: Value,
    planned: Value,
    config: Value,
    mark: Option<Mark>,
}

impl ResourceChange {
    fn of(call: &ProviderRequest) -> Self {
        let [prior, planned, config] = [change::PRIOR_STATE, change::PLANNED_STATE, change::CONFIG]
            .map(|field| values::read(&call.request, field));
        let mark = Mark::read(&protobuf::field(&call.request, change::PRIVATE));
        Self { type_name: call.type_name(), prior, planned, config, mark }
    }

    /// Whether it is in the state only by an import that no server could answer.
    fn is_skeleton(&self) -> bool {
        !self.prior.is_nil() && self.mark.as_ref().is_some_and(|mark| mark.config.is_nil())
    }
}

/// Whether no server is to get this operation.
fn takes(provider: &StoreProvider, change: &ResourceChange) -> bool {
    let (settings, type_name) = (provider.store.settings(), change.type_name.as_str());

    change.mark.is_some()
        || provider.is_dry()
        || provider.is_modelled()
        || is_a_command(type_name, Mode::Managed) && !settings.allows_commands
        || provider.writes_outside(type_name, &change.config, &settings)
        || provider.is_beyond_helm(type_name, &change.config, &settings)
        || settings.never_emulated.contains(type_name)
        || settings.modelled.contains(type_name) && provider.store.stage() >= StoreStage::Planning
}

pub(super) async fn plan(provider: &StoreProvider, call: ProviderRequest) -> Result<Bytes, Status> {
    let change = ResourceChange::of(&call);
    if !change.planned.is_nil() && is_as_applied(provider, &change)? {
        return Ok(plan_answer(&change.prior, &protobuf::field(&call.request, change::PRIVATE)).done());
    }
    if !takes(provider, &change) {
        let answer = provider.inner.ask(call.clone()).await?;
        if provider.store.stage() != StoreStage::BeforeOnStore || !wire::has_errors(&answer, planned::DIAGNOSTICS) {
            return Ok(answer);
        }
        provider.store.memory().report.has_fallen_back = true;
    }
    if change.type_name == "helm_release" {
        provider.store.memory().report.releases.extend(change.config["name"].as_str().map(str::to_owned));
    }
    let mark = Mark { config: change.config.clone(), settings: provider.settings_digest() };
    if change.planned.is_nil() {
        return Ok(plan_answer(&Value::Nil, &mark.to_bytes()).done());
    }
    // An object that is only imported is planned like a new one, as nothing is known of it to compare with.
    let is_new = change.prior.is_nil() || change.is_skeleton();

    let mut answer = providers_plan(provider, &call, &change, is_new).await;
    if answer.is_none() && change.prior.is_nil() && provider.is_modelled() {
        answer = plan_without_made_up_values(provider, &call, &change).await;
    }
    let (state, blanks) = match &answer {
        Some(answer) => (values::read(answer, planned::STATE), Blanks::Unknown),
        None => (change.config.clone(), Blanks::Unplanned),
    };
    if answer.is_none() && !is_new {
        provider.store.memory().report.unplanned.insert(change.type_name.clone());
    }
    // A real root grew over many applies, and may count what no single plan knows. So all is known at once.
    let state = match (values::is_unknown(&change.config), blanks) {
        (true, Blanks::Unknown) => state,
        (true, _) => with_unknown_results(provider, &change.type_name, state)?,
        (false, _) => filled_resource(provider, &change, blanks, state)?,
    };
    let mut reply = plan_answer(&state, &mark.to_bytes());
    if let (Some(answer), false) = (&answer, is_new) {
        for path in protobuf::repeated(answer, planned::REQUIRES_REPLACE) {
            reply = reply.bytes(planned::REQUIRES_REPLACE, &path);
        }
    }
    Ok(reply.done())
}

fn is_as_applied(provider: &StoreProvider, change: &ResourceChange) -> Result<bool, Status> {
    let (block, settings) = (provider.block(Mode::Managed, &change.type_name)?, provider.settings_digest());
    let memory = provider.store.memory();
    let is_same = |last: &Value| is_unchanged(block, &change.config, last, &change.prior, &memory.settings.copies);
    Ok(match &change.mark {
        _ if change.prior.is_nil() => false,
        Some(mark) => mark.settings == settings && is_same(&mark.config),
        None if memory.plans_unchanged => false,
        None => {
            let made = memory.emulated.get(&emulated_key(&change.type_name, &change.prior)).into_iter().flatten();
            made.filter(|it| it.settings == settings && !it.has_drifted).any(|it| is_same(&it.config))
        }
    })
}

/// `None` if there is no provider to ask, or it cannot plan this with no server.
async fn providers_plan(
    provider: &StoreProvider,
    call: &ProviderRequest,
    change: &ResourceChange,
    is_new: bool,
) -> Option<Bytes> {
    if !provider.plans() || is_planned_remotely(&change.type_name) {
        return None;
    }
    let mut request = call.request.clone();
    if change.mark.is_some() {
        request = wire::without(&request, &[change::PRIVATE, change::PRIOR_IDENTITY]);
    }
    if change.is_skeleton() {
        request = values::write(&request, change::PRIOR_STATE, &Value::Nil);
        request = values::write(&request, change::PLANNED_STATE, &change.config);
    }
    let key = digest(&(&request, provider.settings_digest()));
    if let Some(known) = provider.store.memory().plans.get(&key) {
        return Some(known.clone());
    }
    let asking = provider.inner.ask(call.with(request));
    let answer = if provider.is_modelled() { in_time(provider, key, asking).await? } else { asking.await }.ok()?;
    if wire::has_errors(&answer, planned::DIAGNOSTICS) || values::read(&answer, planned::STATE).is_nil() {
        return None;
    }
    if is_new && provider.is_dry() || provider.is_modelled() {
        provider.store.memory().plans.insert(key, answer.clone());
    }
    Some(answer)
}

/// A provider may parse an id while it plans, or look it up. It does neither for one that is unknown, as a real id of the
/// same apply would be.
async fn plan_without_made_up_values(
    provider: &StoreProvider,
    call: &ProviderRequest,
    change: &ResourceChange,
) -> Option<Bytes> {
    let is_made_up = |value: &Value| value.as_str().is_some_and(|text| has_generated(text) || has_token(text));
    let hidden: Vec<(&str, &Value)> = values::entries(&change.config).filter(|(_, value)| is_made_up(value)).collect();
    let mut request = call.request.clone();
    for field in [change::CONFIG, change::PLANNED_STATE] {
        let mut state = values::read(&request, field);
        for (name, _) in &hidden {
            values::set(&mut state, name, values::unknown());
        }
        request = values::write(&request, field, &state);
    }
    let answer = providers_plan(provider, &call.with(request), change, true).await?;
    let mut state = values::read(&answer, planned::STATE);
    for (name, value) in hidden {
        values::set(&mut state, name, value.clone());
    }
    Some(values::write(&answer, planned::STATE, &state))
}

/// `None` if the answer to the plan with this digest is overdue, now or the last time.
async fn in_time<T>(provider: &StoreProvider, key: u64, asking: impl Future<Output = T>) -> Option<T> {
    if provider.store.memory().overdue.contains(&key) {
        return None;
    }
    let answer = tokio::time::timeout(MODELLED_DEADLINE, asking).await.ok();
    provider.store.memory().overdue.extend(answer.is_none().then_some(key));
    answer
}

/// The tool plans again once the arguments are known, and what is known now must not change then.
fn with_unknown_results(provider: &StoreProvider, type_name: &str, mut state: Value) -> Result<Value, Status> {
    for (name, member) in provider.block(Mode::Managed, type_name)? {
        if member.is_write_only {
            values::set(&mut state, name, Value::Nil);
        } else if member.is_computed && state[name.as_str()].is_nil() {
            values::set(&mut state, name, values::unknown());
        }
    }
    Ok(state)
}

fn filled_resource(
    provider: &StoreProvider,
    change: &ResourceChange,
    blanks: Blanks,
    mut state: Value,
) -> Result<Value, Status> {
    if change.prior.is_nil() {
        defaults::set(&mut state, &change.type_name, provider.block(Mode::Managed, &change.type_name)?, blanks);
    }
    // An object that is made again gets another id, which is how a replacement reaches what depends on it.
    let is_later = provider.store.stage() >= StoreStage::Planning;
    let seed = format!("{is_later} {}", values::settings_of(&change.config));
    provider.filled((Mode::Managed, &change.type_name), blanks, &seed, state, &[&change.config, &change.prior])
}

pub(super) async fn apply(provider: &StoreProvider, call: ProviderRequest) -> Result<Bytes, Status> {
    let (change, stage) = (ResourceChange::of(&call), provider.store.stage());
    // What the earlier configuration imports was there before the change, so a server should have it.
    let is_imported =
        provider.store.memory().skeletons.contains(&digest(&emulated_key(&change.type_name, &change.prior)));
    let is_to_be_made = is_imported
        && change.mark.is_some()
        && !provider.is_dry()
        && !provider.is_modelled()
        && stage < StoreStage::Planning;
    if takes(provider, &change) && !is_to_be_made {
        let answer = keep(provider, &change)?;
        let operation = || operation_of(&call, &change, &values::read(&answer, applied::STATE));
        let refusal = racing::ask(provider, StoreStage::Trials, operation).await.err();
        return Ok(refusal.map_or(answer, |words| racing::failure(applied::DIAGNOSTICS, &words)));
    }
    let call = if is_to_be_made { as_create(provider, &call, &change).await? } else { call };
    let mut answer = provider.inner.ask(call.clone()).await;
    let mut has_failed = answer.as_ref().map_or(true, |answer| wire::has_errors(answer, applied::DIAGNOSTICS));
    if has_failed
        && stage < StoreStage::Planning
        && let Some(created) = backups::create_without(provider, &call).await
    {
        (answer, has_failed) = (Ok(created), false);
    }
    if has_failed && (is_to_be_made || stage == StoreStage::BeforeOnStore) && !stays_here(&change.type_name) {
        provider.store.memory().report.has_fallen_back = true;
        return keep(provider, &change);
    }
    if let (Ok(answer), true) = (&answer, !has_failed && stage < StoreStage::Planning && is_in_aws(&change.type_name)) {
        remember(provider, &change, &values::read(answer, applied::STATE));
    }
    answer
}

/// `state` is what the operation leaves.
fn operation_of(call: &ProviderRequest, change: &ResourceChange, state: &Value) -> CloudOperation {
    let [old, new] = [&change.prior, state].map(|state| racing::resource(call, state));
    if state.is_nil() {
        CloudOperation::Destroy(old)
    } else if change.prior.is_nil() {
        CloudOperation::Create(new)
    } else if change.is_skeleton() {
        // An imported object is taken to be as its configuration says.
        CloudOperation::Update(new.clone(), new)
    } else {
        CloudOperation::Update(old, new)
    }
}

/// The call that creates the object of a skeleton.
async fn as_create(
    provider: &StoreProvider,
    call: &ProviderRequest,
    change: &ResourceChange,
) -> Result<ProviderRequest, Status> {
    let request = values::write(&wire::without(&call.request, &[change::PRIVATE]), change::PRIOR_STATE, &Value::Nil);
    let asking = values::write(&request, change::PLANNED_STATE, &change.config);
    let plan = provider.inner.ask(ProviderRequest::new(&call.path.replace("Apply", "Plan"), asking)).await?;
    let request = values::write(&request, change::PLANNED_STATE, &values::read(&plan, planned::STATE));
    Ok(call.with(wire::with_field(&request, change::PRIVATE, &protobuf::field(&plan, planned::PRIVATE))))
}

/// Carries the operation out on the store.
fn keep(provider: &StoreProvider, change: &ResourceChange) -> Result<Bytes, Status> {
    let state = match &change.planned {
        Value::Nil => Value::Nil,
        planned => filled_resource(provider, change, Blanks::Unknown, planned.clone())?,
    };
    provider.store.memory().builds.insert(provider.backing.schema.build.clone());
    let mark = Mark { config: change.config.clone(), settings: provider.settings_digest() };
    let answer = MessageWriter::new().bytes(applied::PRIVATE, &mark.to_bytes()).number(applied::LEGACY_TYPE_SYSTEM, 1);
    Ok(values::write(&answer.done(), applied::STATE, &state))
}

/// Takes note of what the emulator has made for the earlier configuration.
fn remember(provider: &StoreProvider, change: &ResourceChange, state: &Value) {
    let (config, settings) = (change.config.clone(), provider.settings_digest());
    let mut memory = provider.store.memory();
    let names = ["id", "arn", "name"].into_iter().filter_map(|name| state[name].as_str());
    let tags = values::entries(&state["tags"]).filter_map(|(_, tag)| tag.as_str());
    memory.made.extend(names.chain(tags).map(str::to_owned));
    let emulated = Emulated { config, settings, baseline: None, has_drifted: false };
    memory.emulated.entry(emulated_key(&change.type_name, state)).or_default().push(emulated);
}

pub(super) async fn read(provider: &StoreProvider, call: ProviderRequest) -> Result<Bytes, Status> {
    let (private, type_name) = (protobuf::field(&call.request, read::PRIVATE), call.type_name());
    let current = values::read(&call.request, read::CURRENT_STATE);
    if let Some(mark) = Mark::read(&private) {
        return Ok(read_on_the_store(provider, &call, current, mark).await);
    }
    let answer = provider.inner.ask(call).await?;
    let (state, key) = (values::read(&answer, found::STATE), emulated_key(&type_name, &current));
    // A create that has failed leaves a tainted object. If that cannot be read, it is made again, on the store.
    if provider.store.stage() == StoreStage::BeforeOnStore
        && wire::has_errors(&answer, found::DIAGNOSTICS)
        && !stays_here(&type_name)
    {
        return Ok(found_answer(&Value::Nil, &[]));
    }
    let unconfirmed = provider.store.memory().unconfirmed.remove(&digest(&key));
    if let Some(id) = unconfirmed
        && (state.is_nil() || wire::has_errors(&answer, found::DIAGNOSTICS))
    {
        let (state, private) = skeleton_of(provider, &type_name, &id)?;
        return Ok(found_answer(&state, &private));
    }
    let mut memory = provider.store.memory();
    let (is_a_trial, now) = (memory.stage == StoreStage::Trials, digest(&values::packed(&state)));
    for emulated in memory.emulated.get_mut(&key).into_iter().flatten() {
        if !is_a_trial {
            emulated.baseline = Some(now);
        }
        emulated.has_drifted = emulated.baseline != Some(now);
    }
    Ok(answer)
}

async fn read_on_the_store(
    provider: &StoreProvider,
    call: &ProviderRequest,
    mut state: Value,
    mut mark: Mark,
) -> Bytes {
    match racing::ask(provider, StoreStage::Trials, || CloudOperation::Read(racing::resource(call, &state))).await {
        Err(words) => racing::failure(found::DIAGNOSTICS, &words),
        Ok(reply) if reply.is_gone => found_answer(&Value::Nil, &[]),
        Ok(reply) => {
            // What the list now has does not matter. With none, the next plan sets it again, unless it ignores that.
            for list in &reply.drifted {
                values::set(&mut state, list, Value::Nil);
                values::set(&mut mark.config, list, Value::Nil);
            }
            found_answer(&state, &mark.to_bytes())
        }
    }
}

/// An `import` block says that its object exists. If no server has it, the store does.
pub(super) async fn import(provider: &StoreProvider, call: ProviderRequest) -> Result<Bytes, Status> {
    let key @ (type_name, id) = &(call.type_name(), protobuf::text(&call.request, import::ID));
    provider.store.memory().report.imports.insert(key.clone());
    if !provider.is_dry() && !provider.is_modelled() {
        let answer = provider.inner.ask(call).await?;
        if !provider.store.settings().imports.contains(key) {
            return Ok(answer);
        } else if !wire::has_errors(&answer, imported::DIAGNOSTICS) {
            // Most providers only pass the id on, and it is the read that finds nothing.
            let state = values::read(&protobuf::field(&answer, imported::RESOURCES), imported::STATE);
            provider.store.memory().unconfirmed.insert(digest(&emulated_key(type_name, &state)), id.clone());
            return Ok(answer);
        }
    }
    let (state, private) = skeleton_of(provider, type_name, id)?;
    let resource =
        MessageWriter::new().bytes(TYPE_NAME, type_name.as_bytes()).bytes(imported::PRIVATE, &private).done();
    Ok(MessageWriter::new().bytes(imported::RESOURCES, &values::write(&resource, imported::STATE, &state)).done())
}

fn skeleton_of(provider: &StoreProvider, type_name: &str, id: &str) -> Result<(Value, Bytes), Status> {
    let mut state = skeleton(provider.block(Mode::Managed, type_name)?);
    values::set(&mut state, "id", if provider.is_stub() { values::dynamic(&id.into()) } else { id.into() });
    let mut memory = provider.store.memory();
    memory.report.has_fallen_back = true;
    memory.skeletons.insert(digest(&emulated_key(type_name, &state)));
    Ok((state, Mark { config: Value::Nil, settings: 0 }.to_bytes()))
}

pub(super) async fn upgrade(provider: &StoreProvider, call: ProviderRequest) -> Result<Bytes, Status> {
    let as_it_is = as_found(&protobuf::field(&call.request, upgrade::RAW_STATE));
    let has_the_build = provider.store.memory().builds.contains(&provider.backing.schema.build);
    if provider.is_stub() || has_the_build && (provider.is_dry() || provider.is_modelled()) {
        return Ok(as_it_is);
    }
    // A manifest whose kind the cluster lacks is on the store, and the provider cannot even read its state.
    let may_be_stored =
        is_planned_remotely(&call.type_name()) && (provider.is_dry() || provider.store.report().has_fallen_back);
    let answer = provider.inner.ask(call).await?;
    Ok(if may_be_stored && wire::has_errors(&answer, found::DIAGNOSTICS) { as_it_is } else { answer })
}

/// For a `moved` block between two types.
pub(super) async fn move_state(provider: &StoreProvider, call: ProviderRequest) -> Result<Bytes, Status> {
    let Some(mark) = Mark::read(&protobuf::field(&call.request, moving::SOURCE_PRIVATE)) else {
        return provider.inner.ask(call).await;
    };
    if provider.is_stub() {
        let (state, private) =
            skeleton_of(provider, &protobuf::text(&call.request, moving::TARGET_TYPE_NAME), "moved")?;
        return Ok(found_answer(&state, &private));
    }
    let answer = provider.inner.ask(call.with(wire::without(&call.request, &[moving::SOURCE_PRIVATE]))).await?;
    Ok(wire::with_field(&answer, found::PRIVATE, &mark.to_bytes()))
}

fn emulated_key(type_name: &str, state: &Value) -> (String, String) {
    (type_name.to_owned(), values::text(&state["id"]).or(state["arn"].as_str()).unwrap_or_default().to_owned())
}

/// The tool then tolerates a plan that differs from the configuration, as it does for the older SDK.
fn plan_answer(state: &Value, private: &[u8]) -> MessageWriter {
    let state = values::write(&Bytes::new(), planned::STATE, state);
    MessageWriter::starting_with(&state).bytes(planned::PRIVATE, private).number(planned::LEGACY_TYPE_SYSTEM, 1)
}

fn found_answer(state: &Value, private: &[u8]) -> Bytes {
    values::write(&MessageWriter::new().bytes(found::PRIVATE, private).done(), found::STATE, state)
}

/// A state from the state file, unchanged. The protocol takes a value as JSON too.
fn as_found(raw_state: &Bytes) -> Bytes {
    MessageWriter::new().bytes(found::STATE, &values::of_json_text(&protobuf::field(raw_state, upgrade::JSON))).done()
}
