//! What the resources of the kubernetes, kubectl and helm providers do with what they read.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use applyrace_engine::api::{Discovery, ReadBehaviour, StatusUse};
use applyrace_model::json::{items, text};
use applyrace_model::known;
use applyrace_terraform::sandbox::WorkingCopy;
use applyrace_terraform::{Change, Side, object};
use regex::bytes::Regex;
use serde_json::Value;

/// Helm itself loads no more than this of a chart.
const MAX_CHART_BYTES: u64 = 100 << 20;

/// What a resource does with what it reads, going by its arguments on one side of the change.
pub(super) fn of_resource(change: &Change, side: Side, copy: &WorkingCopy) -> ReadBehaviour {
    let values = if side == Side::Before { &change.before } else { &change.after };
    let is_set = |name: &str| values[name] == true;
    let has = |name: &str| !items(&values[name]).is_empty() || values[name].is_object();
    let claims = object::claims(change, side);
    let is_a = |kind| claims.first().is_some_and(|claim| claim.object.is(kind));
    let status = match change.resource_type.as_str() {
        "helm_release" if is_set("wait") || is_set("atomic") => StatusUse::Awaited,
        // Its templates can look anything up.
        "helm_release" => StatusUse::Observed,
        _ if has("wait") || has("wait_for") => StatusUse::Observed,
        "kubectl_manifest" if is_set("wait_for_rollout") && is_a(&known::DEPLOYMENT) => StatusUse::Awaited,
        "kubectl_manifest" if is_a(&known::STATEFUL_SET) || is_a(&known::DAEMON_SET) => StatusUse::Observed,
        "kubectl_manifest" | "kubernetes_manifest" => StatusUse::Ignored,
        _ if is_set("wait_for_rollout") || is_set("wait_for_load_balancer") => StatusUse::Awaited,
        _ if copy.may_refer_to_a_status() && (is_a(&known::SERVICE) || is_a(&known::INGRESS)) => StatusUse::Observed,
        _ => StatusUse::Ignored,
    };
    if change.resource_type != "helm_release" {
        return ReadBehaviour { status, ..ReadBehaviour::default() };
    }
    // Values that are not known yet may name any kind. An uninstall goes by the chart as it was, which is not here.
    let is_known = side == Side::After && change.after_unknown["values"] != true;
    let groups = if is_known { groups_of_release(values, copy) } else { None };
    ReadBehaviour {
        status,
        discovery: groups.map_or(Discovery::OfAnyGroup, Discovery::OfGroups),
        writes_in_batches: true,
    }
}

/// The API groups that a release's chart or its values name. `None` if that cannot be told.
fn groups_of_release(values: &Value, copy: &WorkingCopy) -> Option<BTreeSet<String>> {
    let chart = text(&values["chart"]);
    let local = copy.dir().join(chart);
    let files: Vec<PathBuf> = if !chart.is_empty() && text(&values["repository"]).is_empty() && local.exists() {
        // The chart is read here with no sandbox, and a configuration can name any folder.
        if !copy.confinement().shows(&local) {
            return None;
        }
        files_in(&local).collect()
    } else {
        let name = chart.rsplit('/').next()?.trim_end_matches(".tgz");
        let is_its = |file: &PathBuf| file.file_name().is_some_and(|own| own.to_string_lossy().starts_with(name));
        files_in(&copy.home().join(".cache/helm/repository")).filter(is_its).collect()
    };
    let mut groups = named_groups(values.to_string().replace("\\n", "\n").as_bytes())?;
    for file in &files {
        groups.extend(named_groups(&content(file).ok()?)?);
    }
    (!files.is_empty()).then_some(groups)
}

fn files_in(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = walkdir::WalkDir::new(path).follow_links(true).into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path)
}

/// An archive's files lie in it as they are, so it needs no unpacking.
fn content(path: &Path) -> std::io::Result<Vec<u8>> {
    let (file, mut bytes) = (std::fs::File::open(path)?, Vec::new());
    let is_packed = path.extension().is_some_and(|extension| extension == "tgz");
    let reader: Box<dyn Read> = if is_packed { Box::new(flate2::read::GzDecoder::new(file)) } else { Box::new(file) };
    reader.take(MAX_CHART_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// `None` if a template computes one.
fn named_groups(text: &[u8]) -> Option<BTreeSet<String>> {
    static PATTERN: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"(?-u)(\}\}|%s|[a-z0-9-]+(?:\.[a-z0-9-]+)+)/v[0-9]").ok());
    let found = PATTERN.as_ref()?.captures_iter(text).map(|found| String::from_utf8_lossy(&found[1]).into_owned());
    found.map(|group| group.contains('.').then_some(group)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chart_names_its_groups_unless_it_computes_one() {
        let named = named_groups(b"apiVersion: apps/v1\napiVersion: a.io/v1\n{{ if .Has \"b.c.dev/v2beta1/Kind\" }}");
        assert_eq!(named, Some(["a.io".to_owned(), "b.c.dev".to_owned()].into()));
        assert_eq!(named_groups(b"apiVersion: {{ .Values.group }}/v1"), None);
        assert_eq!(named_groups(b"{{ printf \"%s/v1\" .Values.group }}"), None);
    }
}
