//! Which real object each resource of a plan is, and which others it names, for any type of any provider.
//!
//! The table of types is asked first. For a type that it lacks, the arguments' own names are the guide: `name` is the
//! object's name, and `zone_id` is what it belongs to. Where that leaves doubt, two objects may be the same.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use applyrace_model::cloud::IdentitySchemas;
use applyrace_model::json::{entries, items};
use applyrace_model::providers::{is_in_cluster, name_in, stays_here};
use applyrace_model::resource_types::{naming_arguments, words};
use applyrace_model::{ObjectId, System};
use serde_json::Value;

use super::SIDES;
use crate::analysis::{BlockNode, Flow, Influence, ValueSource, reach_from};
use crate::object::{self, modelled::ModelledPlan};
use crate::plan::{Action, Change, Plan, Side, address};
use crate::succession::goes;

/// The arguments that say what an object belongs to, besides those with one of the endings.
const PARENTS: [&str; 14] = [
    "bucket",
    "cluster",
    "domain",
    "email",
    "group",
    "member",
    "principal",
    "project",
    "repository",
    "role",
    "rule",
    "user",
    "username",
    "zone",
];
const PARENT_ENDINGS: [&str; 5] = ["_id", "_arn", "_name", "_url", "_identifier"];

/// What is written there names nothing that a request needs.
pub(super) const PROSE: [&str; 6] = ["tags", "tags_all", "labels", "description", "comment", "alarm_description"];

/// One argument that tells objects apart.
#[derive(Clone, Debug)]
pub(super) struct NamingArgument {
    pub(super) argument: String,
    pub(super) text: String,
    /// The placeholders that are a part of it.
    pub(super) placeholders: BTreeSet<ValueSource>,
}

/// One resource, on one side on which it exists.
pub(super) struct PlannedObject<'p> {
    /// The position of the resource's change in the plan.
    pub(super) position: usize,
    pub(super) change: &'p Change,
    pub(super) side: Side,
    pub(super) block: String,
    pub(super) node: Option<&'p BlockNode>,
    /// The objects that the table of types gives.
    pub(super) claims: Vec<ObjectId>,
    pub(super) name: Option<NamingArgument>,
    pub(super) parents: Vec<NamingArgument>,
    /// The arguments that an update changes, and that a placeholder is a part of.
    guessed_edits: Vec<&'p str>,
}

pub(super) struct PlannedObjects<'p> {
    pub(super) plan: &'p Plan,
    pub(super) flows: &'p [Flow<'p>; 2],
    pub(super) all: Vec<PlannedObject<'p>>,
    pub(super) model: ModelledPlan<'p>,
    /// By each text that another resource could name them with.
    by_name: HashMap<String, Vec<usize>>,
    /// Two that may be the same have one of these in common.
    by_mark: HashMap<String, Vec<usize>>,
}

fn exists(change: &Change, side: Side) -> bool {
    if side == Side::Before { change.action != Action::Create } else { change.action != Action::Delete }
}

fn normalised(text: &str) -> String {
    text.trim_end_matches('.').to_lowercase()
}

impl<'p> PlannedObject<'p> {
    fn of(position: usize, change: &'p Change, side: Side, flow: &Flow<'p>) -> Self {
        let block = address::block(if side == Side::Before { change.earlier_address() } else { &change.address });
        // An object that is forgotten is still there afterwards.
        let known_on = if change.action == Action::Forget { Side::Before } else { side };
        let (node, values) = (flow.tree.nodes.get(&block), change.value(known_on));
        let claims: Vec<ObjectId> = object::claims(change, known_on).into_iter().map(|claim| claim.object).collect();
        let key = |argument: &str| {
            let value = values[argument]
                .as_str()
                .filter(|text| !text.is_empty() && node.is_none_or(|node| node.sets(argument)))?;
            Some(NamingArgument {
                argument: argument.to_owned(),
                text: normalised(value),
                placeholders: placeholders_in(flow, &block, argument),
            })
        };
        let (mut name, mut parents) = (None, Vec::new());
        if is_in_cluster(&change.resource_type) {
            let own = |object: &ObjectId| NamingArgument {
                argument: "name".to_owned(),
                text: object.to_string(),
                placeholders: BTreeSet::new(),
            };
            name = claims.last().map(own);
        } else if !stays_here(&change.resource_type) && !has_a_generated_name(node) {
            name = naming_arguments(&change.resource_type).iter().find_map(|argument| key(argument));
            let is_a_parent = |it: &&String| {
                PARENTS.contains(&it.as_str()) || PARENT_ENDINGS.iter().any(|ending| it.ends_with(ending))
            };
            parents =
                entries(values).map(|(argument, _)| argument).filter(is_a_parent).filter_map(|it| key(it)).collect();
        }
        let edits = entries(&change.after)
            .filter(|(it, value)| change.action == Action::Update && change.before[it] != **value);
        let guessed_edits =
            edits.map(|(it, _)| it.as_str()).filter(|it| !placeholders_in(flow, &block, it).is_empty()).collect();
        Self { position, change, side, block, node, claims, name, parents, guessed_edits }
    }

