//! A strategy with its names resolved against the kinds that a server has.

use std::collections::HashMap;
use std::sync::Arc;

use applyrace_scenarios::format::{Action, COMPUTED, Operation, ResourceType};
use applyrace_scenarios::{Error, Expression, Manifest, ObjectRef, Plan, Query, Strategy};
use serde_json::{Value, json};

use crate::check;
use crate::gate::ADMINS;
use crate::json::{entries, items};
use crate::search::Footprint;
use crate::server::{Kind, Kinds, Target, Unresolved, cloud_definition, known};

pub(crate) struct Stage {
    pub(crate) strategy: Strategy,
    pub(crate) kinds: Kinds,
    pub(crate) manifests: Vec<(Target, Manifest)>,
    /// Each operation's `when`, with its actor's name and its own.
    pub(crate) triggers: Vec<(String, String, Expression)>,
    /// What each `always` invariant and each trigger reads.
    pub(crate) watched: Vec<Footprint>,
    /// Whether deletions are finished at once. That saves orders where nothing could meet a half-deleted object.
    pub(crate) has_prompt_controllers: bool,
    targets: HashMap<ObjectRef, Target>,
    /// The expressions in scripts' bodies, by their text.
    computed: HashMap<String, Expression>,
}

impl Stage {
    pub(crate) fn new(strategy: &Strategy, server_kinds: &Kinds) -> Result<Self, Error> {
        let plan = &strategy.plan;
        let manifests = implied_manifests(strategy).chain(strategy.manifests.iter().cloned()).collect::<Vec<_>>();
        let mut kinds = server_kinds.clone();
        kinds.add(known::ACCESS_ENTRY.clone());
        let bodies = operations(plan).flat_map(|operation| {
            let steps = operation.steps.iter().flatten().map(|step| &step.body);
            operation.resource().map(|resource| &resource.body).into_iter().chain(steps).map(|body| json!(body))
        });
        for definition in manifests.iter().map(|manifest| manifest.object.clone()).chain(bodies) {
            let Some(stored) = Kind::of_definition(&definition) else { continue };
            let served = items(&definition["spec"]["versions"]).iter().filter(|version| version["served"] == true);
            for version in
                [stored.version.as_str()].into_iter().chain(served.filter_map(|version| version["name"].as_str()))
            {
                kinds.add(Arc::new(Kind { version: version.to_owned(), ..stored.clone() }));
            }
        }
        let manifests = located(&manifests, &kinds)?;

        let mut targets = HashMap::new();
        let place = |object: &ObjectRef| strategy.place_of(&[&object.kind, object.name.as_deref().unwrap_or_default()]);
        for object in named_objects(plan) {
            let target =
                kinds.resolve(object).map_err(|Unresolved { cause, help }| place(object).error(cause, help))?;
            targets.insert(object.clone(), target);
        }
        for resource in operations(plan).filter_map(Operation::resource) {
            if let Some(kind) = kind_managed_by(resource.kind).filter(|kind| !targets[&resource.object].is(kind)) {
                let cause = format!("this type manages a {}, and `{}` is not one", kind.name, resource.object);
                return Err(
                    place(&resource.object).error(cause, "use `type: kubernetes_manifest`, which manages any kind")
                );
            }
        }

        let triggers = (plan.cast())
            .flat_map(|(_, actor, definition)| {
                definition.operations.iter().map(move |(name, operation)| (actor, name, operation))
            })
            .filter_map(|(actor, name, operation)| Some((actor.clone(), name.clone(), operation.when.clone()?)))
            .collect();
        let mut stage = Self {
            strategy: strategy.clone(),
            kinds,
            manifests,
            triggers,
            watched: Vec::new(),
            has_prompt_controllers: false,
            targets,
            computed: HashMap::new(),
        };
        for step in operations(plan).flat_map(|operation| operation.steps.iter().flatten()) {
            compile(&json!(step.body), &mut stage.computed);
        }
        let always = plan.invariants.values().flat_map(|invariant| &invariant.always);
        stage.watched =
            always.chain(stage.triggers.iter().map(|(_, _, when)| when)).map(|e| check::reads(&stage, e)).collect();
        Ok(stage)
    }

    pub(crate) fn plan(&self) -> &Plan {
        &self.strategy.plan
    }

    /// `object` is one that the plan names, and all of those were resolved at the start.
    pub(crate) fn target(&self, object: &ObjectRef) -> &Target {
        &self.targets[object]
    }

    pub(crate) fn computed(&self, text: &str) -> Option<&Expression> {
        self.computed.get(text)
    }
}

/// The file's checks have refused any that does not compile.
fn compile(body: &Value, computed: &mut HashMap<String, Expression>) {
    if let Some(text) = body[COMPUTED].as_str().filter(|text| !computed.contains_key(*text)) {
        computed.extend(Expression::try_from(text.to_owned()).map(|expression| (text.to_owned(), expression)));
    }
    entries(body).map(|(_, value)| value).chain(items(body)).for_each(|value| compile(value, computed));
}

/// Each manifest, with the object that it stands for.
pub(crate) fn located(manifests: &[Manifest], kinds: &Kinds) -> Result<Vec<(Target, Manifest)>, Error> {
    let locate = |manifest: &Manifest| match kinds.of_manifest(&manifest.object) {
        Ok(kind) => Ok((Target::of(kind, &manifest.object), manifest.clone())),
        Err(Unresolved { cause, help }) => Err(manifest.place.error(cause, help)),
    };
    manifests.iter().map(locate).collect()
}

fn operations(plan: &Plan) -> impl Iterator<Item = &Operation> {
    plan.cast().flat_map(|(_, _, actor)| actor.operations.values())
}

fn named_objects(plan: &Plan) -> impl Iterator<Item = &ObjectRef> {
    let resources = operations(plan).filter_map(Operation::resource).map(|resource| &resource.object);
    let actions =
        operations(plan).flat_map(|operation| operation.steps.iter().flatten()).flat_map(|step| step.actions());
    let called = actions.filter_map(|action| if let Action::Call(_, object) = action { Some(object) } else { None });
    let matches =
        plan.rules.values().map(|rule| &rule.requests).chain(plan.faults.values().map(|fault| &fault.requests));
    let asked = plan.conditions().flat_map(Expression::queries).filter_map(Query::object);
    resources.chain(called).chain(matches.flat_map(|requests| &requests.object)).chain(asked)
}

fn kind_managed_by(resource: ResourceType) -> Option<&'static Arc<Kind>> {
    match resource {
        ResourceType::ConfigMap | ResourceType::ConfigMapData => Some(&known::CONFIG_MAP),
        ResourceType::Namespace => Some(&known::NAMESPACE),
        ResourceType::Service => Some(&known::SERVICE),
        ResourceType::Ingress => Some(&known::INGRESS),
        ResourceType::Manifest | ResourceType::Cloud => None,
    }
}

/// The objects that `cloud` and `accessEntry` stand for.
fn implied_manifests(strategy: &Strategy) -> impl Iterator<Item = Manifest> {
    let plan = &strategy.plan;
    let definitions =
        plan.cloud.iter().filter(|kind| **kind != known::ACCESS_ENTRY.name).map(|kind| cloud_definition(kind));
    let entries = plan.identities.iter().filter(|(_, identity)| identity.access_entry).map(|(name, identity)| {
        let name = name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        Target::one(&known::ACCESS_ENTRY, None, &name)
            .manifest(json!({"spec": {"principalArn": identity.principal, "groups": [ADMINS]}}))
    });
    definitions.chain(entries).map(|object| Manifest { object, manager: None, place: strategy.place() })
}
