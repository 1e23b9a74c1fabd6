//! What the model of a cloud can vouch for in a plan. A race settles that, and the rest needs a row in the table of types.

use std::collections::{BTreeSet, HashMap};

use applyrace_model::ReasonKind;
use applyrace_model::cloud::{CloudEntry, Era, KeyBasis, KeyMatch, Tie, declared_ties, share_objects};
use applyrace_model::json::entries;
use applyrace_model::placeholder::has_generated;
use applyrace_model::providers::{ProviderRole, role_of};
use applyrace_model::resource_types::words;
use applyrace_model::type_table::{self, SecondCreate, TypeRow, is_empty, path_in};
use serde_json::{Value, json};

use super::VerdictBlocker;
use super::objects::{Depth, PlannedObject, PlannedObjects, placeholders_in};
use crate::object::modelled::{ModelledPlan, ModelledVersion};
use crate::plan::Action;

/// What a race on the store can tell of a hazard.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum StoreInsight {
    /// Nothing.
    #[default]
    None,
    /// Nothing, though one of AWS's rules may be about it. With the emulator it is no hazard.
    LacksAwsRules,
    /// How it ends.
    Settles,
    /// Nothing, unless the user adds rows like these.
    Lacks(String),
}

fn version<'m>(objects: &'m PlannedObjects<'_>, object: &PlannedObject<'_>) -> Option<&'m ModelledVersion<'m>> {
    objects.model.at(object.position, object.side)
}

/// A resource that only sets a list has no key of its own, and its list has the table's.
fn basis(version: &ModelledVersion<'_>) -> KeyBasis {
    version.claims.own.as_ref().map_or(KeyBasis::Table, |own| own.basis)
}

/// The type's row, or a first guess at it.
fn row_of(object: &PlannedObject<'_>) -> TypeRow {
    let kind = &object.change.resource_type;
    let mut row = type_table::row(kind).cloned().unwrap_or_default();
    if row.noun.is_empty() {
        row.noun = words(kind).collect::<Vec<_>>().join(" ");
    }
    if row.again.is_none() && row.key.is_empty() {
        row.key = object.parents.iter().chain(&object.name).map(|it| it.argument.clone()).collect();
        row.key.dedup();
    }
    row.again = row.again.or(Some(if row.key.is_empty() { SecondCreate::Another } else { SecondCreate::Fails }));
    row
}

/// Rows as a user would write them, on one line.
fn written(rows: impl IntoIterator<Item = (String, TypeRow)>) -> StoreInsight {
    let without_defaults = |row: TypeRow| -> Value {
        entries(&json!(row)).filter(|(_, it)| !is_empty(it)).map(|(key, it)| (key, it.clone())).collect()
    };
    let types: Value = rows.into_iter().map(|(kind, row)| (kind, without_defaults(row))).collect();
    StoreInsight::Lacks(format!("types: {}", types.to_string().replace('"', "").replace(':', ": ").replace(',', ", ")))
}

fn lacking_rows<'o>(objects: impl IntoIterator<Item = &'o PlannedObject<'o>>) -> StoreInsight {
    written(objects.into_iter().map(|it| (it.change.resource_type.clone(), row_of(it))))
}

/// For a resource that is replaced.
pub(super) fn of_replacement(objects: &PlannedObjects<'_>, object: &PlannedObject<'_>) -> StoreInsight {
    // Whatever AWS has left of the old object, such a create cannot clash with it.
    let overwrites =
        type_table::row(&object.change.resource_type).is_some_and(|row| row.again == Some(SecondCreate::Overwrites));
    match version(objects, object).map(basis) {
        None if overwrites && object.change.action == Action::DeleteThenCreate => StoreInsight::Settles,
        None => StoreInsight::None,
        Some(KeyBasis::Unknown) => lacking_rows([object]),
        Some(_) => StoreInsight::Settles,
    }
}

