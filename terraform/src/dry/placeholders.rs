//! Keeps placeholders from deciding a verdict: by hiding an edit, by telling two objects apart, or by causing a
//! replacement.

use std::collections::{BTreeMap, BTreeSet};

use applyrace_model::json::text;
use applyrace_model::placeholder::{has_token, leading_token};
use applyrace_model::resource_types::path_argument;
use applyrace_model::{InconclusiveReason, MissingSetting, ReasonKind};

use super::edits::edited_blocks;
use super::hazards::is_revised;
use super::objects::{NamingArgument, PlannedObject, PlannedObjects, placeholders_in};
use super::written_file::WrittenFile;
use super::{DryRun, VerdictBlocker};
use crate::analysis::{Influence, ValueSource, sources_of_absence};
use crate::plan::{Action, Side, address};
use crate::succession::goes;

/// Which edits the environments have shown between them.
#[derive(Default)]
pub struct EditCoverage {
    /// The placeholders that take each of their telling values in some environment.
    pub(super) varied: BTreeSet<ValueSource>,
    /// The reasons that are known before any plan.
    pub(super) doubts: Vec<InconclusiveReason>,
    /// By edited block: the placeholder that may have kept it from having an instance.
    absent: BTreeMap<String, ValueSource>,
    /// By edited block: the placeholder that may have chosen a branch without the edit.
    untaken: BTreeMap<String, ValueSource>,
    with_instances: BTreeSet<String>,
    with_operations: BTreeSet<String>,
}

/// How the user supplies the real value.
pub(super) fn way_out(source: &ValueSource) -> &'static str {
    match source {
        ValueSource::Variable(_) => "give its value with --var-file",
        ValueSource::Workspace => "select it with TF_WORKSPACE",
        ValueSource::Module(_) => "give the module with --module",
        ValueSource::LookUp(_) => "give the real plan with --plan",
        _ => "race a real plan with `change --plan --graph`",
    }
}

/// The setting that supplies the real value, if there is one.
pub(super) fn setting_for(source: &ValueSource) -> Option<MissingSetting> {
    if let ValueSource::Variable(name) = source { Some(MissingSetting::Variable(name.clone())) } else { None }
}

impl EditCoverage {
    pub(super) fn learn(&mut self, run: &DryRun<'_>, objects: &PlannedObjects<'_>) {
        for object in objects.all.iter().filter(|it| it.side == Side::After && !it.is_acted_on()) {
            // It makes no difference whether a file that nothing opens is written.
            let is_unused = |file: WrittenFile| !objects.acted_on().any(|other| file.may_be_used_by(run, other));
            if WrittenFile::of(run, objects, object).is_some_and(is_unused) {
                self.with_operations.insert(object.block.clone());
            }
        }
        for change in objects.plan.changes() {
            let blocks = [change.block(), address::block(change.earlier_address())];
            if change.is_an_operation() {
                self.with_operations.extend(blocks.clone());
            }
            self.with_instances.extend(blocks);
        }
        for (side, address, node) in edited_blocks(&run.flows) {
            let flow = &run.flows[side as usize];
            if let Some(source) = self.undecided(sources_of_absence(flow, address, node).into_keys()) {
                self.absent.insert(address.clone(), source);
            }
            if run.flows.iter().all(|flow| flow.tree.nodes.contains_key(address)) {
                for (_, taint) in flow.arguments(address).filter(|(_, taint)| taint.contains_key(&ValueSource::Edit)) {
                    let choosers = taint
                        .iter()
                        .filter(|(_, reach)| **reach == Influence::Choice)
                        .map(|(source, _)| source.clone());
                    self.untaken.extend(self.undecided(choosers).map(|source| (address.clone(), source)));
                }
            }
        }
    }

    /// One of the placeholders among these, unless there is only one, and all its values have been tried.
    fn undecided(&self, sources: impl Iterator<Item = ValueSource>) -> Option<ValueSource> {
        let mut placeholders: Vec<ValueSource> = sources.filter(ValueSource::is_a_placeholder).collect();
        if matches!(&placeholders[..], [only] if self.varied.contains(only)) {
            return None;
        }
        placeholders.sort_by_key(|source| self.varied.contains(source));
        placeholders.into_iter().next()
    }