    pub(super) fn is_in_cluster(&self) -> bool {
        is_in_cluster(&self.change.resource_type)
    }

    pub(super) fn is_a_stub(&self) -> bool {
        self.node.and_then(BlockNode::resource).is_some_and(|resource| resource.is_stub)
    }

    /// Whether this is the side of a change that an operation acts on.
    pub(super) fn is_acted_on(&self) -> bool {
        if self.side == Side::Before { goes(self.change) } else { self.change.action.writes() }
    }

    pub(super) fn goes(&self) -> bool {
        self.side == Side::Before && goes(self.change)
    }

    pub(super) fn names(&self) -> BTreeSet<String> {
        if stays_here(&self.change.resource_type) {
            return BTreeSet::new();
        } else if self.is_in_cluster() {
            return self.claims.iter().map(|object| normalised(object.name())).collect();
        }
        let values = self.change.value(self.side);
        let generated = ["id", "arn"].into_iter().filter_map(|attribute| values[attribute].as_str()).map(normalised);
        generated.chain(self.name.iter().map(|key| key.text.clone())).filter(|name| !name.is_empty()).collect()
    }

    /// The strings among its arguments, but its own name. With `Depth::Words`, also the words in each.
    pub(super) fn mentions(&self, depth: Depth) -> BTreeSet<String> {
        self.mentions_by_path(depth).into_iter().map(|(_, text)| text).collect()
    }

    /// The same, each with the path of its argument.
    pub(super) fn mentions_by_path(&self, depth: Depth) -> BTreeSet<(Vec<&'p str>, String)> {
        let is_written = |argument: &str| self.node.is_some_and(|node| node.sets(argument));
        let mut found = BTreeSet::new();
        for (argument, value) in entries(self.change.value(self.side)) {
            if is_written(argument) && self.name.as_ref().is_none_or(|name| name.argument != *argument) {
                collect(&[argument], value, depth, &mut found);
            }
        }
        found
    }

    fn marks(&self) -> Vec<String> {
        let (kind, mut marks) =
            (&self.change.resource_type, self.claims.iter().map(ToString::to_string).collect::<Vec<_>>());
        if self.is_in_cluster() || stays_here(kind) || has_a_generated_name(self.node) {
            return marks;
        }
        match &self.name {
            // A DNS record may be named with its zone or without.
            Some(name) => marks.push(format!("{} {}", name_in(kind), name.text.split('.').next().unwrap_or_default())),
            None if self.parents.is_empty() => marks.push(kind.clone()),
            None => marks.extend(self.parents.iter().map(|parent| format!("{} in {}", name_in(kind), parent.text))),
        }
        marks
    }

    /// What can be tagged is no mere setting of another object, so each create of it has made a new one.
    fn was_an_object_of_its_own(&self) -> bool {
        let before = &self.change.before;
        let is_the_earlier_one = self.side == Side::Before || !goes(self.change);
        let is_adopted = self.change.importing || words(&self.change.resource_type).next() == Some("default");
        is_the_earlier_one && !is_adopted && before.get("arn").is_some() && before.get("tags_all").is_some()
    }