/// For two resources that may be one object, or of which one takes the other's place.
pub(super) fn of_pair(objects: &PlannedObjects<'_>, pair: [&PlannedObject<'_>; 2]) -> StoreInsight {
    let [Some(one), Some(other)] = pair.map(|it| version(objects, it)) else { return StoreInsight::None };
    let keys = one.claims.own.as_ref().zip(other.claims.own.as_ref());
    let have_one_key = keys.is_some_and(|(one, other)| one.key == other.key && one.basis == KeyBasis::Arguments);
    if have_one_key || basis(one).max(basis(other)) <= KeyBasis::IdentitySchema {
        return StoreInsight::Settles;
    }
    lacking_rows(
        pair.into_iter().filter(|it| version(objects, it).is_some_and(|it| basis(it) > KeyBasis::IdentitySchema)),
    )
}

/// For a resource that has the name or the id of another among its arguments.
pub(super) fn of_reference(
    objects: &PlannedObjects<'_>,
    user: &PlannedObject<'_>,
    used: &PlannedObject<'_>,
) -> StoreInsight {
    // An API server does not ask a cloud what is there, nor the other way round.
    let is_in_a_cloud = |it: &PlannedObject<'_>| role_of(&it.change.resource_type) == Some(ProviderRole::Modelled);
    if user.is_in_cluster() && is_in_a_cloud(used) || used.is_in_cluster() && is_in_a_cloud(user) {
        return StoreInsight::Settles;
    }
    let (Some(version), Some(target)) = (version(objects, user), version(objects, used)) else {
        return StoreInsight::None;
    };
    let (ties, kind) = (declared_ties(&version.resource), &used.change.resource_type);
    let parents = declared_ties(&target.resource);
    let is_named_after_its_parent =
        used.name.as_ref().is_some_and(|name| parents.iter().any(|(_, path, _)| *path == name.argument));
    let is_tied = |argument: &str| {
        let is_its_path = |path: &str| path.split('.').next() == Some(argument);
        let is_a_list = version.claims.lists.iter().any(|list| list.attribute == argument && !list.members.is_empty());
        let of_members = version.claims.members().filter(|_| is_a_list).flat_map(|it| declared_ties(&it.resource));
        let own = ties.iter().filter(|(_, path, _)| is_its_path(path)).cloned();
        own.chain(of_members).any(|(.., types)| types.iter().any(|it| share_objects(it, kind)))
    };
    // A name alone is a reference only in an argument that no row explains, and that fits the other's type or comes from it.
    let is_a_reference = |path: &[&str], text: &str| {
        let fits = path
            .iter()
            .flat_map(|it| it.split('_'))
            .any(|own| words(kind).any(|word| own.trim_end_matches('s') == word));
        let is_an_entry = version.claims.lists.iter().any(|list| {
            list.attribute == path[0] && list.members.iter().any(|it| share_objects(&it.resource.resource_type, kind))
        });
        let is_explained = is_an_entry || ties.iter().any(|(_, tied, _)| *tied == path.join("."));
        used.change.value(used.side)["id"].as_str().is_some_and(|id| id.eq_ignore_ascii_case(text) && has_generated(id))
            || !is_explained && !is_named_after_its_parent && (fits || objects.depends_on(user, used))
    };
    let (names, mut row) = (used.names(), row_of(user));
    let mut mentions = user.mentions_by_path(Depth::Words).into_iter();
    let untied = mentions.find(|(path, text)| names.contains(text) && !is_tied(path[0]) && is_a_reference(path, text));
    let Some((path, _)) = untied else { return StoreInsight::Settles };
    row.keeps.entry(path.join(".")).or_default().push(kind.clone());
    let of_target = (basis(target) > KeyBasis::Table).then(|| (kind.clone(), row_of(used)));
    written(of_target.into_iter().chain([(user.change.resource_type.clone(), row)]))
}

/// Whether two resources that both write one object give it different settings, other than switches.
fn disagree(one: &CloudEntry, other: &CloudEntry, is_written: impl Fn(&str) -> bool) -> bool {
    let row = type_table::row(&one.resource.resource_type);
    let is_in_key = |name: &String| row.is_some_and(|row| row.key.contains(name) || row.qualifiers.contains(name));
    entries(&one.resource.attributes).any(|(name, value)| {
        is_written(name)
            && !is_in_key(name)
            && !value.is_boolean()
            && name != "timeouts"
            && other.resource.attributes[name] != *value
    })
}

