//! Renders a release's chart with no cluster, and says how far the result can be relied on.

use std::collections::HashMap;

use applyrace_model::ObjectId;
use serde_json::Value;

use super::helm::{Helm, HelmResult};
use super::locate::{LocatedChart, handle, is_same_version};
use super::values::{SecretFilling, Values};
use crate::object::marked::Attribute;
use crate::plan::{Change, Chart, Fidelity, Side};

const UNKNOWN_VALUES: &str = "some of its values are known only after the apply, and may decide which objects it has; \
                              apply what they come from first, with -target, and plan again";
const DECIDING_VALUES: &str = "which objects it has depends on a value that is sensitive, or known only after the apply; \
                               race the folders with --before and --after";
const POST_RENDERER: &str = "its post-renderer is not run; race the folders with --before, --after and --allow-exec";

/// `marked` gives the release that an object of another resource is annotated for.
pub(super) async fn chart(
    change: &Change,
    side: Side,
    found: LocatedChart,
    marked: &HashMap<ObjectId, ObjectId>,
    helm: &mut Helm<'_>,
) -> HelmResult<Chart> {
    let (release, handle) = (Attribute::of(change, side), handle(change, side));
    let open = |name| Some(release.get(name)).filter(|it| !it.is_sensitive()).and_then(|it| it.text().ok());
    let (Some(Some(name)), Some(namespace)) = (open("name"), open("namespace")) else {
        return Ok(Err("its name or namespace is sensitive, or known only after the apply".to_owned()));
    };
    let (namespace, values) = (namespace.unwrap_or("default"), Values::of(change, side, SecretFilling::Open));
    let rendered = match helm.template(&found.path, name, namespace, &values).await? {
        Ok(rendered) => rendered,
        Err(said) => {
            let filled =
                if values.has_gaps || values.has_unknown_names { " with the values that can be shown" } else { "" };
            return Ok(Err(format!(
                "its chart does not render{filled}: {said}; mend that, or give another with --chart {handle}=PATH"
            )));
        }
    };
    let mut fidelity = if values.has_gaps { Fidelity::MadeUpValues } else { Fidelity::Exact };
    // Its error is not shown, as it may quote a secret.
    if values.has_gaps
        && let Ok(other) =
            helm.template(&found.path, name, namespace, &Values::of(change, side, SecretFilling::Contrast)).await?
        && !other.has_the_shape_of(&rendered)
    {
        fidelity = Fidelity::Doubtful(DECIDING_VALUES);
    }
    if side == Side::Before
        && let Some(wanted) = found.unchecked_version
        && helm.version_of(&found.path).await?.is_some_and(|own| !is_same_version(&own, &wanted))
    {
        let why = format!(
            "version {wanted} of its chart is installed and is not at hand; give it with --chart {handle}@{wanted}=PATH"
        );
        fidelity = Fidelity::OtherVersion(why);
    }
    if values.has_unknown_names {
        fidelity = Fidelity::Doubtful(UNKNOWN_VALUES);
    } else if release.get("postrender").block().value.is_object() {
        fidelity = Fidelity::Doubtful(POST_RENDERER);
    }
    let mut arguments = values.arguments();
    arguments["chart"] = Value::from(found.path.to_string_lossy());
    Ok(Ok(rendered.into_chart(release.value, marked, arguments, fidelity)))
}
