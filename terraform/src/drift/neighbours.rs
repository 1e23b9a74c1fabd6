//! Evidence that a map which no plan spells out was spoiled before the provider read it back.

use super::lookup::IndexedPlan;
use super::values::{PathStep, are_same, has_parts, is_absent, is_zero, part, part_at, part_keys, scalar};
use crate::object::marked::Attribute;
use crate::plan::{Change, Side};

/// The resource types with these names write to objects of any kind.
const GENERIC_KINDS: [&str; 4] = ["labels", "annotations", "env", "manifest"];

/// Whether another resource of the applied plan may have removed or overwritten what `resource`
/// keeps at `path`, or something outside the plan took a key that it had.
pub(super) fn may_have_spoiled(
    applied: &IndexedPlan<'_>,
    resource: &Change,
    path: &[PathStep],
    live: Attribute,
) -> bool {
    let lacks = |key: &PathStep| is_absent(part(live, key));
    let own_before = applied.change(&resource.address).map(|change| Attribute::of(change, Side::Before));
    if own_before.is_some_and(|before| part_keys(part_at(before, path)).iter().any(lacks)) {
        return true;
    }
    let object = Attribute::of(resource, Side::Before);
    let mut others = applied.changing().filter(|other| other.address != resource.address);
    others.any(|other| {
        let (before, after) = (Attribute::of(other, Side::Before), Attribute::of(other, Side::After));
        if !may_share_kind(resource, other) || !(is_same_object(object, before) || is_same_object(object, after)) {
            return false;
        }
        let (had, wrote) = (counterpart(before, path), counterpart(after, path));
        // A `kubectl_manifest` has its fields inside one YAML string, so it may have touched any.
        other.resource_type == "kubectl_manifest"
            || wrote.is_unknown()
            || scalar(wrote).is_some() && are_same(wrote, live)
            || part_keys(had).iter().any(|key| is_absent(part(wrote, key)) && lacks(key))
            || part_keys(wrote).iter().any(|key| are_same(part(wrote, key), part(live, key)))
    })
}

/// Finds the same field in a resource of perhaps another type: `labels` is also `metadata[0].labels`.
fn counterpart<'a>(values: Attribute<'a>, path: &[PathStep]) -> Attribute<'a> {
    let last = path.last().cloned().unwrap_or(PathStep::Index(0));
    let in_manifest = part_at(values.get("manifest"), path);
    let places = [part_at(values, path), in_manifest, part(values, &last), part(metadata(values), &last)];
    places.into_iter().find(|place| !is_absent(*place)).unwrap_or(Attribute::NULL)
}

fn is_same_object(object: Attribute, other: Attribute) -> bool {
    let (object, other) = (metadata(object), metadata(other));
    let is_default = |namespace: Attribute| {
        is_absent(namespace) || is_zero(namespace) || scalar(namespace).is_some_and(|name| name == "default")
    };
    let (ours, theirs) = (object.get("namespace"), other.get("namespace"));
    !is_absent(object.get("name"))
        && are_same(object.get("name"), other.get("name"))
        && (are_same(ours, theirs) || theirs.is_unknown() || is_default(ours) && is_default(theirs))
}

fn metadata(values: Attribute) -> Attribute {
    let in_manifest = values.get("manifest").get("metadata");
    let in_block = part(values.get("metadata"), &PathStep::Index(0));
    // A `kubectl_manifest` has its name and namespace at the top.
    [in_manifest, in_block].into_iter().find(|place| has_parts(*place)).unwrap_or(values)
}

fn may_share_kind(one: &Change, other: &Change) -> bool {
    let [one, other] = [one, other].map(|resource| {
        let kind = resource.resource_type.trim_start_matches("kubernetes_").trim_start_matches("kubectl_");
        kind.trim_end_matches("_data").trim_end_matches("_v1").trim_end_matches("_v2")
    });
    one == other || GENERIC_KINDS.contains(&one) || GENERIC_KINDS.contains(&other)
}