/// Returns the pairs whose order the model would take for harmless though it may not be, each with what it is about them.
pub(super) fn unsure_pairs<'m>(objects: &'m PlannedObjects<'_>) -> BTreeSet<(&'m String, &'static str, &'m String)> {
    let (ModelledPlan { catalogue, all }, mut pairs) = (&objects.model, BTreeSet::new());
    let mut by_name: HashMap<String, Vec<(&CloudEntry, &ModelledVersion<'_>)>> = HashMap::new();
    for declared in catalogue.entries().iter().filter(|it| it.entry.basis <= KeyBasis::IdentitySchema) {
        by_name
            .entry(declared.entry.title().to_lowercase())
            .or_default()
            .push((&declared.entry, &all[declared.holder]));
    }
    for own in all.iter().filter(|it| it.is_destroyed() || it.era == Era::After) {
        let mut add = |words, other: &'m ModelledVersion<'_>| {
            if other.position != own.position {
                pairs.insert((&own.change.address, words, &other.change.address));
            }
        };
        for entry in own.claims.entries() {
            for (namesake, other) in by_name.get(&entry.title().to_lowercase()).into_iter().flatten() {
                let can_clash = own.is_destroyed()
                    || other.is_destroyed()
                    || entry.again == SecondCreate::Fails && own.change.action.creates();
                let stays = !own.is_destroyed() && (other.era == Era::After || !other.is_acted_on());
                let node = objects.flows[1].tree.nodes.get(&own.change.block());
                match entry.key.compare(&namesake.key) {
                    KeyMatch::Near if can_clash => add("may be the same object as", other),
                    KeyMatch::Same
                        if stays
                            && entry.again == SecondCreate::Overwrites
                            && own.claims.lists.is_empty()
                            && other.claims.lists.is_empty()
                            && disagree(entry, namesake, |name| node.is_some_and(|node| node.sets(name))) =>
                    {
                        add("gives other settings to the object of", other);
                    }
                    _ => {}
                }
            }
        }
    }
    for (owner, list) in all.iter().flat_map(|owner| owner.claims.lists.iter().map(move |list| (owner, list))) {
        for declared in catalogue.like(list.set()).filter(|it| list.place_of(&it.entry.key) == KeyMatch::Near) {
            let other = &all[declared.holder];
            if other.position != owner.position && (owner.is_acted_on() || other.era == Era::After) {
                pairs.insert((
                    &owner.change.address,
                    "sets a whole list that may be the one with",
                    &other.change.address,
                ));
            }
        }
        let row = type_table::row(&owner.change.resource_type).and_then(|row| row.lists.get(&list.attribute));
        let contents = owner.claims.own.iter().flat_map(|own| catalogue.users_of(&own.key, Tie::Within));
        for other in contents.flat_map(|key| catalogue.with_key(key)).map(|it| &all[it.holder]) {
            if row.is_some_and(|row| row.also.contains(&other.change.resource_type))
                && (owner.era == Era::After || other.era == Era::After)
            {
                pairs.insert((
                    &owner.change.address,
                    "sets a whole list that is also written by",
                    &other.change.address,
                ));
            }
        }
    }
    pairs
}

/// Returns the positions of the resources that an operation may take something from, or whose list it may add to.
pub(super) fn neighbours(ModelledPlan { catalogue, all }: &ModelledPlan<'_>) -> BTreeSet<usize> {
    let (mut found, mut going) = (BTreeSet::new(), Vec::new());
    for own in all.iter().filter(|it| it.is_acted_on()) {
        for entry in own.claims.entries() {
            found.extend(catalogue.with_key(&entry.key).map(|it| it.holder));
            found.extend(catalogue.rivals(entry).chain(catalogue.locks_on(&entry.resource)).map(|it| it.holder));
            going.extend(own.is_destroyed().then_some(&entry.key));
            // An update may drop an entry of a list, or move an object, from under what uses it.
            let users = catalogue.users_of(&entry.key, Tie::Keeps).flat_map(|key| catalogue.with_key(key));
            let has_limits =
                type_table::row(&entry.resource.resource_type).is_some_and(|it| !it.refused_updates.is_empty());
            found.extend(users.filter(|_| has_limits || !own.claims.lists.is_empty()).map(|it| it.holder));
        }
    }
    for (holder, owner) in all.iter().enumerate() {
        for list in &owner.claims.lists {
            for member in catalogue.like(list.set()).filter(|it| list.place_of(&it.entry.key) == KeyMatch::Same) {
                found.extend(owner.is_acted_on().then_some(member.holder));
                found.extend(all[member.holder].is_acted_on().then_some(holder));
            }
        }
        // A plan reads every resource, and is refused for one that has lost what it needs.
        let provisions = catalogue.provisions(&owner.resource, type_table::CloudVerb::Read);
        let may_lose_one = provisions.iter().flat_map(|it| &it.providers).any(|it| all[it.holder].is_destroyed());
        found.extend(may_lose_one.then_some(holder));
    }
    let mut seen = BTreeSet::new();
    while let Some(container) = going.pop() {
        for key in catalogue.users_of(container, Tie::Within).filter(|key| seen.insert(*key)) {
            found.extend(catalogue.with_key(key).map(|it| it.holder));
            going.push(key);
        }
    }
    found.into_iter().map(|holder| all[holder].position).collect()
}

/// Two placeholders may be equal where the real values are not, as two made-up priorities are.
fn made_up_clashes(objects: &PlannedObjects<'_>) -> Vec<VerdictBlocker> {
    let ModelledPlan { catalogue, all } = &objects.model;
    let sources = |version: &ModelledVersion<'_>| {
        let (flow, block) = (&objects.flows[usize::from(version.era != Era::Before)], version.change.block());
        let rows = type_table::row(&version.change.resource_type).into_iter();
        let arguments = rows.flat_map(|row| row.unique.iter().map(|it| &it.value).chain(row.lists.keys()));
        arguments.flat_map(|argument| placeholders_in(flow, &block, argument)).collect::<BTreeSet<_>>()
    };
    let mut doubts = Vec::new();
    for own in all.iter().filter(|it| it.era == Era::After) {
        for other in own.claims.entries().flat_map(|it| catalogue.rivals(it)).map(|it| &all[it.holder]) {
            let pair = [own, other].map(|it| it.change.address.clone());
            if let Some(source) = sources(own).symmetric_difference(&sources(other)).next() {
                let reason = ReasonKind::Placeholder
                    .because(format!(
                        "{} and {} ask for one value, which may come from the placeholder for {source}; {}",
                        pair[0],
                        pair[1],
                        super::placeholders::way_out(source)
                    ))
                    .settled_by(super::placeholders::setting_for(source));
                doubts.push(VerdictBlocker { may_fail: pair.into(), ..VerdictBlocker::hiding(reason) });
            }
        }
    }
    doubts
}

