//! Evidence that a map which no plan spells out was spoiled before the provider read it back.

use serde_json::Value;

use super::plan::{Plan, text};
use super::planned::{Key, Planned};

/// These write to objects of any kind.
const GENERIC_KINDS: [&str; 4] = ["labels", "annotations", "env", "manifest"];

/// Whether another resource of the applied plan may have removed or overwritten what `resource`
/// keeps at `path`, or something outside the plan took a key that it had.
pub(super) fn may_have_spoiled(applied: &Plan<'_>, resource: &Value, path: &[Key], live: &Planned) -> bool {
    let lacks = |key: &Key| *live.get(key) == Planned::Absent;
    let own_before = applied.change(text(&resource["address"])).map(|change| Planned::known(&change["before"]));
    if own_before.is_some_and(|before| before.at(path).keys().any(lacks)) {
        return true;
    }
    let object = Planned::known(&resource["change"]["before"]);
    let mut others = applied.changing().filter(|other| other["address"] != resource["address"]);
    others.any(|other| {
        let (before, after) = (Planned::known(&other["change"]["before"]), Planned::after(&other["change"]));
        if !may_share_kind(resource, other) || ![&before, &after].iter().any(|values| is_same_object(&object, values)) {
            return false;
        }
        let (had, wrote) = (counterpart(&before, path), counterpart(&after, path));
        let is_dropped = |key: &Key| *wrote.get(key) == Planned::Absent;
        // Its fields are inside one YAML string, so it may have touched any.
        other["type"] == "kubectl_manifest"
            || *wrote == Planned::Unknown
            || matches!(wrote, Planned::Scalar(_)) && wrote == live
            || had.keys().any(|key| is_dropped(key) && lacks(key))
            || wrote.keys().any(|key| wrote.get(key) == live.get(key))
    })
}

/// The same field in a resource of perhaps another type: `labels` is also `metadata[0].labels`.
fn counterpart<'a>(values: &'a Planned, path: &[Key]) -> &'a Planned {
    let last = path.last().cloned().unwrap_or(Key::Index(0));
    let in_manifest = values.get(&Key::name("manifest")).at(path);
    let places = [values.at(path), in_manifest, values.get(&last), metadata(values).get(&last)];
    places.into_iter().find(|place| **place != Planned::Absent).unwrap_or(&Planned::Absent)
}

fn is_same_object(object: &Planned, other: &Planned) -> bool {
    let field = |values, name| metadata(values).get(&Key::name(name));
    let is_default = |namespace: &Planned| {
        *namespace == Planned::Absent || namespace.is_zero() || *namespace == Planned::Scalar("default".into())
    };
    let (ours, theirs) = (field(object, "namespace"), field(other, "namespace"));
    *field(object, "name") != Planned::Absent
        && field(object, "name") == field(other, "name")
        && (ours == theirs || *theirs == Planned::Unknown || is_default(ours) && is_default(theirs))
}

fn metadata(values: &Planned) -> &Planned {
    let in_manifest = values.at(&[Key::name("manifest"), Key::name("metadata")]);
    let in_block = values.at(&[Key::name("metadata"), Key::Index(0)]);
    // A `kubectl_manifest` has its name and namespace at the top.
    [in_manifest, in_block].into_iter().find(|place| matches!(place, Planned::Parts(_))).unwrap_or(values)
}

fn may_share_kind(one: &Value, other: &Value) -> bool {
    let [one, other] = [one, other].map(|resource| {
        let kind = text(&resource["type"]).trim_start_matches("kubernetes_").trim_start_matches("kubectl_");
        kind.trim_end_matches("_data").trim_end_matches("_v1").trim_end_matches("_v2")
    });
    one == other || GENERIC_KINDS.contains(&one) || GENERIC_KINDS.contains(&other)
}
