//! From a row of the table and a resource's attributes to its claims.

use std::collections::BTreeSet;

use applyrace_model::ObjectId;
use serde::Deserialize;

use super::marked::{Attribute, Unknown};
use super::table::{self, AwsNaming, FieldSection, TypeShape};
use super::{aws_object, kinds, release_object};
use crate::plan::{Action, Change, Claim, Extent, Field, OnExisting, ResourceIdentity, Side};

const DEFAULT_MANAGER: &str = "Terraform";

pub(super) fn identify(change: &Change, side: Side) -> ResourceIdentity {
    let resource = Attribute::of(change, side);
    let is_absent = match side {
        Side::Before => change.action == Action::Create,
        Side::After => !change.action.survives(),
    };
    let claims = match table::shape(&change.resource_type) {
        _ if is_absent => Ok(Vec::new()),
        None => return ResourceIdentity::UnknownType,
        Some(TypeShape::StateOnly) => Ok(Vec::new()),
        Some(TypeShape::Typed { group, kind, on_existing }) => typed(resource, group, kind, on_existing),
        Some(TypeShape::Manifest) => manifest(resource).map(|claim| vec![claim]),
        Some(TypeShape::Yaml) => yaml(resource).map(|claim| vec![claim]),
        Some(TypeShape::Part { kind, sections }) => part(resource, kind, sections).map(|claim| vec![claim]),
        Some(TypeShape::Release) => release(resource).map(|own| {
            let contents = change.trusted_chart(side).into_iter().flat_map(|chart| chart.claims.iter().cloned());
            contents.chain([own]).collect()
        }),
        Some(TypeShape::Aws(row)) => aws(resource, row).map(|claim| claim.into_iter().collect()),
        Some(TypeShape::AwsLists) => aws_lists(resource),
    };
    claims.map_or(ResourceIdentity::UnknownName, ResourceIdentity::Known)
}

fn whole(object: ObjectId, on_existing: OnExisting, sources: &[Attribute]) -> Claim {
    let sensitive = sources.iter().any(|source| source.is_sensitive());
    Claim { object, extent: Extent::Whole, manager: None, on_existing, sensitive }
}