/// Whether a destroy is refused, or leaves its object alone, must not be up to a placeholder.
pub(super) fn doubts(objects: &PlannedObjects<'_>) -> Vec<VerdictBlocker> {
    let mut doubts = made_up_clashes(objects);
    for object in objects.acted_on().filter(|it| it.goes() && version(objects, it).is_some()) {
        let (kind, address) = (&object.change.resource_type, &object.change.address);
        let conditions =
            type_table::guards_of(kind).chain(type_table::row(kind).into_iter().flat_map(|row| &row.spared));
        for argument in conditions.filter_map(|it| path_in(it).split('.').next().filter(|first| *first == path_in(it)))
        {
            let is_a_switch = object.change.before[argument].is_boolean() || argument.ends_with("_policy");
            if let Some(source) =
                placeholders_in(&objects.flows[0], &object.block, argument).first().filter(|_| is_a_switch)
            {
                let reason = ReasonKind::Placeholder.because(format!(
                    "what the destroy of {address} does depends on `{argument}`, which has the placeholder for {source}; {}",
                    super::placeholders::way_out(source)
                )).settled_by(super::placeholders::setting_for(source));
                let may_fail = objects.acted_on().map(|it| it.change.address.clone()).collect();
                doubts.push(VerdictBlocker { may_fail, ..VerdictBlocker::hiding(reason) });
            }
        }
    }
    doubts
}