    /// Whether it is an object of its own that is updated, and takes no value that the other has or had in that argument.
    fn is_updated_apart_from(&self, other: &Self) -> bool {
        fn scalars(value: &Value) -> Vec<&Value> {
            let all = if value.is_array() { items(value) } else { std::slice::from_ref(value) };
            all.iter().filter(|it| it.is_number() || it.is_string() || **it == true).collect()
        }
        let Change { action, before, after, after_unknown, .. } = self.change;
        let is_written = |argument: &str| self.node.is_none_or(|node| node.sets(argument));
        let may_take_any = entries(after_unknown).any(|(argument, marks)| {
            is_written(argument) && (*marks == true || items(marks).contains(&Value::Bool(true)))
        });
        let takes_one =
            entries(after).filter(|(argument, _)| !PROSE.contains(&argument.as_str())).any(|(argument, value)| {
                let theirs = [scalars(&other.change.before[argument]), scalars(&other.change.after[argument])].concat();
                scalars(value).iter().any(|it| theirs.contains(it) && !scalars(&before[argument]).contains(it))
            });
        let is_guessed = self.guessed_edits.iter().any(|it| !PROSE.contains(it) && !scalars(&after[it]).is_empty());
        !is_guessed && *action == Action::Update && self.was_an_object_of_its_own() && !may_take_any && !takes_one
    }

    fn may_be(&self, other: &Self) -> bool {
        if self.claims.iter().any(|claim| other.claims.contains(claim)) {
            return true;
        } else if !self.claims.is_empty() && !other.claims.is_empty() {
            return false;
        }
        let [own, theirs] = [self, other].map(|it| {
            words(&it.change.resource_type).map(|word| if word == "alb" { "lb" } else { word }).collect::<Vec<_>>()
        });
        match (&self.name, &other.name) {
            (Some(a), Some(b)) => {
                let is_within =
                    |a: &str, b: &str| a.strip_prefix(b).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
                (own.first(), own.last()) == (theirs.first(), theirs.last())
                    && (is_within(&a.text, &b.text) || is_within(&b.text, &a.text))
            }
            // Only what is written can come to clash with another object, as by taking its priority.
            (None, None) if self.goes() && self.was_an_object_of_its_own() && other.was_an_object_of_its_own() => false,
            (None, None) if self.is_updated_apart_from(other) && other.is_updated_apart_from(self) => false,
            (None, None) if self.parents.is_empty() => own == theirs && (self.goes() || other.goes()),
            (None, None) => {
                let differs =
                    |a: &NamingArgument| other.parents.iter().any(|b| a.argument == b.argument && a.text != b.text);
                let is_akin = own == theirs
                    || own.last() == theirs.last() && own.iter().filter(|word| theirs.contains(word)).count() > 1;
                is_akin && !self.parents.iter().any(differs)
            }
            _ => false,
        }
    }
}

fn has_a_generated_name(node: Option<&BlockNode>) -> bool {
    node.is_some_and(|node| {
        ["name_prefix", "bucket_prefix"].iter().any(|it| node.sets(it)) && !node.sets("name") && !node.sets("bucket")
    })
}

/// The placeholders that are a part of an argument's value.
pub(super) fn placeholders_in(flow: &Flow<'_>, block: &str, argument: &str) -> BTreeSet<ValueSource> {
    let taint = flow.of_arguments(block, |it| it.path[0] == argument);
    taint
        .into_iter()
        .filter(|(source, reach)| source.is_a_placeholder() && *reach == Influence::Content)
        .map(|(source, _)| source)
        .collect()
}

/// How far a string is looked into.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Depth {
    /// A string is taken whole, and an ARN also by its last part.
    Strings,
    /// Also by its words, as in a policy or a manifest.
    Words,
}

fn collect<'v>(path: &[&'v str], value: &'v Value, depth: Depth, found: &mut BTreeSet<(Vec<&'v str>, String)>) {
    let key = path.last().copied().unwrap_or_default();
    if PROSE.contains(&key) {
        return;
    }
    if let Some(text) = value.as_str() {
        let mut texts = vec![text];
        if depth == Depth::Words {
            texts.extend(text.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c)));
        } else if text.starts_with("arn:") {
            texts.extend(text.rsplit(['/', ':']).next());
        }
        found.extend(texts.into_iter().map(|text| (path.to_vec(), normalised(text))));
    }
    for (name, inner) in entries(value).filter(|(name, _)| key != "metadata" || *name != "name") {
        collect(&[path, &[name]].concat(), inner, depth, found);
    }
    for item in items(value) {
        collect(path, item, depth, found);
    }
}

