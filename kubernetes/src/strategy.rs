//! A strategy with its names resolved against the kinds that a server has.

use std::collections::HashMap;
use std::sync::Arc;

use applyrace_engine::api::{Caller, Credential, Token};
use applyrace_engine::history::World;
use applyrace_model::json::{entries, items};
use applyrace_model::{Error, Kind, Kinds, ObjectId, Time, Unresolved, known};
use applyrace_scenarios::format::{ADMIN, COMPUTED, Identity, Operation, ResourceType, ScriptAction, ScriptCall};
use applyrace_scenarios::{CelFunction, Expression, Manifest, ObjectRef, Operator, Spec, Strategy};
use serde_json::{Value, json};

use crate::api::cloud_definition;
use crate::api::identity::{self, ADMINS};

/// What stands around the API server.
#[derive(Clone, Default, PartialEq)]
pub struct Surroundings {
    /// The known operators. Of two entries for one finalizer, the first counts.
    pub operators: Vec<Operator>,
    /// The scenario's settings for the cluster and its controllers.
    pub world: World,
}

/// A strategy whose object names have been resolved.
pub struct ResolvedStrategy {
    /// What runs in the cluster beside the actors.
    pub surroundings: Surroundings,
    /// The strategy, as the scenario has it.
    pub spec: Spec,
    /// The server's kinds, and those that the strategy defines.
    pub kinds: Kinds,
    /// The objects to set up.
    pub manifests: Vec<(ObjectId, Manifest)>,
    targets: HashMap<ObjectRef, ObjectId>,
    /// The expressions in scripts' bodies, by their text.
    computed: HashMap<String, Expression>,
}

impl ResolvedStrategy {
    /// Resolves every name, or says which one cannot be.
    pub fn new(strategy: &Strategy, server_kinds: &Kinds) -> Result<Self, Error> {
        let spec = &strategy.spec;
        let manifests = implied_manifests(strategy).chain(strategy.manifests.iter().cloned()).collect::<Vec<_>>();
        let mut kinds = server_kinds.clone();
        kinds.add(known::ACCESS_ENTRY.clone());
        let bodies = operations(spec).flat_map(|operation| {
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
        for object in named_objects(spec) {
            let target =
                object.resolve(&kinds).map_err(|Unresolved { cause, help }| place(object).error(cause, help))?;
            targets.insert(object.clone(), target);
        }
        for resource in operations(spec).filter_map(Operation::resource) {
            if let Some(kind) = kind_managed_by(resource.kind).filter(|kind| !targets[&resource.object].is(kind)) {
                let cause = format!("this type manages a {}, and `{}` is not one", kind.name, resource.object);
                return Err(
                    place(&resource.object).error(cause, "use `type: kubernetes_manifest`, which manages any kind")
                );
            }
        }

        let mut computed = HashMap::new();
        for step in operations(spec).flat_map(|operation| operation.steps.iter().flatten()) {
            compile(&json!(step.body), &mut computed);
        }
        Ok(Self { surroundings: Surroundings::default(), spec: spec.clone(), kinds, manifests, targets, computed })
    }

    /// Whether one of the scenario's own stand-ins writes the object.
    pub(crate) fn leaves_to_a_stand_in(&self, object: &ObjectId) -> bool {
        let operations = self.spec.stand_ins.values().flat_map(|actor| actor.operations.values());
        let mut actions = operations.flat_map(|it| it.steps.iter().flatten()).flat_map(|step| step.actions());
        actions.any(|action| match action {
            ScriptAction::Call(call, named) => {
                !matches!(call, ScriptCall::Get | ScriptCall::Wait) && self.target(named).covers(object)
            }
            ScriptAction::Sleep(_) | ScriptAction::Fail(_) => false,
        })
    }

    /// The credential of an identity's name or an ARN. A token is new at the start, and nobody's.
    pub(crate) fn credential(&self, who: &str) -> Credential {
        let token = |principal: &str| {
            let (principal, holder) = (principal.to_owned(), String::new());
            Credential::Token(Token { principal, holder, made: Time::ZERO, age: Time::ZERO, is_renewed: false })
        };
        match self.spec.identities.get(who) {
            Some(Identity { principal: Some(principal), .. }) => token(principal),
            Some(Identity { service_account: Some(account), .. }) => {
                Credential::Fixed(identity::service_account(account))
            }
            Some(Identity { user, groups, .. }) => {
                Credential::Fixed(Caller { user: user.clone().unwrap_or_default(), groups: groups.clone() })
            }
            None if who == ADMIN => Credential::Fixed(identity::admin()),
            None => token(who),
        }
    }

    /// `object` is one that the spec names, and all of those were resolved at the start.
    pub(crate) fn target(&self, object: &ObjectRef) -> &ObjectId {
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
    for value in entries(body).map(|(_, value)| value).chain(items(body)) {
        compile(value, computed);
    }
}

/// Each manifest, with the object that it stands for.
pub fn located(manifests: &[Manifest], kinds: &Kinds) -> Result<Vec<(ObjectId, Manifest)>, Error> {
    let locate = |manifest: &Manifest| match kinds.of_manifest(&manifest.object) {
        Ok(kind) => Ok((ObjectId::of(kind, &manifest.object), manifest.clone())),
        Err(Unresolved { cause, help }) => Err(manifest.place.error(cause, help)),
    };
    manifests.iter().map(locate).collect()
}

fn operations(spec: &Spec) -> impl Iterator<Item = &Operation> {
    spec.all_actors().flat_map(|(_, _, actor)| actor.operations.values())
}

fn named_objects(spec: &Spec) -> impl Iterator<Item = &ObjectRef> {
    let resources = operations(spec).filter_map(Operation::resource).map(|resource| &resource.object);
    let actions =
        operations(spec).flat_map(|operation| operation.steps.iter().flatten()).flat_map(|step| step.actions());
    let called =
        actions.filter_map(|action| if let ScriptAction::Call(_, object) = action { Some(object) } else { None });
    let matches =
        spec.rules.values().map(|rule| &rule.requests).chain(spec.faults.values().map(|fault| &fault.requests));
    let asked = spec.conditions().flat_map(Expression::queries).filter_map(CelFunction::object);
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
    let spec = &strategy.spec;
    let definitions =
        spec.cloud.iter().filter(|kind| **kind != known::ACCESS_ENTRY.name).map(|kind| cloud_definition(kind));
    let entries = spec.identities.iter().filter(|(_, identity)| identity.access_entry).map(|(name, identity)| {
        let name = name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        ObjectId::one(&known::ACCESS_ENTRY, None, &name)
            .manifest(json!({"spec": {"principalArn": identity.principal, "groups": [ADMINS]}}))
    });
    definitions.chain(entries).map(|object| Manifest { object, manager: None, place: strategy.place() })
}