    /// Once every environment has been planned: why some edit may not have been seen.
    pub fn doubts(self) -> Vec<VerdictBlocker> {
        let mut doubts = self.doubts;
        for (block, source) in self.absent.iter().filter(|(block, _)| !self.with_instances.contains(*block)) {
            doubts.push(
                ReasonKind::EditNotExercised
                    .because(format!(
                        "{block} is edited and has no instance here, which depends on {source}; {}",
                        way_out(source)
                    ))
                    .settled_by(setting_for(source)),
            );
        }
        for (block, source) in &self.untaken {
            if self.with_instances.contains(block) && !self.with_operations.contains(block) {
                doubts.push(
                    ReasonKind::Placeholder
                        .because(format!(
                            "the edit of {block} changes nothing here, which may depend on {source}; {}",
                            way_out(source)
                        ))
                        .settled_by(setting_for(source)),
                );
            }
        }
        doubts.into_iter().map(VerdictBlocker::hiding).collect()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum TextPart<'t> {
    Literal(char),
    Token(&'t str),
}

fn parts(mut text: &str) -> Vec<TextPart<'_>> {
    let mut parts = Vec::new();
    while let Some(first) = text.chars().next() {
        let token = leading_token(text);
        let (part, rest) = text.split_at(token.unwrap_or(first.len_utf8()));
        parts.push(if token.is_some() { TextPart::Token(part) } else { TextPart::Literal(first) });
        text = rest;
    }
    parts
}

/// Whether two texts that differ could be equal, if their tokens were the real values.
pub(super) fn could_be_equal(one: &str, other: &str) -> bool {
    let (one, other) = (parts(one), parts(other));
    let (mut one, mut other) = (&one[..], &other[..]);
    while let ([a, rest @ ..], [b, others @ ..]) = (one, other)
        && a == b
    {
        (one, other) = (rest, others);
    }
    while let ([rest @ .., a], [others @ .., b]) = (one, other)
        && a == b
    {
        (one, other) = (rest, others);
    }
    let is_open = |part: Option<&TextPart<'_>>| matches!(part, Some(TextPart::Token(_)));
    (is_open(one.first()) || is_open(other.first())) && (is_open(one.last()) || is_open(other.last()))
}

/// Whether two values differ, and may do so only because of a placeholder. One that has to look like an id or an
/// address has no token in it, and is known by where it comes from.
fn differ_by_a_placeholder(one: &NamingArgument, other: &NamingArgument) -> bool {
    if one.text == other.text {
        false
    } else if has_token(&one.text) || has_token(&other.text) {
        could_be_equal(&one.text, &other.text)
    } else {
        one.placeholders != other.placeholders || one.argument.ends_with("_id") && !one.placeholders.is_empty()
    }
}

/// The argument by which alone a placeholder tells two objects of one type apart.
fn telling_key<'o>(old: &'o PlannedObject<'_>, new: &PlannedObject<'_>) -> Option<&'o NamingArgument> {
    let pairs: Vec<(&NamingArgument, &NamingArgument)> = match (&old.name, &new.name) {
        (Some(old_name), Some(new_name)) if old_name.text != new_name.text => {
            return differ_by_a_placeholder(old_name, new_name).then_some(old_name);
        }
        (Some(_), None) | (None, Some(_)) => return None,
        _ => old
            .parents
            .iter()
            .filter_map(|key| Some((key, new.parents.iter().find(|it| it.argument == key.argument)?)))
            .collect(),
    };
    let differing: Vec<_> = pairs.into_iter().filter(|(one, other)| one.text != other.text).collect();
    differing
        .iter()
        .all(|(one, other)| differ_by_a_placeholder(one, other))
        .then(|| differing.first().map(|(key, _)| *key))?
}