pub(super) fn group(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

fn named(metadata: Attribute, group: &str, kind: &str, on_existing: OnExisting) -> Result<Claim, Unknown> {
    let (namespace, name) = (metadata.get("namespace"), metadata.get("name"));
    Ok(whole(kinds::object(group, kind, namespace.text()?, name.required()?), on_existing, &[namespace, name]))
}

fn typed(resource: Attribute, group: &str, kind: &str, on_existing: OnExisting) -> Result<Vec<Claim>, Unknown> {
    let metadata = resource.get("metadata").block();
    if metadata.get("name").required().is_err() && metadata.get("generate_name").required().is_ok() {
        return Ok(Vec::new());
    }
    Ok(vec![named(metadata, group, kind, on_existing)?])
}

/// For attributes that give the kind as well.
fn kinded(version: Attribute, kind: Attribute, metadata: Attribute, on_existing: OnExisting) -> Result<Claim, Unknown> {
    let claim = named(metadata, group(version.required()?), kind.required()?, on_existing)?;
    Ok(Claim { sensitive: claim.sensitive || kind.is_sensitive(), ..claim })
}

fn manifest(resource: Attribute) -> Result<Claim, Unknown> {
    let read =
        |body: Attribute| kinded(body.get("apiVersion"), body.get("kind"), body.get("metadata"), OnExisting::Fails);
    // An import fills in only `object`.
    let written = resource.get("manifest");
    let claim = read(if written.value.is_null() { resource.get("object") } else { written })?;
    let manager = resource.get("field_manager").get(0).get("name").text()?.unwrap_or(DEFAULT_MANAGER);
    Ok(Claim { manager: Some(manager.to_owned()), ..claim })
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Head {
    api_version: String,
    kind: String,
    metadata: HeadMetadata,
}

#[derive(Deserialize)]
struct HeadMetadata {
    name: String,
    namespace: Option<String>,
}

fn yaml(resource: Attribute) -> Result<Claim, Unknown> {
    let (body, forced) = (resource.get("yaml_body"), resource.get("override_namespace"));
    let head: Head = serde_saphyr::from_str(body.required()?).map_err(|_| Unknown)?;
    let namespace = forced.text()?.or(head.metadata.namespace.as_deref()).filter(|namespace| !namespace.is_empty());
    let object = kinds::object(group(&head.api_version), &head.kind, namespace, &head.metadata.name);
    // The body is always marked sensitive, but the provider shows the name in an attribute of its own.
    let name = Some(resource.get("name")).filter(|name| *name.value == *object.name()).unwrap_or(body);
    let claim = whole(object, OnExisting::Overwrites, &[name, resource.get("namespace"), forced]);
    let manager = resource.get("field_manager").text()?.unwrap_or("kubectl");
    Ok(Claim { manager: (*resource.get("server_side_apply").value == true).then(|| manager.to_owned()), ..claim })
}

fn part(resource: Attribute, kind: Option<&str>, sections: &[FieldSection]) -> Result<Claim, Unknown> {
    let metadata = resource.get("metadata").block();
    let claim = match kind {
        Some(kind) => named(metadata, "", kind, OnExisting::Overwrites)?,
        None => kinded(resource.get("api_version"), resource.get("kind"), metadata, OnExisting::Overwrites)?,
    };
    let manager = resource.get("field_manager").text().ok().map(|name| name.unwrap_or(DEFAULT_MANAGER).to_owned());
    let fields = if manager.is_some() { fields(resource, sections).ok() } else { None };
    Ok(Claim { extent: fields.map_or(Extent::UnknownFields, Extent::Fields), manager, ..claim })
}

fn fields(resource: Attribute, sections: &[FieldSection]) -> Result<BTreeSet<Field>, Unknown> {
    let container = resource.get("container").text()?.or(resource.get("init_container").text()?);
    let mut fields = BTreeSet::new();
    for section in sections {
        let entries = resource.get(section.attribute);
        let field = |key| Field { section: section.path, key };
        if section.keys.is_empty() {
            fields.extend(entries.keys()?.cloned().map(field));
            continue;
        }
        for entry in entries.items()? {
            let parts = container.map(Ok).into_iter().chain(section.keys.iter().map(|key| entry.get(key).required()));
            fields.insert(field(parts.collect::<Result<Vec<_>, _>>()?.join("/")));
        }
    }
    Ok(fields)
}

fn release(resource: Attribute) -> Result<Claim, Unknown> {
    let (namespace, name) = (resource.get("namespace"), resource.get("name"));
    let object = release_object(namespace.text()?, name.required()?);
    let upgrades = *resource.get("upgrade_install").value == true;
    Ok(whole(object, if upgrades { OnExisting::Overwrites } else { OnExisting::Fails }, &[namespace, name]))
}

fn aws(resource: Attribute, row: AwsNaming) -> Result<Option<Claim>, Unknown> {
    let is_generated =
        |key: &String| resource.get(key).is_unknown() && resource.get(&format!("{key}_prefix")).required().is_ok();
    if row.keys.iter().any(is_generated) {
        return Ok(None);
    }
    aws_claim(row, &row.keys.iter().map(|key| resource.get(key)).collect::<Vec<_>>()).map(Some)
}

fn aws_lists(resource: Attribute) -> Result<Vec<Claim>, Unknown> {
    let mut claims = Vec::new();
    for (list, resource_type) in table::ATTACHMENT_LISTS {
        let row = table::aws_naming(resource_type).ok_or(Unknown)?;
        for entry in resource.get(list).items()? {
            claims.push(aws_claim(row, &[entry, resource.get("policy_arn")])?);
        }
    }
    Ok(claims)
}

fn aws_claim(row: AwsNaming, sources: &[Attribute]) -> Result<Claim, Unknown> {
    let name = sources.iter().map(|source| source.required()).collect::<Result<Vec<_>, _>>()?.join(" ");
    Ok(whole(aws_object(row.kind, &name), row.on_existing, sources))
}