impl<'p> PlannedObjects<'p> {
    pub(super) fn of(plan: &'p Plan, flows: &'p [Flow<'p>; 2], identities: IdentitySchemas) -> Self {
        let model = ModelledPlan::of(plan.changes().iter(), identities, |_, _| {});
        let mut objects =
            Self { plan, flows, model, all: Vec::new(), by_name: HashMap::new(), by_mark: HashMap::new() };
        for (position, change) in plan.changes().iter().enumerate() {
            for side in SIDES.into_iter().filter(|side| exists(change, *side)) {
                let (object, index) =
                    (PlannedObject::of(position, change, side, &flows[side as usize]), objects.all.len());
                for name in object.names() {
                    objects.by_name.entry(name).or_default().push(index);
                }
                for mark in object.marks() {
                    objects.by_mark.entry(mark).or_default().push(index);
                }
                objects.all.push(object);
            }
        }
        objects
    }

    pub(super) fn acted_on(&self) -> impl Iterator<Item = &PlannedObject<'p>> + Clone {
        self.all.iter().filter(|object| object.is_acted_on())
    }

    /// The objects of other resources that may be this very object.
    pub(super) fn namesakes<'o>(
        &'o self,
        object: &'o PlannedObject<'p>,
    ) -> impl Iterator<Item = &'o PlannedObject<'p>> {
        let candidates = object.marks().into_iter().flat_map(|mark| self.by_mark.get(&mark).into_iter().flatten());
        candidates
            .map(|index| &self.all[*index])
            .filter(|other| other.position != object.position && object.may_be(other))
    }

    /// The objects of other resources that it names.
    pub(super) fn named_by<'o>(
        &'o self,
        object: &'o PlannedObject<'p>,
        depth: Depth,
    ) -> impl Iterator<Item = &'o PlannedObject<'p>> {
        let named = object.mentions(depth).into_iter().flat_map(|name| self.by_name.get(&name).into_iter().flatten());
        named.map(|index| &self.all[*index]).filter(|other| other.position != object.position)
    }

    /// Whether the tool finishes one of two resources before it starts the other.
    pub(super) fn are_ordered(&self, one: &PlannedObject<'_>, other: &PlannedObject<'_>) -> bool {
        one.block != other.block && (self.depends_on(one, other) || self.depends_on(other, one))
    }

    pub(super) fn depends_on(&self, one: &PlannedObject<'_>, other: &PlannedObject<'_>) -> bool {
        if one.side == Side::Before {
            let stored = self.plan.stored_dependencies(&one.change.address);
            return stored.contains(&other.block) || stored.contains(&other.change.block());
        }
        let mut reached = BTreeSet::new();
        reach_from(self.flows[1].tree, &one.block, &mut reached);
        reached.contains(&other.change.block())
    }

    pub(super) fn stubs(&self) -> BTreeSet<String> {
        let is_a_stub = |object: &&PlannedObject<'_>| object.is_a_stub() || self.stub_module_of(object).is_some();
        self.all.iter().filter(is_a_stub).map(|object| object.change.address.clone()).collect()
    }

    /// The stub module that it is in, on either side.
    pub(super) fn stub_module_of<'o>(&self, object: &'o PlannedObject<'_>) -> Option<&'o str> {
        let mut calls = object.block.match_indices('.').map(|(at, _)| &object.block[..at]);
        calls.find(|call| {
            self.flows.iter().any(|flow| flow.tree.nodes.get(*call).is_some_and(BlockNode::is_a_stub_module))
        })
    }

    pub(super) fn guessed(&self) -> BTreeMap<String, String> {
        let mut guessed = BTreeMap::new();
        for object in self.acted_on() {
            let taint =
                self.flows[object.side as usize].of_arguments(&object.block, |argument| argument.is_for_provider());
            guessed.extend(
                taint
                    .into_keys()
                    .find(ValueSource::is_a_placeholder)
                    .map(|it| (object.change.address.clone(), it.to_string())),
            );
        }
        guessed
    }
}

/// Whether an object is of Kubernetes itself, and not a Helm release or an object of a cloud.
pub(super) fn is_of_kubernetes(object: &ObjectId) -> bool {
    object.kind.system == System::Kubernetes
}