/// The reason that `start` begins, ended with a placeholder of either object's.
fn blame(
    start: &str,
    objects: &PlannedObjects<'_>,
    pair: [&PlannedObject<'_>; 2],
    argument: &str,
) -> InconclusiveReason {
    let sources = |is_wanted: &dyn Fn(&str) -> bool| {
        let all = pair.iter().flat_map(|it| {
            objects.flows[it.side as usize].of_arguments(&it.block, |own| is_wanted(&own.path[0])).into_keys()
        });
        { all }.find(ValueSource::is_a_placeholder)
    };
    let source = sources(&|name| name == argument).or_else(|| sources(&|_| true));
    let (cause, setting) = match source {
        Some(source) => (format!("the placeholder for {source}; {}", way_out(&source)), setting_for(&source)),
        None => ("a placeholder; give the real values with --var-file".to_owned(), Some(MissingSetting::Variables)),
    };
    ReasonKind::Placeholder.because(format!("{start} {cause}")).settled_by(setting)
}

pub(super) fn doubts(objects: &PlannedObjects<'_>) -> Vec<VerdictBlocker> {
    let mut created: BTreeMap<(bool, &str), Vec<&PlannedObject<'_>>> = BTreeMap::new();
    // One kind of Kubernetes has several types, and the name of such an object has its kind in it.
    fn family<'o>(object: &'o PlannedObject<'_>) -> (bool, &'o str) {
        (object.is_in_cluster(), object.claims.last().map_or(&object.change.resource_type, |claim| &claim.kind.name))
    }
    for new in objects.acted_on().filter(|it| it.side == Side::After && (it.change.action.creates() || goes(it.change)))
    {
        created.entry(family(new)).or_default().push(new);
    }
    // A replacement that is not real could let go of an object just in time for its deletion. A new revision
    // deletes nothing, and a file holds on to nothing.
    let deletes_any = objects.acted_on().any(|object| object.goes() && !is_revised(object));
    let mut doubts = Vec::new();
    for old in objects.acted_on().filter(|object| object.goes()) {
        for new in created.get(&family(old)).into_iter().flatten() {
            let (from, to) = (&old.change.address, &new.change.address);
            if old.position == new.position {
                if let Some(argument) = replacing_placeholder(objects, old, new) {
                    let reason =
                        blame(&format!("{to} may be replaced only because of"), objects, [old, new], &argument);
                    doubts.push(VerdictBlocker {
                        reason,
                        may_hide_a_failure: deletes_any && path_argument(&new.change.resource_type).is_none(),
                        may_fail: [to.clone()].into(),
                    });
                }
            } else if let Some(key) = telling_key(old, new) {
                let start = format!("{from} is destroyed and {to} is created, and they are told apart only by");
                doubts.push(VerdictBlocker::hiding(blame(&start, objects, [old, new], &key.argument)));
                break;
            }
        }
    }
    doubts
}

/// A `moved` block may name an instance by a key that is made up here, such as an id. It then moves nothing here, and
/// does in the real state.
pub(super) fn missed_moves(objects: &PlannedObjects<'_>) -> Vec<VerdictBlocker> {
    let [before, after] = objects.flows;
    let is_within =
        |block: &str, outer: &str| block.strip_prefix(outer).is_some_and(|it| it.is_empty() || it.starts_with('.'));
    let mut doubts = Vec::new();
    let new =
        after.tree.moves.iter().filter(|it| it.iter().any(|end| end.contains('[')) && !before.tree.moves.contains(it));
    let blocks: BTreeSet<[String; 2]> = new.map(|ends| ends.each_ref().map(|it| address::block(it))).collect();
    for [from, to] in &blocks {
        let made_up_key = |object: &PlannedObject<'_>| {
            let mut sources =
                objects.flows[object.side as usize].of_repetition(&object.block, object.node?).into_keys();
            sources.find(|source| *source != ValueSource::Edit && *source != ValueSource::Workspace)
        };
        let is_an_end = |it: &&PlannedObject<'_>| is_within(&it.block, from) || is_within(&it.block, to);
        let ends: Vec<_> = objects.acted_on().filter(is_an_end).collect();
        let Some(old) = ends.iter().find(|it| it.change.action == Action::Delete) else { continue };
        let Some(source) = ends.iter().find_map(|it| made_up_key(it)) else { continue };
        let reason = ReasonKind::Placeholder.because(format!(
            "a `moved` block may be meant for {}, and the real key comes from {source}; {}",
            old.change.address,
            way_out(&source)
        ));
        let may_fail = ends.iter().map(|it| it.change.address.clone()).collect();
        doubts.push(VerdictBlocker { may_fail, ..VerdictBlocker::hiding(reason.settled_by(setting_for(&source))) });
    }
    doubts
}

/// An argument that forces a replacement, if each that does so may differ only by a placeholder.
fn replacing_placeholder(
    objects: &PlannedObjects<'_>,
    old: &PlannedObject<'_>,
    new: &PlannedObject<'_>,
) -> Option<String> {
    if old.is_in_cluster() && old.claims.last() != new.claims.last() {
        return telling_key(old, new).map(|key| key.argument.clone());
    }
    let mut argument = None;
    for path in &old.change.replace_paths {
        let key = |object: &PlannedObject<'_>| {
            let steps = path.as_array().into_iter().flatten();
            let value = steps.fold(object.change.value(object.side), |value, step| {
                step.as_u64().map_or(&value[text(step)], |at| &value[at as usize])
            });
            let placeholders = placeholders_in(&objects.flows[object.side as usize], &object.block, text(&path[0]));
            NamingArgument { argument: text(&path[0]).to_owned(), text: value.to_string(), placeholders }
        };
        if !differ_by_a_placeholder(&key(old), &key(new)) {
            return None;
        }
        argument = Some(text(&path[0]).to_owned());
    }
    argument
}
