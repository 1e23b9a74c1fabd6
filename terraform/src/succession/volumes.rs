//! The volume claims that a resource holds without being one: a chart's, and those of a StatefulSet's templates.

use applyrace_model::{ObjectId, known};

use super::own_object;
use crate::object::body::{Body, Path};
use crate::object::table::{self, TypeShape};
use crate::plan::{Change, HeldVolume, Side, VolumeFate};

const TEMPLATES: Path =
    Path::new("spec.volume_claim_template.metadata.name", "spec.volumeClaimTemplates.metadata.name");
const WHEN_DELETED: Path = Path::new(
    "spec.persistent_volume_claim_retention_policy.when_deleted",
    "spec.persistentVolumeClaimRetentionPolicy.whenDeleted",
);

pub(super) fn of(change: &Change, side: Side) -> Vec<HeldVolume> {
    match (change.trusted_chart(side), table::shape(&change.resource_type)) {
        (Some(chart), _) => chart.volumes.clone(),
        (None, Some(TypeShape::Typed { .. } | TypeShape::Manifest | TypeShape::Yaml)) => {
            own_object(change, side).map(|object| of_templates(&object, &Body::of(change, side))).unwrap_or_default()
        }
        _ => Vec::new(),
    }
}

/// Returns the claim of a StatefulSet's first pod for each of its templates, which stands for those of all its pods.
pub(crate) fn of_templates(object: &ObjectId, body: &Body<'_>) -> Vec<HeldVolume> {
    if !object.is(&known::STATEFUL_SET) {
        return Vec::new();
    }
    let fate = if body.text(WHEN_DELETED) == Some("Delete") { VolumeFate::Deleted } else { VolumeFate::Abandoned };
    let mut volumes = Vec::new();
    for template in body.values(TEMPLATES).into_iter().filter_map(|name| name.as_str()) {
        let name = format!("{template}-{}-0", object.name());
        let volume =
            HeldVolume { claim: ObjectId::one(&known::VOLUME_CLAIM, object.namespace.as_deref(), &name), fate };
        // A manifest has each template twice: as it was written, and as the server has it.
        if !volumes.contains(&volume) {
            volumes.push(volume);
        }
    }
    volumes
}
